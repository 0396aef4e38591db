"""A claim: a numbered result, its verdict and the checks behind it."""
