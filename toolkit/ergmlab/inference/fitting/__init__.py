"""Estimates of a model's coefficients, and tests of a fitted model."""
