"""Formulas that neither paper states, which ergmlab derives itself."""
