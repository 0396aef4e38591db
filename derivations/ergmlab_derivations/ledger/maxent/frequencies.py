"""Appendix C: how often each graph occurs in a sample from an ERGM, and the differences of those frequencies' logs.

Each lemma is checked in two ways. The bound behind its proof must vanish in the paper's regime,
and graphs from one of the library's samplers must show the frequencies or differences that it names.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.small_graphs import Beta, all_graphs, graph_chances, graph_numbers
from ergmlab_derivations.ledger.evidence import Estimate, simulation_check
from ergmlab_derivations.ledger.maxent.dense_regime import regime_samples, vanishes

FREQUENCIES = "Independent graphs from an ERGM on m vertices, with C(m, 2) = o(log n)."

_ATTRACTIVE: Beta = (-0.4, 0.5)
_REPULSIVE: Beta = (0.3, -0.5)
_M = 4
_DRAWS = 100_000  # the rarest of the 64 graphs is then seen hundreds of times
_GRAPHS = all_graphs(_M).reshape(*[2] * math.comb(_M, 2), _M, _M)
"""Every graph, with one axis for each of the pairs 01, 02, 03, 12, 13 and 23."""


def _model(beta: Beta, m: int) -> el.ERGM:
    return el.ERGM({"edge": beta[0], "triangle": beta[1]}, m)


@cache
def _least_chance(m: int) -> float:
    beta1, beta2 = _ATTRACTIVE
    census = el.census(["edge", "triangle"], m)
    least_exponent = min(2 * beta1 * edges + 6 * beta2 * triangles / m for edges, triangles in census)
    return math.exp(least_exponent - el.log_partition(_model(_ATTRACTIVE, m)))


def _error_is_small(order: int, n_samples: Callable[[int], float]) -> Finding:
    """Bound the chance of an error above 1/m^2, by Chebyshev's inequality for each graph and a union over graphs.

    A difference of `order` has 2^order logs. It is within 1/m^2 if each frequency is within a share 1 / (2^(order + 1)
    m^2) of its probability, since |log(1 + d)| <= 2 |d| for small d.
    """

    def bound(m: int) -> float:
        share = 1 / (2 ** (order + 1) * m**2)
        return 2 ** math.comb(m, 2) / (n_samples(m) * _least_chance(m) * share**2)

    found = vanishes(bound)
    return Finding(found.holds, f"the bound is {found.detail}")


def _bound_check(order: int) -> Check:
    return Check(
        title="with log n = C(m, 2)^(3/2), the chance of an error above 1/m^2 in any graph vanishes",
        route="exact law",
        claimed=regime_samples,
        test=partial(_error_is_small, order),
        control=lambda m: math.exp(math.comb(m, 2)),
    )


def _tally(model: el.ERGM, method: str) -> Floats:
    """Return how often `sample` draws each graph, on the axes of `_GRAPHS`."""
    graphs = el.sample(model, _DRAWS, method=method, rng=41).to_numpy()
    tally = np.bincount(graph_numbers(graphs), minlength=2 ** math.comb(_M, 2))
    return tally.reshape(_GRAPHS.shape[:-2]).astype(float)


def _frequency_check(title: str, terms: dict[str, float]) -> Check:
    def ratios() -> Estimate:
        expected = _DRAWS * graph_chances(all_graphs(_M), list(terms.values()), terms)
        return _tally(el.ERGM(terms, _M), "auto").ravel() / expected, 1 / np.sqrt(expected)

    return simulation_check(title, ratios, lambda: np.ones(len(all_graphs(_M))))


def _log_differences(order: int, beta: Beta, method: str) -> Estimate:
    """Take differences of the log frequencies along the first `order` pairs. The log of a tally N has variance 1/N."""
    tally = np.maximum(_tally(_model(beta, _M), method), 1)  # a graph that is never drawn fails the check by its size
    differences, variances = np.log(tally), 1 / tally
    for _ in range(order):
        differences = differences[1] - differences[0]
        variances = variances[1] + variances[0]
    return differences, np.sqrt(variances)


def _first_differences() -> Floats:
    """Adding the edge 01 adds 2 beta_1 to the exponent, and 6 beta_2 / m for each common neighbour of 0 and 1."""
    without = _GRAPHS[0]
    return 2 * _ATTRACTIVE[0] + 6 * _ATTRACTIVE[1] / _M * (without @ without)[..., 0, 1]


def _second_differences() -> Floats:
    """The edges 01 and 02 interact only through the triangle that the edge 12 closes."""
    return 6 * _REPULSIVE[1] / _M * _GRAPHS[0, 0][..., 1, 2]


CLAIMS = (
    Claim(
        id="maxent:lemma-C.1",
        statement="The frequency of every graph in the sample, divided by its probability, is within o(1/m) of 1.",
        assumptions=FREQUENCIES,
        note="The proof gives any power of 1/m.",
        checks=(
            _bound_check(0),
            _frequency_check(
                "with edges and triangles, sample draws each of the 64 graphs on 4 vertices as often as it should",
                {"edge": -0.4, "triangle": 0.5},
            ),
            _frequency_check("so it does with two-stars and 4-cycles", {"edge": 0.1, "star2": -0.4, "C4": 0.5}),
        ),
    ),
    Claim(
        id="maxent:lemma-C.2",
        statement="Adding an edge changes the log of a graph's frequency as it does the log of its probability, up to "
        "o(1/m).",
        assumptions=FREQUENCIES,
        note="Both logs are extended multilinearly from graphs. The last display of the proof lacks a logarithm.",
        checks=(
            _bound_check(1),
            simulation_check(
                "in draws of the Gibbs sampler at (-0.4, 0.5), it adds 2 beta_1, and 6 beta_2 / m for each triangle",
                partial(_log_differences, 1, _ATTRACTIVE, "gibbs"),
                _first_differences,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-C.3",
        statement="The second differences of the log frequencies and of the log probabilities agree up to o(1/m).",
        assumptions=FREQUENCIES,
        checks=(
            _bound_check(2),
            simulation_check(
                "in draws at (0.3, -0.5), that of two edges is 6 beta_2 / m if they lie in a triangle, and else 0",
                partial(_log_differences, 2, _REPULSIVE, "auto"),
                _second_differences,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-C.4",
        statement="The smoothness term of (B.2) is O(m^(-1/2)) for each pair of vertices.",
        assumptions=FREQUENCIES,
        verdict="unchecked",
        note="It is an order of growth with no constant, for a random function on 2^C(m, 2) graphs, so no size within "
        "reach can test it. Lemma C.1 and Theorem 3.7 give Theorem 3.8 without it.",
    ),
)
