"""Matplotlib views of results."""
