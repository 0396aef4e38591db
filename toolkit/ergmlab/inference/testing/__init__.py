"""Tests on samples of graphs, all through one engine.

Terms turn the graphs into a table [graphs, statistics] (`observations`). A null, bound to those graphs, gives the
table's means and draws more tables like it (`nulls`; its kinds are in `fixed_nulls` and `conditional`). A ranking gives
each table a score (`rankings`), and the p-value is the share of tables that are at least as extreme as the data
(`extremes`, `resampling`). `engine` puts these together for one sample, and `permutation` for two, where the other
tables are the other splits of the pooled sample.
"""
