"""What a model weighs and a test measures on a graph. A new term is one subclass of `term.Term`."""
