"""Relations: what nearly every record keeps, and unrelated columns would often break."""
