"""Motifs, samples of graphs, readers, counts, densities and step kernels."""
