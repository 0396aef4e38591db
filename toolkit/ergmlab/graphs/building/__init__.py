"""From matrices, edge lists and other libraries' graphs to the arrays of a sample."""
