"""What several claims share: the fair coin, and the limit where the library proves it."""

from __future__ import annotations

import math

import ergmlab as el

COIN = el.Bernoulli("1/2")
TWO_EDGES = "0-1,2-3"
"""The motif of two disjoint edges, whose model `derive.edge_count_chain` solves at every size."""


def coin_model(beta: tuple[float, float]) -> el.ERGM:
    """Return the model of fair coins with an edge and two disjoint edges."""
    return el.ERGM({"edge": beta[0], TWO_EDGES: beta[1]}, base=COIN)


def proved_limit(model: el.ERGM) -> float:
    """Return the value of `free_energy`, or NaN, which fails any check, if the library does not call it proved."""
    limit = el.free_energy(model)
    return limit.value if limit.status == "proved" else math.nan


def best_constant(model: el.ERGM) -> float:
    """Return sup g, whether or not it is the limit."""
    return max(el.regime(model).values)
