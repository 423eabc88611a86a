"""Many rows under one question, and the actions that they can share."""
