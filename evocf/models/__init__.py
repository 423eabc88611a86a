"""What the models expect, how they are called, and how their outputs meet the target."""
