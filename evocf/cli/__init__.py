"""The `evocf` command."""
