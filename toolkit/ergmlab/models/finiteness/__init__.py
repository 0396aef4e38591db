"""Whether a model's normalising constant is finite."""
