"""What evocf writes and reads back: atomic files, versioned JSON and inert text."""
