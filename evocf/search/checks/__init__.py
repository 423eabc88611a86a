"""What is asked after the search: is it valid, which changes are needed, and why not."""
