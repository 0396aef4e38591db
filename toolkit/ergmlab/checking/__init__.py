"""The formula checker.

`checker`, `inequalities`, `rates` and `expectation` hold the public functions. A check reads its `sides` and its
`domain`, chooses `points` (and more by a `scan` in floats), makes a `comparison` at each, and lets `search` draw the
verdict, with a `proof` if SymPy finds one. A rate goes through `rate_claim`, `rate_at_point` and `growth` in place of
the search. Before that, `statements` reads `latex` and splits a chain into its links, `expansions` turns an O() term
into a rate, and `matrix_claims` turns matrices into numbers.
`evaluation` turns a formula into numbers, and `symbolic` prepares one for SymPy.
"""
