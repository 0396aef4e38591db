"""Upper bounds for all kernels at once, by flag algebras.

`tables` and `double_draws` describe the graphs that a kernel draws on a few vertices. `polynomials` and `entropy` write
a problem in terms of them. `program` has cvxpy propose a proof, `bounds` and `rounding` make it rational, and `proof`
checks it without the solver. A `certificate` holds it, and `storage` is its file format.

`inequalities` decides an inequality between the `symbols` for densities, which `parsing` and `sides` read. It uses
those proofs and `counterexamples`, and returns a `report`.
"""
