"""Comparisons of any number of groups, with strata, subjects and covariates.

`labels` reads what the user says of each graph, and `design` turns it into independent units in blocks. `regression`
estimates the groups' effects there, and `adjusted_test` ranks them among the `rearrangements` within blocks. `compare`
runs one test for all the groups and one for each pair, and `comparison` reports them.
"""
