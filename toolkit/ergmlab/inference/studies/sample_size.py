"""How many graphs a test needs to reach a given power."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ergmlab._base import progress
from ergmlab._base.arguments import Number, Seed, to_level
from ergmlab._base.result import Result
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.inference.studies.plan import make_plan
from ergmlab.inference.studies.study import study
from ergmlab.inference.studies.theory import exact_rate
from ergmlab.inference.testing.calibration import seeded
from ergmlab.inference.testing.nulls import Source, as_null

MAX_EXACT, MAX_SIMULATED = 1 << 20, 1 << 14


class PowerAt(NamedTuple):
    """The power at one sample size: with rigorous bounds if `exact`, else with a 95% interval."""

    n_samples: int
    power: float
    low: float
    high: float
    exact: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class SampleSize(Result):
    """A sample size whose power reaches the target, where one graph fewer does not.

    Power rises in a sawtooth, as counts are discrete, so a nearby size can fall on either side of the target. Where
    powers are simulated, `plausible` spans the sizes tried from the largest that surely falls short to the smallest
    that surely does not (None if none was tried). `curve` holds every size tried.
    """

    n_samples: int
    power: float
    interval: tuple[float, float]
    plausible: tuple[int, int | None]
    target: float
    curve: tuple[PowerAt, ...]
    method: str
    seed: int | None

    def _title(self) -> str:
        return f"Sample size for a power of {self.target:g}"

    def _rows(self) -> list[tuple[str, object]]:
        low, high = self.plausible
        return [
            ("graphs needed", self.n_samples),
            ("within the error", None if low == high else f"{low} to {high}" if high else f"{low} or more"),
            ("power there", f"{self.power:.4g} ({self.interval[0]:.4g} to {self.interval[1]:.4g})"),
            ("method", self.method),
            ("seed", self.seed),
        ]


def sample_size(
    truth: Source,
    null: Source | Number,
    motif: MotifLike = "triangle",
    power: Number = 0.8,
    alpha: Number = 0.05,
    replicates: int = 2000,
    rng: Seed = None,
    n_jobs: int = 1,
    **test_options: Any,
) -> SampleSize:
    """Find how many graphs from `truth` make a test reject `null` with probability `power`.

    Powers are exact where both laws of the count are known, and otherwise simulated from `replicates` samples at each
    size. The other arguments are those of `study`.

    Examples
    --------
    >>> from ergmlab.measures.discrete import Poisson
    >>> sample_size(Poisson(2), Poisson("4/3"), statistic="mean", alternative="greater").n_samples
    25
    """
    target, level, shape = float(to_level(power, "power")), float(to_level(alpha)), as_motif(motif)
    generator, seed = seeded(rng)
    first = make_plan(truth, null, shape, 1, level, test_options)
    true_law = as_null(truth, shape)
    null_law = None if first.null is None else as_null(first.null, shape)
    if truth == first.null or true_law.mean == first.h0:
        raise InputError("the truth has the null's mean count, so the power does not grow with the sample")
    curve: dict[int, PowerAt] = {}

    def reaches(n: int) -> bool:
        if exact := exact_rate(replace(first, n_samples=n), true_law, null_law):
            curve[n] = PowerAt(n, exact.value, *exact.bounds, exact=True)
        else:
            found = study(truth, null, shape, n, replicates, alpha, generator, n_jobs, **test_options)
            curve[n] = PowerAt(n, found.rejection_rate, *found.interval, exact=False)
        advance(1)
        return curve[n].power >= target

    with progress.task("Sample sizes tried") as advance:
        enough = 2 if first.test == "3.1" else 1
        short = enough - 1
        while not reaches(enough):
            if enough >= (MAX_EXACT if curve[enough].exact else MAX_SIMULATED):
                raise LimitError(
                    f"the power is only {curve[enough].power:.3g} at the search's limit of {enough:,} graphs; "
                    "check that the test looks in the truth's direction"
                )
            short, enough = enough, 2 * enough
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (short, middle) if reaches(middle) else (middle, enough)

    found, exact = curve[enough], curve[enough].exact and (short not in curve or curve[short].exact)
    return SampleSize(
        n_samples=enough,
        power=found.power,
        interval=(found.low, found.high),
        plausible=(
            1 + max((n for n, point in curve.items() if point.high < target), default=0),
            min((n for n, point in curve.items() if point.low >= target), default=None),
        ),
        target=target,
        curve=tuple(curve[n] for n in sorted(curve)),
        method="exact powers, with bounds"
        if exact
        else f"{replicates:,} simulated samples at each size, with 95% intervals",
        seed=None if all(point.exact for point in curve.values()) else seed,
    )
