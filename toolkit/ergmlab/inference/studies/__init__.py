"""Simulation studies, held against exact values and limits."""
