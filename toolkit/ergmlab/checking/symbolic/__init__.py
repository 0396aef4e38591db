"""Formulas prepared for SymPy, where its conventions or its algorithms would change what they mean."""
