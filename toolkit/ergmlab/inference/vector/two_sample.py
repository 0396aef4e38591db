"""Do two samples of graphs agree in several motifs at once?"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Seed, to_choice
from ergmlab._base.arrays import Floats
from ergmlab.graphs.motifs import MotifLike
from ergmlab.inference.maxent.vector_batch import PILOT_SEED, Ranking, batch_roots, hotelling, pilot_samples
from ergmlab.inference.maxent.vector_multiplier import Tilt
from ergmlab.inference.testing.calibration import Statistic, seeded
from ergmlab.inference.testing.intervals import difference_margins
from ergmlab.inference.testing.observations import Sizes
from ergmlab.inference.testing.outcome import CONFIDENCE
from ergmlab.inference.testing.permutation import Splits
from ergmlab.inference.vector.observations import as_points, as_vector_data, checked_motifs, data_notes, observe_each
from ergmlab.inference.vector.outcome import VectorOutcome, chi_square


def vector_two_sample_test(
    a: Any,
    b: Any,
    motifs: Iterable[MotifLike],
    alternative: str,
    statistic: Statistic,
    method: str,
    rng: Seed,
    n_resamples: int | None,
    sizes: Sizes,
) -> VectorOutcome:
    """Do the work of `two_sample_test` with ``motifs=``.

    Q = (n_a n_b / n) d' S d, where d is the difference of the two multipliers at the pooled mean, and S is the
    covariance of all n graphs.
    """
    shapes = checked_motifs(motifs, alternative, statistic)
    method = to_choice(method, "method", ("auto", "exact", "monte-carlo", "chi-square"))
    generator, seed = seeded(rng)
    names = tuple(map(str, shapes))
    first, second = observe_each([as_vector_data(a, "a", shapes), as_vector_data(b, "b", shapes)], shapes, sizes)
    pairs, n_a, n_b = list(zip(first, second, strict=True)), len(first[0]), len(second[0])
    centre = [(n_a * x.tally.mean + n_b * y.tally.mean) / (n_a + n_b) for x, y in pairs]
    tilts = Tilt(as_points(first), centre), Tilt(as_points(second), centre)
    pooled = Tilt(np.vstack([tilt.points for tilt in tilts]), centre)

    # Sorted rows make the pilot, and so the ranking, a function of the pooled sample alone.
    distinct, positions, copies = np.unique(pooled.unit_offsets(), axis=0, return_inverse=True, return_counts=True)
    ranking = _ranking(distinct, n_a, n_b, statistic)
    value = float(ranking.statistics(positions[None])[0])
    if method == "chi-square":
        calibration = chi_square(value, len(pooled.columns))
    else:
        pilot = np.tile(np.sort(positions), (pilot_samples(n_a + n_b), 1))
        ranking = ranking.after_pilot(np.random.default_rng(PILOT_SEED).permuted(pilot, axis=1))
        tails = ranking.tails(positions)
        splits = Splits(copies, n_a, lambda taken: tails(_places(taken, copies)), 4 * len(shapes) * (n_a + n_b))
        calibration = splits.calibrate("greater", method, n_resamples, generator)

    effects = [float(x.tally.mean - y.tally.mean) for x, y in pairs]
    margins = [difference_margins(x, y, CONFIDENCE) for x, y in pairs]
    obstacles = [
        f"The {which} sample has no multiplier, as {tilt.obstacle('the pooled mean', names)}."
        for which, tilt in zip(("first", "second"), tilts, strict=True)
        if tilt.location.place != "interior" and statistic == "multiplier"
    ]
    return VectorOutcome(
        **vars(calibration),
        statistic=value,
        seed=seed if calibration.n_resamples else None,
        statistic_name=statistic,
        quantity="share" if sizes == "normalize" else "count",
        motifs=names,
        effect_size=tuple(effects),
        confidence_interval=tuple((x - below, x + above) for x, (below, above) in zip(effects, margins, strict=True)),
        notes=(*obstacles, *ranking.notes, *data_notes([*first, *second], pooled.location.relations, names)),
        df=len(pooled.columns),
        n_samples=(n_a, n_b),
        multiplier=tuple(tilt.root() if tilt.location.place == "interior" else None for tilt in tilts),
        weights=tuple(tilt.weights() for tilt in tilts),
    )


def _places(taken: NDArray[np.int64], copies: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return a row for each split: the places of the first sample's values, then of the second's."""
    places = np.tile(np.arange(len(copies)), 2 * len(taken))
    return np.repeat(places, np.hstack([taken, copies - taken]).ravel()).reshape(len(taken), -1)


def _ranking(unit_rows: Floats, n_a: int, n_b: int, statistic: Statistic) -> Ranking:
    """Rank splits, each given as places in `unit_rows`, which have mean 0 and unit second moments when pooled."""
    n = n_a + n_b

    def distances(splits: NDArray[Any]) -> Floats:
        return (unit_rows[splits[:, :n_a]].sum(axis=1) ** 2).sum(axis=1) * n / (n_a * n_b)

    def statistics(splits: NDArray[Any]) -> Floats:
        if statistic == "mean":
            explained = distances(splits) / n
            return hotelling(explained, 1 - explained, n - 2)
        difference = batch_roots(unit_rows[splits[:, :n_a]]) - batch_roots(unit_rows[splits[:, n_a:]])
        return np.nan_to_num((difference**2).sum(axis=1) * n_a * n_b / (n - 1), nan=np.inf)

    return Ranking(statistics, distances)
