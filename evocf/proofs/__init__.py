"""`Exact`: reads fitted models, and proves what is nearest with an integer program."""
