"""Tests on samples of graphs."""
