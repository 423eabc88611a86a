"""What a fitted model expects, found through any wrapper."""
