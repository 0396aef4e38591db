"""Precision, number conversion, roots and convolution: nothing here knows about graphs."""
