"""What the user states: features, the schema, the target, constraints and causes."""
