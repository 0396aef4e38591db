"""Upper bounds for all kernels at once, by flag algebras.

`tables` describes the graphs that a kernel draws on a few vertices, and `polynomials` the densities in terms of them.
`program` has cvxpy propose a proof, `bounds` and `rounding` make it exact, and `certificate` checks it without the
solver. `inequalities` decides inequalities between the `symbols` for densities, with the help of `counterexamples`.
"""
