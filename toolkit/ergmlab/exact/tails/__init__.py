"""Tails, critical values, power and p-values of a sample of counts with a known law."""
