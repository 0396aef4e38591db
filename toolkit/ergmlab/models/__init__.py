"""Frozen descriptions of random graph models."""
