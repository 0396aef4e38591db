"""What a model weighs and a test measures on a graph."""
