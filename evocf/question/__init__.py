"""What the user states: features, models, target and constraints."""
