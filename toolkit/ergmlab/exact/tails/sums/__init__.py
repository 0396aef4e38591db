"""Rigorous bounds on the tail of a sum of independent draws.

`iid_sum` describes the sum, and `sum_tail` chooses among three routes to its tail: listing the samples
(`enumerated_tail`, `multisets`), Fourier inversion (`fourier_tail`, `characteristic`), and splitting off rare, huge
draws (`conditioning`). All work in floats and carry bounds on their rounding. A factor such as 1.01 on a bound covers
the rounding of the bound itself. docs/critical-values.md derives the other constants.
"""
