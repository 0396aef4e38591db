"""How many graphs a test needs to reach a given power.

The search doubles the sample until the power reaches the target, and then bisects. Each power is exact where the laws
of the count are known, and otherwise comes from a `study`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ergmlab._base import progress
from ergmlab._base.arguments import Number, Seed, to_level
from ergmlab._base.result import Result
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import MotifLike
from ergmlab.inference.studies.plan import PrintedRule
from ergmlab.inference.studies.planning import make_plan
from ergmlab.inference.studies.study import study
from ergmlab.inference.studies.theory import exact_rate
from ergmlab.inference.testing.calibration import seeded
from ergmlab.inference.testing.gof import NullLike
from ergmlab.inference.testing.marginals import Source

# The search gives up at these numbers of graphs.
MAX_EXACT = 1 << 20
MAX_SIMULATED = 1 << 14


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

    Power rises in a sawtooth, as counts are discrete, so a nearby size can fall on either side of the target.

    Attributes
    ----------
    n_samples : int
    power, interval
        The power there, with rigorous bounds if it is exact and a 95% interval if it is simulated.
    plausible : pair
        The sizes from just above the largest that surely falls short, to the smallest that surely does not (None if
        none was tried).
    target : float
        The power that was asked for.
    curve : tuple of PowerAt
        Every size tried.
    method : str
    seed : int or None

    Examples
    --------
    >>> found = el.sample_size(el.Poisson(2), el.Poisson("4/3"), alternative="greater")
    >>> found.n_samples, round(found.power, 3)
    (25, 0.82)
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
    null: NullLike,
    motif: MotifLike | None = None,
    power: Number = 0.8,
    alpha: Number = 0.05,
    replicates: int = 2000,
    rng: Seed = None,
    n_jobs: int = 1,
    **test_options: object,
) -> SampleSize:
    """Find how many graphs from `truth` make a test reject `null` with probability `power`.

    Parameters
    ----------
    truth, null : model or law
        As in `study`.
    motif : motif, default "triangle"
    power : number
        The chance of rejecting that the sample must reach.
    alpha : number
        The level of the test.
    replicates : int
        The number of samples simulated at each size, unless both laws of the count are known.
    rng, n_jobs, **test_options
        As in `study`. The test is by the mean, unless ``statistic="multiplier"``.

    Returns
    -------
    SampleSize

    Raises
    ------
    InputError
        If the truth has the null's mean counts.
    LimitError
        If the power falls short at 2^20 graphs, or at 2^14 where it is simulated.

    See Also
    --------
    study, power, plot_power

    Examples
    --------
    >>> el.sample_size(el.Poisson(2), el.Poisson("4/3"), alternative="greater").n_samples
    25
    """
    target = float(to_level(power, "power"))
    generator, seed = seeded(rng)
    plan_for = partial(make_plan, truth, null, motif, alpha=float(to_level(alpha)), options=test_options)
    smallest = plan_for(1)
    if truth == null or tuple(smallest.truth.h0) == smallest.h0:
        raise InputError("the truth has the null's mean count, so the power does not grow with the sample")
    curve: dict[int, PowerAt] = {}

    def reaches(n: int) -> bool:
        if exact := exact_rate(plan_for(n)):
            curve[n] = PowerAt(n, exact.value, *exact.bounds, exact=True)
        else:
            found = study(truth, null, motif, n, replicates, alpha, generator, n_jobs, **test_options)
            curve[n] = PowerAt(n, found.rejection_rate, *found.interval, exact=False)
        advance(1)
        return curve[n].power >= target

    with progress.task("Sample sizes tried") as advance:
        needs_variance = isinstance(smallest, PrintedRule) and smallest.number == "3.1"
        enough = 2 if needs_variance else 1
        short = enough - 1
        while not reaches(enough):
            if enough >= (MAX_EXACT if curve[enough].exact else MAX_SIMULATED):
                raise LimitError(
                    f"the power is only {curve[enough].power:.3g} at the search's limit of {enough:,} graphs; "
                    "check that the test looks in the truth's direction"
                )
            short = enough
            enough *= 2
        while enough - short > 1:
            middle = (short + enough) // 2
            if reaches(middle):
                enough = middle
            else:
                short = middle

    found = curve[enough]
    is_exact = found.exact and (short not in curve or curve[short].exact)
    simulated = f"{replicates:,} simulated samples at each size, with 95% intervals"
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
        method="exact powers, with bounds" if is_exact else simulated,
        seed=None if all(point.exact for point in curve.values()) else seed,
    )
