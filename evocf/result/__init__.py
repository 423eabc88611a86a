"""What the user gets back: a `Result`, with its ranking, tables, text, plots and file."""
