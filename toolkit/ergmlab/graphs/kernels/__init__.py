"""Step kernels, their cut norm and the cut distance between them."""
