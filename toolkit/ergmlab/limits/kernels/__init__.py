"""Bounds on the limit where the best kernel need not be a constant."""
