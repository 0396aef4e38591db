"""Motifs, samples of graphs, counts, densities and step kernels."""
