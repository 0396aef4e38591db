"""The tests of "Maximum entropy based testing in network models", exactly as printed. They miss their level."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.arguments import Number, to_choice, to_fraction, to_level
from ergmlab._result import Result
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.inference.multiplier import multiplier
from ergmlab.inference.observations import as_data, observe
from ergmlab.limits.multiplier_limit import poisson_variance_in_floats

_Floats = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, repr=False)
class PrintedTest(Result):
    """The statistic, threshold and decision of a test as the paper prints it. `note` names any degenerate case."""

    number: str
    statistic: float
    threshold: float
    reject: bool
    rule: str
    alpha: float
    h0: float
    n_samples: tuple[int, ...]
    note: str

    def _title(self) -> str:
        return f"Test {self.number} as printed, at nominal level {self.alpha:g}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("rule", self.rule),
            ("h0", self.h0),
            ("statistic (raw)", self.statistic),
            ("threshold", self.threshold),
            ("reject", self.reject),
            ("note", self.note or None),
            (
                "caution",
                f"The rule is asymptotic and rests here on {' and '.join(map(str, self.n_samples))} graphs, so its "
                "real size differs from alpha. gof_test and two_sample_test hold their level.",
            ),
        ]


@dataclass(frozen=True)
class Decisions:
    """A printed test applied to a batch of samples."""

    statistic: _Floats
    threshold: _Floats

    @property
    def reject(self) -> NDArray[np.bool_]:
        """An infinite threshold is never exceeded, not even by an infinite multiplier."""
        return self.statistic > self.threshold


def fixed_size_rule(samples: NDArray[Any], *, h0: Fraction, alpha: float) -> Decisions:
    n = samples.shape[1]
    if n < 2:
        raise InputError("Test 3.1 needs a sample variance, so at least 2 graphs")
    spread = (samples - samples[:, :1]).astype(float).std(axis=1, ddof=1) * math.sqrt(n)
    threshold = np.divide(_upper_quantile(alpha), spread, out=np.full(len(samples), np.inf), where=spread > 0)
    return Decisions(multiplier(samples, h0), threshold)


def sparse_rule(samples: NDArray[Any], *, h0: Fraction, alpha: float) -> Decisions:
    threshold = _upper_quantile(alpha) / math.sqrt(_positive(h0) * samples.shape[1])
    return Decisions(multiplier(samples, h0), np.full(len(samples), threshold))


def sparse_two_sample_rule(first: NDArray[Any], second: NDArray[Any], *, h0: Fraction, alpha: float) -> Decisions:
    roots = np.array([multiplier(first, h0), multiplier(second, h0)])
    found = np.isfinite(roots).all(axis=0)
    statistic, threshold = np.where(roots[0] == roots[1], 0.0, np.inf), np.full(len(first), np.inf)
    statistic[found] = np.abs(roots[0, found] - roots[1, found])
    variance = poisson_variance_in_floats(roots[:, found].mean(axis=0), _positive(h0))
    threshold[found] = _upper_quantile(alpha / 2) * np.sqrt((1 / first.shape[1] + 1 / second.shape[1]) * variance)
    return Decisions(statistic, threshold)


@dataclass(frozen=True)
class _Printed:
    decide: Callable[..., Decisions]
    n_groups: int
    rule: str
    when_degenerate: str


_TESTS = {
    "3.1": _Printed(fixed_size_rule, 1, "reject if lambda > z / (s sqrt(n))", "the sample is constant, so s = 0"),
    "3.2": _Printed(sparse_rule, 1, "reject if lambda > z / sqrt(h0 n)", ""),
    "3.3": _Printed(
        sparse_two_sample_rule,
        2,
        "reject if |lambda_1 - lambda_2| > z sigma, with the Poisson plug-in sigma",
        "a multiplier is infinite or too large for the plug-in variance",
    ),
}


def printed_test(
    number: str, *samples: Any, motif: MotifLike = "triangle", alpha: Number = 0.05, **constants: Number
) -> PrintedTest:
    """Run Test 3.1, 3.2 or 3.3 of "Maximum entropy based testing in network models" exactly as printed.

    Tests 3.1 and 3.2 take one sample and use the upper tail. Test 3.3 takes two and is two-sided.

    Parameters
    ----------
    number : {"3.1", "3.2", "3.3"}
    *samples : graphs, or sequences of their counts
    motif : motif
    alpha : number
        The nominal level.
    **constants
        ``h0``, the centring. For the sparse Tests 3.2 and 3.3, ``c`` may stand in its place: h0 = c^v / |Aut|.

    Returns
    -------
    PrintedTest

    Examples
    --------
    >>> result = printed_test("3.1", [0, 1, 2, 5], h0=1)
    >>> round(result.statistic, 4), round(result.threshold, 4), result.reject
    (0.3974, 0.3807, True)
    """
    number = to_choice(str(number), "number", _TESTS)
    test, shape, level = _TESTS[number], as_motif(motif), float(to_level(alpha))
    if len(samples) != test.n_groups:
        raise InputError(f"Test {number} takes {('one sample', 'two samples')[test.n_groups - 1]}, got {len(samples)}")
    h0 = _centring(number, shape, constants)
    # The sparse theory lets each sample have a size of its own.
    observed = [observe([as_data(sample, "a sample")], shape)[0] for sample in samples]
    decisions = test.decide(*(sample.values[None] for sample in observed), h0=h0, alpha=level)
    threshold = float(decisions.threshold[0])
    return PrintedTest(
        number=number,
        statistic=float(decisions.statistic[0]),
        threshold=threshold,
        reject=bool(decisions.reject[0]),
        rule=test.rule,
        alpha=level,
        h0=float(h0),
        n_samples=tuple(map(len, observed)),
        note=f"{test.when_degenerate}: the threshold is infinite and the test cannot reject" * math.isinf(threshold),
    )


def _centring(number: str, motif: Motif, constants: dict[str, Number]) -> Fraction:
    allowed = ("h0",) if number == "3.1" else ("h0", "c")
    if len(constants) != 1 or not set(constants) <= set(allowed):
        wanted = " or ".join(f"{name}=" for name in allowed)
        raise InputError(f"Test {number} takes one constant, {wanted}; got {', '.join(constants) or 'none'}")
    if "h0" in constants:
        return to_fraction(constants["h0"], "h0")
    return _positive(to_fraction(constants["c"], "c")) ** motif.n_vertices / motif.automorphisms


def _positive(value: Fraction) -> Fraction:
    if value <= 0:
        raise InputError(f"the sparse tests centre at a Poisson mean, so h0 and c must be positive, got {value}")
    return value


def _upper_quantile(alpha: float) -> float:
    return -NormalDist().inv_cdf(alpha)
