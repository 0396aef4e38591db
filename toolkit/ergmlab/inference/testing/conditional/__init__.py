"""Nulls that give each graph a law of its own, by keeping some of its features.

`hypotheses` has the public classes. Each gives every graph a `GraphLaw` (`graph_law`; `blocks`, `degrees`, `weights`
and `generated` are the kinds), and `bound` presents the laws of a sample to the engine. `overlays` has the algebra
behind the exact means and variances.
"""
