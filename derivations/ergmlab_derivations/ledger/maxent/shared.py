"""What the claims of several regimes share: counts and their laws, the size of a printed test, and a normal tail."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

import ergmlab as el
from ergmlab._base.arrays import Floats, Integers
from ergmlab.claims.claim import Check, Finding
from ergmlab_derivations.ledger.evidence import Estimate, limit_check, share_error, simulation_check

ALPHA = 0.05

CountLaw = el.Discrete | el.Binomial | el.Poisson


def drawn_triangles(model: el.ErdosRenyi | el.ERGM, n_graphs: int, seed: int) -> Integers:
    """Return the triangle counts of graphs that the library draws from a model."""
    return el.simulate(model, n_graphs, ["triangle"], rng=seed).counts[:, 0]


def listed_law(motif: str, model: el.ErdosRenyi | el.ERGM) -> tuple[Floats, Floats]:
    """Return the values of a count and their chances, from the library's enumeration."""
    law = el.count_law(motif, model)
    assert isinstance(law, el.Discrete)  # only the edges of G(m, p) get a named law
    return np.array(law.values, dtype=float), np.array(law.probabilities, dtype=float)


def standard_error(limit: el.MultiplierLimit, n_samples: int) -> float:
    """Return the multiplier's standard error in a sample of this size, by its limit law."""
    assert limit.variance is not None  # it is missing only where there is no root
    return math.sqrt(limit.variance / n_samples)


def size_check(
    title: str, run: Callable[[], el.Study], size: float = ALPHA, allowance: float = 0, *, heavy: bool = False
) -> Check:
    """Return the check that a study under the null rejects at the rate `size`."""

    def rate() -> Estimate:
        study = run()
        return study.rejection_rate, share_error(size, study.replicates)

    return simulation_check(title, rate, lambda: size, allowance, heavy=heavy)


def always_rejects(study: el.Study) -> Finding:
    detail = f"{study.rejection_rate:.0%} of {study.replicates} replicates with {study.n_samples:,} graphs reject"
    return Finding(study.rejection_rate == 1, detail)


def normal_tail_check(
    title: str, samples: Callable[[], dict[str, tuple[CountLaw, int]]], limit: Callable[[], el.MultiplierLimit]
) -> Check:
    """Return the check that for these laws and sample sizes the tail past one deviation tends to the normal one."""

    def tails() -> dict[str, float]:
        normal = limit()
        found = {}
        for label, (law, n) in samples().items():
            threshold = normal.value + standard_error(normal, n)
            found[label] = el.tail_probability(law, n, threshold, normal.h0, statistic="multiplier").value
        return found

    return limit_check(title, "exact law", tails, NormalDist().cdf(-1), 0.002)
