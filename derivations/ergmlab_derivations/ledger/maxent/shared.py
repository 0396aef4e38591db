"""What the claims of several regimes share: drawn counts, the size of a printed test, and a normal tail."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist

import ergmlab as el
from ergmlab._base.arrays import Integers
from ergmlab.claims.claim import Check, Finding
from ergmlab_derivations.ledger.evidence import Estimate, limit_check, share_error, simulation_check

ALPHA = 0.05


def drawn_triangles(model: el.ErdosRenyi | el.ERGM, n_graphs: int, seed: int) -> Integers:
    """Return the triangle counts of graphs that the library draws from a model."""
    return el.simulate(model, n_graphs, ["triangle"], rng=seed).counts[:, 0]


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
    title: str, samples: Callable[[], dict[str, tuple[el.Measure, int]]], limit: Callable[[], el.MultiplierLimit]
) -> Check:
    """Return the check that for these laws and sample sizes the tail past one deviation tends to the normal one."""

    def tails() -> dict[str, float]:
        normal = limit()
        found = {}
        for label, (law, n) in samples().items():
            threshold = normal.value + math.sqrt(normal.variance / n)
            found[label] = el.tail_probability(law, n, threshold, normal.h0, statistic="multiplier").value
        return found

    return limit_check(title, "exact law", tails, NormalDist().cdf(-1), 0.002)
