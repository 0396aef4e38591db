"""Claims of "Weighted Exponential Random graph models: Scope and large network limits"."""
