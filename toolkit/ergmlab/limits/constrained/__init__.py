"""The best kernels with given densities: the constrained entropy, and the rates of tail probabilities."""
