"""Rigorous bounds on the tail of a sum of independent draws."""
