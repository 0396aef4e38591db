"""Formulas in statnet's syntax. They are parsed and looked up, and never run as code."""
