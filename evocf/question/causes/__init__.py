"""What follows from an action: the graph, its equations, and the rows that they lead to."""
