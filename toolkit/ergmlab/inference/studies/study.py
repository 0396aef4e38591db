"""The size or power of a test over many replicates."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Number, Seed, to_integer, to_level
from ergmlab._base.resources import require_memory
from ergmlab._base.result import Result, show
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.inference.studies import theory
from ergmlab.inference.studies.parts import Checkpoints, Work, run_parts
from ergmlab.inference.studies.plan import MULTIPLIER, REJECTED, Plan, make_plan
from ergmlab.inference.testing.calibration import BATCH_VALUES, resample_count, seeded
from ergmlab.inference.testing.nulls import Null, Source, as_null
from ergmlab.sampling.jobs import draw_entropy, shares

_PART_WORK = 1e7
_CALLS_IN_A_PART = 25


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Study(Result):
    """A simulated rejection rate, with the exact and asymptotic values beside it; each is None where it is unknown.

    Attributes
    ----------
    rejection_rate, interval
        The share of replicates that reject, and a 95% interval. The interval includes the error of a Monte Carlo
        calibration that the replicates share.
    exact_rate, exact_bounds
        The rate under the exact law of the counts.
    asymptotic_rate
        The rate if the statistic followed its normal limit.
    multipliers
        Each replicate's raw multiplier at `h0`; in a two-sample study, its first sample's; with several motifs,
        that of the first motif alone.
    limit, limit_variance
        The multiplier's limit, and the variance of sqrt(n_samples) times its error.
    no_pvalue_rate
        The share of replicates for which the test gave no p-value. They do not reject.
    """

    rejection_rate: float
    interval: tuple[float, float]
    exact_rate: float | None
    exact_bounds: tuple[float, float] | None
    asymptotic_rate: float | None
    multipliers: NDArray[np.float64]
    limit: float | None
    limit_variance: float | None
    no_pvalue_rate: float
    test: str
    method: str
    truth: str
    null: str
    motif: str
    h0: float
    alpha: float
    n_samples: int
    replicates: int
    seed: int | None
    notes: tuple[str, ...]

    def _title(self) -> str:
        return f"Rejections by {self.test} at alpha = {self.alpha:g}"

    def _rows(self) -> list[tuple[str, object]]:
        finite = self.multipliers[np.isfinite(self.multipliers)]
        seen = f"mean {finite.mean():.4g}, sd {finite.std():.4g}; " if len(finite) else ""
        limit = None if self.limit is None else f"{self.limit:.4g}"
        if self.limit_variance is not None:
            limit = f"mean {limit}, sd {math.sqrt(self.limit_variance / self.n_samples):.4g}"
        return [
            ("truth", self.truth),
            ("null", self.null),
            ("samples", f"{self.replicates:,} of {self.n_samples:,} {self.motif} counts"),
            (
                "simulated rate",
                f"{self.rejection_rate:.4g}, 95% interval {self.interval[0]:.4g} to {self.interval[1]:.4g}",
            ),
            ("exact rate", None if self.exact_rate is None else f"{self.exact_rate:.4g}"),
            ("asymptotic rate", None if self.asymptotic_rate is None else f"{self.asymptotic_rate:.4g}"),
            ("no p-value", f"{self.no_pvalue_rate:.2%} of replicates" if self.no_pvalue_rate else None),
            ("raw multipliers", f"{seen}{1 - len(finite) / self.replicates:.2%} infinite"),
            ("their limit", limit),
            ("method", self.method),
            ("seed", self.seed),
            *(("note", note) for note in self.notes),
        ]


def study(
    truth: Source,
    null: Source | Number,
    motif: MotifLike,
    n_samples: int,
    replicates: int,
    alpha: Number = 0.05,
    rng: Seed = None,
    n_jobs: int = 1,
    **test_options: Any,
) -> Study:
    """Simulate how often a test of `null` rejects on samples from `truth`: its size if they agree, else its power.

    Called again with the same seed, an interrupted study resumes from its finished parts.

    Parameters
    ----------
    truth : model or law
    null : model, law or number
        As in `gof_test`. In a two-sample study, the source of the second sample.
    motif : motif
    n_samples, replicates : int
        The graphs in a sample, and the number of samples.
    alpha : number
    rng : int or numpy.random.Generator, optional
    n_jobs : int
        joblib's number of workers; -1 takes all. The numbers do not depend on it, nor on joblib's backend.
    **test_options
        ``test`` is "gof" (the default), "two-sample", a printed test from "3.1" to "3.5", or your own function from
        an array of counts to a p-value. The rest go to that test, ``motifs`` too. A printed test's h0
        defaults to the null's mean.

    Returns
    -------
    Study

    Examples
    --------
    >>> from ergmlab.measures.discrete import Poisson
    >>> size = study(Poisson("4/3"), Poisson("4/3"), "triangle", 5, 20_000, rng=0, test="3.2")
    >>> round(size.exact_rate, 4), size.interval[0] < size.exact_rate < size.interval[1]
    (0.1175, True)
    """
    n_samples, replicates = (
        to_integer(n_samples, "n_samples", minimum=1),
        to_integer(replicates, "replicates", minimum=1),
    )
    if to_integer(n_jobs, "n_jobs") == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for all cores; got 0")
    require_memory(128 * replicates + 64 * n_samples, f"a study of {replicates:,} replicates", "ask for fewer")
    generator, seed = seeded(rng)
    plan = make_plan(truth, null, as_motif(motif), n_samples, float(to_level(alpha)), test_options)
    sources = [as_null(source, plan.motif) for source in (plan.truth, plan.null) if source is not None]
    rows, calibration = _simulate(plan, sources, replicates, generator, seed, int(n_jobs))

    if plan.kind == "shared":
        rate, interval = _shared_rate(plan, rows, calibration)
    else:
        rate = float(np.mean(rows[:, REJECTED] == 1))
        interval = _binomial_interval(rate, replicates)
    true_law, null_law = sources[0], None if plan.null is None else sources[1]
    exact, limit = theory.exact_rate(plan, true_law, null_law), theory.multiplier_law(plan, true_law)
    return Study(
        rejection_rate=rate,
        interval=interval,
        exact_rate=exact.value if exact else None,
        exact_bounds=exact.bounds if exact else None,
        asymptotic_rate=theory.asymptotic_rate(plan, true_law, null_law, limit),
        multipliers=rows[:, MULTIPLIER].copy(),
        limit=limit.value if limit else None,
        limit_variance=limit.variance if limit else None,
        no_pvalue_rate=float(np.isnan(rows[:, REJECTED]).mean()) if plan.kind == "each" else 0.0,
        test=_test_name(plan),
        method={
            "printed": "the printed rule on each replicate",
            "exact": "exact p-values",
            "shared": f"Monte Carlo p-values from {len(calibration):,} null samples that the replicates share",
            "each": "the test run afresh on each replicate"
            + (f", with n_resamples={effort}" if (effort := plan.options.get("n_resamples")) else ""),
        }[plan.kind],
        truth=true_law.name,
        null=null_law.name if null_law else f"a mean of {show(plan.means) or null}",
        motif=" and ".join(shape.name for shape in plan.motifs or [plan.motif]),
        h0=float(plan.h0),
        alpha=plan.alpha,
        n_samples=n_samples,
        replicates=replicates,
        seed=seed,
        notes=(
            *dict.fromkeys(note for source in sources for note in source.notes),
            *(f"The multipliers and h0 are those of the {first} count alone." for first in plan.motifs[:1]),
        ),
    )


def _simulate(
    plan: Plan, sources: list[Null], replicates: int, rng: np.random.Generator, seed: int | None, n_jobs: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the replicates' rows, and those of the shared calibration if there is one."""
    work = plan.n_samples * max(source.work for source in sources)
    most = _CALLS_IN_A_PART if plan.kind == "each" else BATCH_VALUES // plan.n_samples
    per_part = max(1, min(most, int(_PART_WORK / work)))

    def split(job: Work, total: int) -> list[tuple[Work, int]]:
        return [(job, size) for size in shares(total, per_part)]

    parts, shared = split(plan.replicates, replicates), 0
    if plan.kind == "shared":
        given = plan.options.get("n_resamples")
        shared = resample_count(given, work) if given is not None else max(resample_count(None, work), replicates - 1)
        parts += split(plan.calibration, shared)
    entropy = draw_entropy(rng)
    # A user's function may have changed since the last run, so its results are never reused.
    checkpoints = None if callable(plan.test) else Checkpoints((plan, replicates, shared, per_part, entropy))
    compiled = plan.kind in ("printed", "shared")
    try:
        rows = np.concatenate(run_parts(parts, entropy, n_jobs, "threads" if compiled else "processes", checkpoints))
    except KeyboardInterrupt as interruption:
        if checkpoints and seed is not None:
            checkpoints.flush()
            interruption.add_note(f"To resume, repeat the study with rng={seed} (--seed {seed}).")
        raise
    if checkpoints:
        checkpoints.discard()
    return rows[:replicates], rows[replicates:]


