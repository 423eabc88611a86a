"""The search for plans: a few actions that many rows share."""
