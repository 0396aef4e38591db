"""Formulas and numbers worked out from first principles, for the ledger to hold against the library.

Nothing here reads the library's closed forms or calls its solvers. Each module takes the slow, obvious route: SymPy
from a definition, a sum over every graph, or a bisection.
"""
