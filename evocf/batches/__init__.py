"""Many rows under one question: workers, groups, and the store of their answers."""
