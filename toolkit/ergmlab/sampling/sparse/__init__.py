"""Chains and draws whose cost follows the edges, for large sparse graphs and for restricted sample spaces."""
