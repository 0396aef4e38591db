"""The decision rules of Tests 3.1 to 3.5 of "Maximum entropy based testing in network models", on batches of samples.

Below, lambda is the raw multiplier of n counts at the centring h0, z an upper quantile of the normal law, m the graphs'
number of vertices and v the motif's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from statistics import NormalDist

import numpy as np

from ergmlab._base.arguments import Number, to_level
from ergmlab._base.arrays import ExactValues, Floats, Mask
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import Motif
from ergmlab.inference.maxent.multiplier import float_multipliers
from ergmlab.inference.maxent.values import as_mean
from ergmlab.limits.multiplier_limit import poisson_variance_in_floats


@dataclass(frozen=True)
class Decisions:
    """A printed test applied to a batch. An infinite threshold is never passed, not even by an infinite statistic."""

    statistic: Floats
    threshold: Floats
    lower_tail: bool = False

    @property
    def reject(self) -> Mask:
        return self.statistic < self.threshold if self.lower_tail else self.statistic > self.threshold


def fixed_size_rule(samples: ExactValues, *, h0: Fraction, alpha: float) -> Decisions:
    """Test 3.1, for graphs of a fixed size: lambda > z / (s sqrt(n)), with s the sample's standard deviation."""
    n = samples.shape[1]
    if n < 2:
        raise InputError("Test 3.1 needs a sample variance, so at least 2 graphs")
    # Taking off the first count keeps the last digits of large ones.
    spread = (samples - samples[:, :1]).astype(float).std(axis=1, ddof=1) * math.sqrt(n)
    threshold = np.divide(upper_quantile(alpha), spread, out=np.full(len(samples), np.inf), where=spread > 0)
    return Decisions(float_multipliers(samples, h0), threshold)


def sparse_rule(samples: ExactValues, *, h0: Fraction, alpha: float) -> Decisions:
    """Test 3.2, for sparse graphs, whose counts tend to a Poisson law: lambda > z / sqrt(h0 n)."""
    threshold = upper_quantile(alpha) / math.sqrt(h0 * samples.shape[1])
    return Decisions(float_multipliers(samples, h0), np.full(len(samples), threshold))


def sparse_two_sample_rule(first: ExactValues, second: ExactValues, *, h0: Fraction, alpha: float) -> Decisions:
    """Test 3.3: |lambda_1 - lambda_2| > z sigma, with the Poisson variance at the average of the two roots."""
    roots = np.array([float_multipliers(first, h0), float_multipliers(second, h0)])
    found = np.isfinite(roots).all(axis=0)
    threshold = np.full(len(first), np.inf)
    variance = poisson_variance_in_floats(roots[:, found].mean(axis=0), h0)
    threshold[found] = upper_quantile(alpha / 2) * np.sqrt((1 / first.shape[1] + 1 / second.shape[1]) * variance)
    return Decisions(_gap(roots), threshold)


def dense_rule(samples: ExactValues, *, h0: Fraction, c: Fraction, scale: float) -> Decisions:
    """Test 3.4, for dense graphs: m^(v-2) lambda < -1 / c."""
    return Decisions(scale * float_multipliers(samples, h0), np.full(len(samples), float(-1 / c)), lower_tail=True)


def dense_two_sample_rule(
    first: ExactValues, second: ExactValues, *, h0: Fraction, threshold: float, scale: float
) -> Decisions:
    """Test 3.5, for dense graphs: m^(v-2) |lambda_1 - lambda_2| > c / m^2."""
    roots = scale * np.array([float_multipliers(first, h0), float_multipliers(second, h0)])
    undefined = np.isinf(roots[0]) & (roots[0] == roots[1])
    return Decisions(_gap(roots), np.where(undefined, np.inf, threshold))


def upper_quantile(alpha: float) -> float:
    if not 0 < alpha < 1:
        raise LimitError("alpha is so near 0 or 1 that a float cannot tell them apart, which is past the limit")
    return -NormalDist().inv_cdf(alpha)


def _gap(roots: Floats) -> Floats:
    """Return |first - second|, with 0 for two equal infinities."""
    return np.abs(np.subtract(roots[0], roots[1], out=np.zeros(roots.shape[1]), where=roots[0] != roots[1]))


@dataclass(frozen=True)
class Printed:
    """What the paper prints of one test. `constants` lists the sets of constants that settle it."""

    n_groups: int
    constants: tuple[tuple[str, ...], ...]
    wording: str
    when_degenerate: str = ""
    is_dense: bool = False


PRINTED = {
    "3.1": Printed(1, (("h0",),), "lambda > z / (s sqrt(n))", "the sample is constant, so s = 0"),
    "3.2": Printed(1, (("h0",), ("c",)), "lambda > z / sqrt(h0 n)"),
    "3.3": Printed(
        2,
        (("h0",), ("c",)),
        "|lambda_1 - lambda_2| > z sigma, with the Poisson plug-in sigma",
        "a multiplier is infinite or too large for the plug-in variance",
    ),
    "3.4": Printed(1, (("h0", "c"),), "lambda < -1 / c", is_dense=True),
    "3.5": Printed(
        2,
        (("epsilon", "c"), ("h0", "c")),
        "|lambda_1 - lambda_2| > c / m^2",
        "both samples lie on one side of the centring, so the statistic is inf - inf",
        is_dense=True,
    ),
}
_RULES_WITH_A_LEVEL: dict[str, Callable[..., Decisions]] = {
    "3.1": fixed_size_rule,
    "3.2": sparse_rule,
    "3.3": sparse_two_sample_rule,
}


def dense_scale(motif: Motif, n_vertices: int) -> float:
    """Return m^(v-2), the factor from the raw multiplier to the dense one."""
    return float(n_vertices) ** (motif.n_vertices - 2)


def printed_rule(
    number: str, motif: Motif, n_vertices: int | None, alpha: float, constants: Mapping[str, Number]
) -> tuple[Callable[..., Decisions], Fraction]:
    """Return a test's rule with its constants filled in, and its centring h0."""
    if set(constants) not in map(set, PRINTED[number].constants):
        wanted = ", or ".join(" and ".join(f"{name}=" for name in names) for names in PRINTED[number].constants)
        raise InputError(f"Test {number} takes {wanted}; got {', '.join(constants) or 'none'}")
    given = {name: as_mean(value, name) for name, value in constants.items()}
    if float(given.get("c", 1)) <= 0 or (number in ("3.2", "3.3") and float(given.get("h0", 1)) <= 0):
        raise InputError(f"the constants of Test {number} must be positive, got {dict(constants)}")
    if not PRINTED[number].is_dense:
        h0 = given["h0"] if "h0" in given else given["c"] ** motif.n_vertices / motif.automorphisms
        return partial(_RULES_WITH_A_LEVEL[number], h0=h0, alpha=alpha), h0
    if n_vertices is None:
        raise InputError(f"Test {number} scales the multiplier by the graphs' size; give graphs, or n_vertices=")
    if "epsilon" in given:
        # As printed. This is the mean count of a clique only; other motifs have more copies on each set of vertices.
        h0 = math.comb(n_vertices, motif.n_vertices) * (1 - to_level(given["epsilon"], "epsilon")) ** motif.n_edges
    else:
        h0 = given["h0"]
    scale = dense_scale(motif, n_vertices)
    if number == "3.4":
        return partial(dense_rule, h0=h0, c=given["c"], scale=scale), h0
    return partial(dense_two_sample_rule, h0=h0, threshold=float(given["c"] / n_vertices**2), scale=scale), h0
