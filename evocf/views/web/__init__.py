"""Pages for browsers and notebooks, with their scripts."""
