"""The power of a test: exact between two laws of a count, or estimated from a pilot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ergmlab._base.arguments import Number, Seed, to_integer, to_level
from ergmlab._base.result import Result
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.tails.power import Power
from ergmlab.exact.tails.power import power as exact_power
from ergmlab.measures.base import Measure

if TYPE_CHECKING:
    from ergmlab.inference.testing.gof import NullLike
    from ergmlab.inference.testing.observations import DataLike, Tested


@dataclass(frozen=True, kw_only=True, repr=False)
class PilotPower(Result):
    """The result of `power` from a pilot.

    Attributes
    ----------
    value : float
        The power if the truth is just like the pilot.
    interval : pair of float
        The error of its computation alone: bounds if it is exact, and a 95% interval if it is simulated.
    pilot_range : pair of float
        The powers at the two ends of a 95% interval for the pilot's effect, in normal theory.
    n_samples : int
    unit : str
        What `n_samples` counts: graphs, graphs or subjects in each group, or subjects.
    method : {"exact", "monte-carlo"}
    reason : str
    seed : int or None
    notes : tuple of str

    Examples
    --------
    >>> found = el.power([3, 1, 2, 4, 0, 2, 3, 3], el.Poisson("4/3"), 10)
    >>> low, high = found.pilot_range
    >>> found.method, low < 0.1, high > 0.95
    ('exact', True, True)
    """

    value: float
    interval: tuple[float, float]
    pilot_range: tuple[float, float]
    n_samples: int
    unit: str
    method: str
    reason: str
    seed: int | None
    notes: tuple[str, ...]

    def __float__(self) -> float:
        return self.value

    def _title(self) -> str:
        return f"Power with {self.n_samples:,} {self.unit}, from a pilot"

    def _rows(self) -> list[tuple[str, object]]:
        low, high = self.pilot_range
        return [
            ("if the pilot is the truth", f"{self.value:.3g} ({self.interval[0]:.3g} to {self.interval[1]:.3g})"),
            ("the pilot allows", f"{low:.2g} to {high:.2g}, from a 95% interval for its effect in normal theory"),
            ("method", f"{self.method}: {self.reason}"),
            ("seed", self.seed),
            *(("note", note) for note in self.notes),
        ]


def power(
    truth: Measure | DataLike,
    null: NullLike | DataLike | None = None,
    n_samples: Number | None = None,
    alpha: Number = 0.05,
    h0: Number | None = None,
    alternative: str | None = None,
    statistic: str | None = None,
    *,
    motif: Tested | None = None,
    replicates: int = 2000,
    rng: Seed = None,
    **design: object,
) -> Power | PilotPower:
    """Return the chance that a test rejects `null`, if the counts follow a law or are like those of a pilot.

    Parameters
    ----------
    truth : discrete law, or a pilot's graphs or counts
        A law is a Poisson, Discrete, Binomial, Bernoulli or Geometric.
    null : discrete law
        With a pilot: any null of `gof_test`, a second pilot sample, or nothing if ``groups=`` is given.
    n_samples : int
        The number of independent counts; for groups, that in each, or the number of subjects if they vary within.
    alpha : number
        The level of the test.
    h0 : number, optional
        For two laws, the multiplier's target; the mean of `null` by default.
    alternative : {"greater", "less", "two-sided"}, optional
        By default "greater" for one sample, and "two-sided" for groups.
    statistic : {"mean", "multiplier"}, optional
        The mean, as in `gof_test`; but the multiplier if `h0` is given, since the mean has no use for that.
    motif : motif, default "triangle"
        What is counted in a pilot's graphs.
    replicates, rng
        The number of samples that are simulated from a pilot, and their seed.
    **design
        For a pilot: ``weighted``, and ``groups``, ``strata``, ``subjects``, ``adjust``, ``relative_to`` and ``sizes``
        as in `compare`. The power is that of the test of all the groups.

    Returns
    -------
    Power
        For two laws. The bounds are for the test that rejects strictly beyond ``critical.value``.
    PilotPower
        For a pilot.

    Raises
    ------
    InputError
        If a law is not discrete or holds symbols, or if a pilot shows no spread.
    LimitError
        Past the limits of `critical_value`, or for more than 2^14 graphs from a pilot.

    See Also
    --------
    critical_value, sample_size
    study : Simulate the power, under any model or law.

    Examples
    --------
    >>> truth, null = el.Poisson("9/4"), el.Poisson("4/3")
    >>> round(el.power(truth, null, 10).value, 6)
    0.65256
    >>> round(el.power(truth, null, 10, statistic="multiplier").value, 6)
    0.532507
    >>> found = el.power([9, 14, 7, 15, 11, 8], [7, 6, 12, 8, 5, 10], 20, rng=1)
    >>> round(found.value, 1), found.pilot_range[0]
    (0.8, 0.05)
    """
    if n_samples is None:
        raise InputError("power needs n_samples, the number of graphs that are planned")
    if isinstance(truth, Measure):
        if design or motif is not None:
            raise InputError(f"{', '.join(design) or 'motif'} goes with a pilot's graphs or counts, and not with a law")
        laws: Any = truth, null
        return exact_power(laws[0], laws[1], n_samples, alpha, h0, alternative or "greater", statistic)

    # Two laws need none of the tests' code, which takes a while to load.
    from ergmlab.inference.studies.pilots.arguments import make_pilot
    from ergmlab.inference.studies.rates import MAX_SIMULATED, Simulation, to_replicates
    from ergmlab.inference.testing.calibration import seeded
    from ergmlab.inference.testing.marginals import Source

    if isinstance(truth, Source):
        raise InputError("truth must be a discrete law or a pilot; for a model use study, or take its count_law")
    if h0 is not None:
        raise InputError("h0 goes with two laws; with a pilot, give the mean as the null")
    size = to_integer(n_samples, "n_samples", minimum=1)
    if size > MAX_SIMULATED:
        raise LimitError(f"n_samples is past the limit of {MAX_SIMULATED:,} for a plan from a pilot")
    generator, seed = seeded(rng)
    simulation = Simulation(to_replicates(replicates), generator)
    options = design | {"alternative": alternative, "statistic": statistic}
    pilot = make_pilot(truth, null, motif, float(to_level(alpha)), options, generator, "greater")
    low, high = pilot.evidence.power_range(size)
    found = pilot.power_at(size, simulation)
    is_too_small = found.exact and found.high == 0
    notes = []
    if is_too_small:
        notes.append("A sample of this size is too small for the test ever to reject.")
    if pilot.evidence.noncentralities[0] == 0:
        notes.append("The pilot does not rule out that there is no effect.")
    return PilotPower(
        value=found.power,
        interval=(found.low, found.high),
        pilot_range=(0.0, 0.0) if is_too_small else (min(low, found.low), max(high, found.high)),
        n_samples=size,
        unit=pilot.unit,
        method="exact" if found.exact else "monte-carlo",
        reason="the law of the pilot's values" if found.exact else f"{replicates:,} samples drawn like the pilot",
        seed=None if found.exact else seed,
        notes=tuple(notes),
    )