def _shared_rate(
    plan: Plan, rows: NDArray[np.float64], calibration: NDArray[np.float64]
) -> tuple[float, tuple[float, float]]:
    """Return the rate, and an interval that adds in squares how far the calibration's own error could move it."""
    from scipy.stats import binom

    as_extreme = np.full(len(rows), len(calibration))
    for side in plan.sides:
        ranks = plan.ranks(np.concatenate([rows, calibration]), side)
        as_extreme = np.minimum(
            as_extreme, len(calibration) - np.sort(ranks[len(rows) :]).searchsorted(ranks[: len(rows)])
        )
    level = plan.alpha / len(plan.sides)
    rate = float(np.mean((as_extreme + 1) / (len(calibration) + 1) <= level))
    # The true threshold has a binomial number of null samples beyond it.
    fewest, most = binom.interval(0.95, len(calibration), level)
    strict, lax = min(rate, np.mean(as_extreme < fewest)), max(rate, np.mean(as_extreme <= most))
    low, high = _binomial_interval(rate, len(rows))
    return rate, (
        max(0.0, rate - math.hypot(rate - low, rate - strict)),
        min(1.0, rate + math.hypot(high - rate, lax - rate)),
    )


def _binomial_interval(rate: float, trials: int) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(round(rate * trials), trials).proportion_ci()
    return float(low), float(high)


def _test_name(plan: Plan) -> str:
    if callable(plan.test):
        return getattr(plan.test, "__name__", "a function")
    if plan.kind == "printed":
        return f"Test {plan.test} as printed"
    name = "two_sample_test" if plan.compares_two else "gof_test"
    return f"{name} ({plan.statistic}, {plan.options.get('alternative', 'two-sided')})"
