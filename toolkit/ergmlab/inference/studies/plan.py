"""What one replicate of a study does: which counts it draws, and how it decides."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import to_choice
from ergmlab.errors import InputError
from ergmlab.exact.tails.pvalue import exact_pvalue
from ergmlab.graphs.motifs import Motif, as_motifs
from ergmlab.inference.maxent.printed_rules import PRINTED, Decisions, printed_rule
from ergmlab.inference.maxent.values import Tally
from ergmlab.inference.maxent.vector_multiplier import as_target
from ergmlab.inference.testing.calibration import Alternative, Scores, Statistic
from ergmlab.inference.testing.gof import gof_test
from ergmlab.inference.testing.nulls import Source, as_null
from ergmlab.inference.testing.observations import as_mean
from ergmlab.inference.testing.two_sample import two_sample_test
from ergmlab.inference.vector.null import VectorNull
from ergmlab.models.ergm import Model

Kind = Literal["printed", "exact", "shared", "each"]
"""A printed rule; exact p-values; one Monte Carlo calibration for all replicates; or a test called on each."""

MULTIPLIER, TOTAL, REJECTED = range(3)
"""The columns of a part's rows. REJECTED is 1, 0, or NaN where there is no p-value or none yet."""

_OPTIONS = ("alternative", "statistic", "method", "n_resamples", "motifs")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that a worker needs, and so everything that the numbers depend on."""

    truth: Source
    null: Source | None
    h0: Fraction
    motif: Motif
    motifs: tuple[Motif, ...] = ()
    """Those of a test of several motifs. `motif` and `h0` then belong to the first."""
    means: tuple[Fraction, ...] = ()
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
        rows = self._scores(samples[0][..., 0] if self.motifs else samples[0])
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
        totals = _ranks(rows[:, TOTAL], 0, 1e-13 * np.abs(rows[:, TOTAL]).max())
        if self.statistic == "mean":
            ranks = totals
        else:
            ranks = _ranks(rows[:, MULTIPLIER], 1e-12, 0) * len(rows) + totals * np.isinf(rows[:, MULTIPLIER])
        return ranks if side == "greater" else -ranks

    def _draw(self, source: Any, size: int, rng: np.random.Generator) -> NDArray[Any]:
        if self.motifs:
            return VectorNull(source, self.motifs, self.n_samples).draw(size, rng).reshape(size, self.n_samples, -1)
        return as_null(source, self.motif).draw(size * self.n_samples, rng).reshape(size, self.n_samples)

    def _scores(self, samples: NDArray[Any]) -> NDArray[np.float64]:
        scores = Scores.of(samples, self.h0)
        return np.column_stack([scores.multipliers, scores.totals, np.full(len(samples), np.nan)])

    def _exact_rejections(self, samples: NDArray[Any], rows: NDArray[np.float64], side: str) -> NDArray[np.bool_]:
        """A p-value falls as the sample grows more extreme, so a few of them find where rejection starts."""
        law, ranks = as_null(self.null, self.motif).exact_law(), self.ranks(rows, side)
        distinct, examples = np.unique(ranks, return_index=True)

        def rejects(example: int) -> bool:
            values = Tally.of(as_null(self.truth, self.motif).unrounded(samples[example])).exact_values()
            pvalue = exact_pvalue(law, values, self.h0, side, self.statistic)
            return pvalue.bounds[1] <= self.alpha / len(self.sides)

        return np.isin(ranks, distinct[bisect.bisect(examples, False, key=rejects) :])

    def _pvalue(self, groups: tuple[NDArray[Any], ...], rng: np.random.Generator) -> float | None:
        if callable(self.test):
            return _as_pvalue(self.test(*groups, **self.options))
        sources: tuple[Any, ...] = (self.truth, self.null)
        data = [as_null(source, self.motif).unrounded(group) for source, group in zip(sources, groups, strict=False)]
        options = {"rng": rng, "motifs": self.motifs or None, **self.options}
        if self.compares_two:
            return two_sample_test(data[0], data[1], **options).pvalue
        return gof_test(data[0], self.null or self.means or self.h0, **options).pvalue


def _as_pvalue(outcome: Any) -> float | None:
    """Return the p-value that a user's test gave. True and False are refused, as they would count the wrong way."""
    pvalue = getattr(outcome, "pvalue", outcome)
    is_number = isinstance(pvalue, Real) and not isinstance(pvalue, bool)
    if pvalue is None or (is_number and (0 <= pvalue <= 1 or math.isnan(pvalue))):
        return pvalue
    raise InputError(f"the test must return a p-value, a result that has one, or None; got {outcome!r:.60}")


def _ranks(values: NDArray[np.float64], rtol: float, atol: float) -> NDArray[np.int64]:
    """Rank values from 0, so that those that differ by rounding alone share a rank."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.cumsum(np.append(0, ~np.isclose(distinct[1:], distinct[:-1], rtol, atol)))[places]


def make_plan(truth: Source, null: Any, motif: Motif, n_samples: int, alpha: float, options: dict[str, Any]) -> Plan:
    if not isinstance(truth, Source):
        raise InputError(f"truth must be a model or a law of the count, got {truth!r:.60}")
    options = dict(options)
    test = options.pop("test", "gof")
    test = test if callable(test) else to_choice(str(test), "test", ("gof", "two-sample", *PRINTED))
    motifs = () if (listed := options.pop("motifs", None)) is None else as_motifs(listed)
    means: tuple[Fraction, ...] = ()
    if listed is not None:
        if (
            not motifs
            or test in PRINTED
            or any(isinstance(x, Source) and not isinstance(x, Model) for x in (truth, null))
        ):
            raise InputError("motifs= takes at least one motif, models in place of laws, and no printed test")
        motif = motifs[0]
        if not isinstance(null, Model):
            means = tuple(as_target(null, len(motifs)))
            null = means[0]
        elif test == "gof":
            # Each replicate draws a calibration of its own, so keep that small. The level stays exact.
            options.setdefault("n_resamples", math.ceil(10 / max(alpha, 1e-8)) - 1)
    law, n_vertices = as_null(null, motif) if isinstance(null, Source) else None, as_null(truth, motif).n_vertices
    if law and n_vertices and law.n_vertices not in (None, n_vertices) and test != "3.3":
        raise InputError(f"truth has {n_vertices} vertices and null has {law.n_vertices}; give them one size")
    h0 = law.mean if law else as_mean(null, "the null, unless it is a model or a law,")
    kind: Kind = "each"
    if test in PRINTED:
        kind = "printed"
        if set(options) not in map(set, PRINTED[test].constants):
            options.setdefault("h0", h0)
        h0 = printed_rule(test, motif, n_vertices, alpha, options)[1]
    elif not callable(test) and not set(options) <= set(_OPTIONS):
        raise InputError(f"the test {test!r} takes the options {', '.join(_OPTIONS)}; got {', '.join(options)}")
    elif test == "gof" and law and not motifs:
        kind = "exact" if law.chooses_exact(options.get("method", "auto")) else "shared"
    plan = Plan(
        truth=truth,
        null=null if law else None,
        h0=h0,
        motif=motif,
        motifs=motifs,
        means=means,
        n_samples=n_samples,
        alpha=alpha,
        test=test,
        kind=kind,
        options=options,
    )
    if plan.compares_two and not law:
        raise InputError("in a two-sample study, null is the model or law of the second sample, not a number")
    return plan
