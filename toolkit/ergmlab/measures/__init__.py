"""Base measures and laws of counts."""
