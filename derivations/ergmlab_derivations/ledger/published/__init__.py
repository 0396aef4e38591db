"""Published results beyond constant kernels that the library reproduces. Each id starts with its authors."""
