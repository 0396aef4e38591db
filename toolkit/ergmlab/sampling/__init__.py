"""Samplers of random graphs."""
