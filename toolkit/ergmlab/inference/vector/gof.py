"""Does a sample of graphs hold as many copies of each of several motifs as a null expects?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ergmlab._base.arguments import Number, Seed, to_choice
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.maxent.vector_multiplier import Tilt, as_target
from ergmlab.inference.testing.calibration import Statistic, seeded
from ergmlab.inference.testing.intervals import mean_margins
from ergmlab.inference.testing.nulls import require_model_size
from ergmlab.inference.testing.observations import Sizes
from ergmlab.inference.testing.outcome import CONFIDENCE
from ergmlab.inference.vector.mean_only import calibrate_by_means
from ergmlab.inference.vector.null import VectorNull
from ergmlab.inference.vector.observations import as_points, as_vector_data, checked_motifs, data_notes, observe_each
from ergmlab.inference.vector.outcome import VectorOutcome, chi_square
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import Model


def vector_gof_test(
    data: Any,
    null: Model | Measure | Sequence[Number],
    motifs: Iterable[MotifLike],
    alternative: str = "two-sided",
    statistic: Statistic = "multiplier",
    method: str = "auto",
    rng: Seed = None,
    *,
    n_resamples: int | None = None,
    sizes: Sizes = "equal",
) -> VectorOutcome:
    """Do the work of `gof_test` with ``motifs=``.

    The null is a model, with `method` "monte-carlo" or "chi-square"; or the vector h0 of mean counts, with `method`
    "bootstrap", "bound" or "chi-square".

    Examples
    --------
    >>> counts = [[3, 0], [5, 1], [6, 2], [4, 1], [7, 4], [5, 0], [8, 5], [6, 1]]
    >>> result = vector_gof_test(counts, [5, 1.5], ["edge", "triangle"], method="chi-square")
    >>> round(result.statistic, 6), round(result.pvalue, 6)
    (1.536663, 0.463786)
    """
    shapes = checked_motifs(motifs, alternative, statistic)
    if isinstance(null, Measure):
        raise InputError(f"{null} is the law of one count; with motifs=, give a model or a mean count for each motif")
    methods = ("monte-carlo",) if isinstance(null, Model) else ("bootstrap", "bound")
    method = to_choice(method, "with motifs= and this null, method", ("auto", *methods, "chi-square"))
    generator, seed = seeded(rng)
    names, sample = tuple(map(str, shapes)), as_vector_data(data, "data", shapes)
    model = None
    if isinstance(null, Model):
        require_model_size(sample if isinstance(sample, GraphSample) else None, null, sizes)
        model = VectorNull(null, shapes, len(sample))
    (columns,) = observe_each([sample], shapes, sizes)
    if model:
        model.require_possible(columns)
    h0: Sequence[Fraction] = model.means if model else as_target(null, len(shapes))

    tilt = Tilt(as_points(columns), h0)
    value = tilt.quadratic_form() if statistic == "multiplier" else tilt.hotelling()
    notes = list(model.notes if model else ())
    if method == "chi-square":
        calibration = chi_square(value, tilt.df)
    elif model:
        ranking = model.ranking(statistic)
        calibration = model.calibrate(tilt.points, ranking, n_resamples, generator)
        notes += ranking.notes
    else:
        calibration = calibrate_by_means(columns, tilt, names, statistic, method, n_resamples, generator)

    exists = tilt.location.place == "interior"
    if not exists and statistic == "multiplier":
        notes.insert(0, f"No multiplier exists, as {tilt.obstacle('h0', names)}.")
    effects = [float(column.tally.mean - mean) for column, mean in zip(columns, h0, strict=True)]
    pilot_margins = model.margins if model else np.zeros(len(shapes))
    intervals = [
        (effect - math.hypot(below, extra), effect + math.hypot(above, extra))
        for effect, column, extra in zip(effects, columns, pilot_margins, strict=True)
        for below, above in [mean_margins(column, CONFIDENCE)]
    ]
    return VectorOutcome(
        **vars(calibration),
        statistic=value,
        seed=seed if calibration.n_resamples else None,
        statistic_name=statistic,
        quantity="share" if sizes == "normalize" else "count",
        motifs=names,
        effect_size=tuple(effects),
        confidence_interval=tuple(intervals),
        notes=(*notes, *data_notes(columns, tilt.location.relations, names)),
        df=tilt.df,
        n_samples=len(sample),
        multiplier=tilt.root() if exists else None,
        weights=tilt.weights(),
        null=str(null) if model else "the given means",
        h0=tuple(map(float, h0)),
    )
