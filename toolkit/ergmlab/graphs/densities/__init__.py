"""Homomorphism densities of weighted graphs and step kernels."""
