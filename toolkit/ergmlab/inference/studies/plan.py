"""What one replicate of a study does: which counts it draws, and how it decides."""

from __future__ import annotations

import bisect
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.arguments import to_choice, to_fraction
from ergmlab.errors import InputError
from ergmlab.exact.pvalue import exact_pvalue
from ergmlab.graphs.motifs import Motif
from ergmlab.inference.calibration import Alternative, Statistic
from ergmlab.inference.gof import gof_test
from ergmlab.inference.multiplier import multiplier
from ergmlab.inference.nulls import Source, as_null, totals_about
from ergmlab.inference.printed_rules import PRINTED, Decisions, printed_rule
from ergmlab.inference.two_sample import two_sample_test
from ergmlab.inference.values import Tally

Kind = Literal["printed", "exact", "shared", "each"]
"""A printed rule; exact p-values; one Monte Carlo calibration for all replicates; or a test called on each."""

MULTIPLIER, TOTAL, REJECTED = range(3)
"""The columns of a part's rows. REJECTED is 1, 0, or NaN where there is no p-value or none yet."""

_OPTIONS = ("alternative", "statistic", "method", "n_resamples")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that a worker needs, and so everything that the numbers depend on."""

    truth: Source
    null: Source | None
    h0: Fraction
    motif: Motif
    n_samples: int
    alpha: float
    test: str | Callable[..., float | None]
    kind: Kind
    options: dict[str, Any]

    @property
    def statistic(self) -> Statistic:
        return to_choice(self.options.get("statistic", "multiplier"), "statistic", get_args(Statistic))

    @property
    def sides(self) -> tuple[str, ...]:
        alternative = to_choice(self.options.get("alternative", "two-sided"), "alternative", get_args(Alternative))
        return ("greater", "less") if alternative == "two-sided" else (alternative,)

    @property
    def compares_two(self) -> bool:
        return self.test == "two-sample" or (self.kind == "printed" and PRINTED[str(self.test)].n_groups == 2)

    def printed(self) -> Callable[..., Decisions]:
        return printed_rule(
            str(self.test), self.motif, as_null(self.truth, self.motif).n_vertices, self.alpha, self.options
        )[0]

    def replicates(self, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
        samples = [self._draw(source, size, rng) for source in (self.truth, self.null)[: 1 + self.compares_two]]
        rows = self._scores(samples[0])
        if self.kind == "printed":
            rows[:, REJECTED] = self.printed()(*samples).reject
        elif self.kind == "exact":
            rows[:, REJECTED] = np.any([self._exact_rejections(samples[0], rows, side) for side in self.sides], axis=0)
        elif self.kind == "each":
            pvalues = np.array([self._pvalue(groups, rng) for groups in zip(*samples, strict=True)], dtype=float)
            rows[:, REJECTED] = np.where(np.isnan(pvalues), np.nan, pvalues <= self.alpha)
        return rows

    def calibration(self, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
        return self._scores(self._draw(self.null, size, rng))

    def ranks(self, rows: NDArray[np.float64], side: str) -> NDArray[np.int64]:
        """Rank rows from the mildest to the most extreme in one tail. Ties share a rank."""
        first = rows[:, TOTAL if self.statistic == "mean" else MULTIPLIER]
        second = np.where(np.isinf(first), rows[:, TOTAL], 0)
        order = np.lexsort((second, first))
        first, second = first[order], second[order]
        rises = ~np.isclose(first[1:], first[:-1], rtol=1e-12, atol=0) | (second[1:] != second[:-1])
        ranks = np.empty(len(rows), dtype=np.int64)
        ranks[order] = np.concatenate([[0], np.cumsum(rises)])
        return ranks if side == "greater" else -ranks

    def _draw(self, source: Any, size: int, rng: np.random.Generator) -> NDArray[Any]:
        return as_null(source, self.motif).draw(size * self.n_samples, rng).reshape(size, self.n_samples)

    def _scores(self, samples: NDArray[Any]) -> NDArray[np.float64]:
        undecided = np.full(len(samples), np.nan)
        return np.column_stack([multiplier(samples, self.h0), totals_about(samples, self.h0), undecided])

    def _exact_rejections(self, samples: NDArray[Any], rows: NDArray[np.float64], side: str) -> NDArray[np.bool_]:
        """A p-value falls as the sample grows more extreme, so a few of them find where rejection starts."""
        law, ranks = as_null(self.null, self.motif).exact_law(), self.ranks(rows, side)
        distinct, examples = np.unique(ranks, return_index=True)

        def rejects(example: int) -> bool:
            pvalue = exact_pvalue(law, Tally.of(samples[example]).exact_values(), self.h0, side, self.statistic)
            return pvalue.bounds[1] <= self.alpha / len(self.sides)

        return np.isin(ranks, distinct[bisect.bisect(examples, False, key=rejects) :])

    def _pvalue(self, groups: tuple[NDArray[Any], ...], rng: np.random.Generator) -> float | None:
        if callable(self.test):
            return self.test(*groups, **self.options)
        if self.compares_two:
            return two_sample_test(*groups, rng=rng, **self.options).pvalue
        return gof_test(*groups, self.h0, rng=rng, **self.options).pvalue


def make_plan(truth: Source, null: Any, motif: Motif, n_samples: int, alpha: float, options: dict[str, Any]) -> Plan:
    if not isinstance(truth, Source):
        raise InputError(f"truth must be a model or a law of the count, got {truth!r:.60}")
    options = dict(options)
    test = options.pop("test", "gof")
    test = test if callable(test) else to_choice(str(test), "test", ("gof", "two-sample", *PRINTED))
    law, n_vertices = as_null(null, motif) if isinstance(null, Source) else None, as_null(truth, motif).n_vertices
    if law and n_vertices and law.n_vertices not in (None, n_vertices) and test != "3.3":
        raise InputError(f"truth has {n_vertices} vertices and null has {law.n_vertices}; give them one size")
    h0 = law.mean if law else to_fraction(null, "the null, unless it is a model or a law,")
    kind: Kind = "each"
    if test in PRINTED:
        kind = "printed"
        if set(options) not in map(set, PRINTED[test].constants):
            options.setdefault("h0", h0)
        h0 = printed_rule(test, motif, n_vertices, alpha, options)[1]
    elif not callable(test) and not set(options) <= set(_OPTIONS):
        raise InputError(f"the test {test!r} takes the options {', '.join(_OPTIONS)}; got {', '.join(options)}")
    elif test == "gof" and law:
        kind = "exact" if law.chooses_exact(options.get("method", "auto")) else "shared"
    plan = Plan(
        truth=truth,
        null=null if law else None,
        h0=h0,
        motif=motif,
        n_samples=n_samples,
        alpha=alpha,
        test=test,
        kind=kind,
        options=options,
    )
    if plan.compares_two and not law:
        raise InputError("in a two-sample study, null is the model or law of the second sample, not a number")
    return plan
