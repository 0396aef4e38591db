"""Which of the motifs of one size does a sample hold more or fewer of than a null expects?

Each motif's total over the graphs is set beside its totals in samples from the null. For the p-values, the data and the
replicates are standardised together, which treats them all alike. A motif's family-wise p-value is the share of all
those samples in which some motif lies at least as far out as it does in the data (Westfall and Young's max-T).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ergmlab._base.arguments import Seed, to_integer
from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab._base.resources import require_memory
from ergmlab._base.result import Result
from ergmlab._base.typesetting import show
from ergmlab.errors import InputError
from ergmlab.graphs.counting.induced import connected_motifs, induced_expansion
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphsLike, as_sample
from ergmlab.inference.testing.calibration import LEVEL, seeded
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.gof import as_null
from ergmlab.inference.testing.nulls import BoundNull, Null
from ergmlab.inference.testing.observations import chosen_terms, observe
from ergmlab.inference.testing.rankings import standard_deviation
from ergmlab.inference.testing.resampling import (
    in_batches,
    monte_carlo_pvalues,
    replicates_in_a_batch,
    resample_count,
)
from ergmlab.models.ergm import Model
from ergmlab.sampling.diagnostics import SHORTEST_CHECKED_CHAIN, effective_sample_size

PROFILE_SIZES = (3, 4, 5)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MotifProfile(Result):
    """The result of `motif_profile`. Each array has an entry for each motif, and counts are totals over the graphs.

    Attributes
    ----------
    motifs : tuple of str
        Names that `count` takes, with the motifs of fewer edges first.
    observed, expected, std : ndarray
        The total in the data, and its mean and standard deviation under the null.
    expected_stderr : ndarray
        The Monte Carlo error of `expected`, which is 0 where that is exact.
    z_scores : ndarray
        (observed - expected) / std. If no replicate differed from the data it is 0; if they differed from the data but
        not from each other it is infinite.
    pvalues : ndarray
        Two-sided and family-wise: under the null, the chance that any is at most 0.05 is at most 5%.
    unadjusted_pvalues : ndarray
        The same for each motif alone.
    pvalue : float
        The least of `pvalues`, which tests the null by all the motifs at once.
    null : str
    induced, weighted : bool
    n_samples, n_resamples : int
        The numbers of graphs and of replicates.
    seed : int or None
    method, reason : str
        "monte-carlo", and a sentence on how the replicates were drawn.
    notes : tuple of str

    See Also
    --------
    plot_profile : Draw the z-scores.

    Examples
    --------
    >>> import networkx as nx
    >>> profile = el.motif_profile(nx.karate_club_graph(), el.SameEdges(), size=3, rng=1)
    >>> profile.motifs, profile.observed.tolist(), profile.expected.round(2).tolist()
    (('star2', 'triangle'), [528, 45], [343.2, 15.55])
    """

    motifs: tuple[str, ...]
    observed: ExactValues
    expected: Floats
    expected_stderr: Floats
    std: Floats
    z_scores: Floats
    pvalues: Floats
    unadjusted_pvalues: Floats
    pvalue: float
    null: str
    induced: bool
    weighted: bool
    n_samples: int
    n_resamples: int
    seed: int | None
    method: str
    reason: str
    notes: tuple[str, ...]

    @property
    def quantity(self) -> str:
        """What was measured: "copies", "induced copies" or "weighted densities"."""
        return "weighted densities" if self.weighted else "induced copies" if self.induced else "copies"

    def _title(self) -> str:
        graphs = "1 graph" if self.n_samples == 1 else f"{self.n_samples:,} graphs together"
        return f"Motif profile against {self.null}: {self.quantity} in {graphs}"

    def _rows(self) -> list[tuple[str, object]]:
        expected = (
            f"{mean:.6g} ± {error:.2g}" if error else f"{mean:.10g}"
            for mean, error in zip(self.expected, self.expected_stderr, strict=True)
        )
        columns = [
            [f"{total:.6g}" if self.weighted else show(total) for total in self.observed.tolist()],
            list(expected),
            [f"{z:+.2f}" for z in self.z_scores],
            [f"{pvalue:.4f}" if pvalue >= 1e-4 else f"{pvalue:.0e}" for pvalue in self.pvalues],
        ]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["observed {}  expected {}  z {}  p {}".format(*cells) for cells in zip(*padded, strict=True)]
        seed = "" if self.seed is None else f", seed {self.seed}"
        return [
            *zip(self.motifs, lines, strict=True),
            ("p-values", f"two-sided and family-wise, from {self.n_resamples:,} resamples{seed}"),
            ("method", f"{self.method}: {self.reason}"),
            *(("note", note) for note in self.notes),
        ]


def motif_profile(
    graphs: GraphsLike,
    null: Null | Model,
    size: int = 4,
    induced: bool = False,
    rng: Seed = None,
    *,
    n_resamples: int | None = None,
    weighted: bool = False,
) -> MotifProfile:
    """Compare the count of every connected motif of one size with its count under a null.

    Parameters
    ----------
    graphs : GraphSample, graph, matrix, or a list of these
        The counts of several graphs are added up.
    null : conditional null or model
        Such as `SameEdges` or `SameDegrees`.
    size : {3, 4, 5}
        The motifs' number of vertices. There are 2, 6 and 21 connected motifs of these sizes.
    induced : bool, default False
        Count induced copies, as network motif finders do, in place of all copies.
    rng : int or numpy.random.Generator, optional
        A seed, or a generator to advance. Without one, the result reports the seed that it took.
    n_resamples : int, optional
        The number of Monte Carlo replicates; by default 9,999, or 999 or 199 where each is costly.
    weighted : bool, default False
        Measure each motif by its `density`, which multiplies the weights on its edges.

    Returns
    -------
    MotifProfile

    Raises
    ------
    InputError
        If the null does not say how to draw graphs, or does not suit these.
    LimitError
        If the replicates would take more than a day.

    See Also
    --------
    plot_profile : Draw the result.
    gof_test : Test motifs that were chosen in advance.

    References
    ----------
    - Westfall and Young, "Resampling-based multiple testing".

    Examples
    --------
    >>> import networkx as nx
    >>> profile = el.motif_profile(nx.les_miserables_graph(), el.SameDegrees(), induced=True, rng=1, n_resamples=999)
    >>> [motif for motif, z, p in zip(profile.motifs, profile.z_scores, profile.pvalues) if z > 0 and p <= 0.05]
    ['K4']
    """
    if to_integer(size, "size") not in PROFILE_SIZES:
        raise InputError(f"size must be 3, 4 or 5 vertices, got {size}; test larger motifs with gof_test")
    motifs = connected_motifs(to_integer(size, "size"))
    if induced and weighted:
        raise InputError("a weighted density has no induced form; leave out one of the two")
    if not isinstance(null, Null | Model):
        raise InputError(
            f"a profile needs a null that draws graphs, such as SameDegrees() or a model; got {null!r:.60}"
        )
    sample = as_sample(graphs)
    if not len(sample):
        raise InputError("graphs holds no graphs")
    generator, seed = seeded(rng)

    terms = chosen_terms(None, motifs, weighted=weighted)
    hypothesis = as_null(null, terms)
    assert isinstance(hypothesis, Null)
    bound = hypothesis.given(sample, terms).for_one_test(generator)
    n_resamples = resample_count(n_resamples, bound.work)
    data = bound.checked(observe([sample], terms, "ignore")[0])
    conversion = _induced_from_copies(motifs) if induced else np.eye(len(motifs), dtype=np.int64)
    observed = conversion @ data.table.astype(object).sum(axis=0)
    excesses = _excesses(bound, data.table, conversion, n_resamples, generator)

    std = standard_deviation(excesses)
    exact_totals = _exact_totals(bound.exact_h0, len(sample), conversion)
    is_exact = np.array([total is not None for total in exact_totals])
    simulated_totals = [
        Fraction(own) + Fraction(excess) for own, excess in zip(observed, excesses.mean(0), strict=True)
    ]
    expected = np.where(is_exact, np.array(exact_totals, object), np.array(simulated_totals))
    effects = (observed - expected).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        z_scores = np.where(excesses.any(axis=0), effects / std, 0.0)
    pvalues, unadjusted = _pvalues(excesses)
    return MotifProfile(
        motifs=tuple(motif.name for motif in motifs),
        observed=np.array(observed.tolist(), object if observed.max() >= 2**63 else None),
        expected=expected.astype(float),
        expected_stderr=np.where(is_exact, 0.0, std / np.sqrt(_effective_size(excesses, bound))),
        std=std,
        z_scores=z_scores,
        pvalues=pvalues,
        unadjusted_pvalues=unadjusted,
        pvalue=float(pvalues.min()),
        null=str(hypothesis),
        induced=bool(induced),
        weighted=bool(weighted),
        n_samples=len(sample),
        n_resamples=n_resamples,
        seed=seed,
        method="monte-carlo",
        reason=bound.basis,
        notes=(*data.notes, *bound.sampling_notes, *_notes_on_replicates(motifs, excesses)),
    )


def _induced_from_copies(motifs: Sequence[Motif]) -> Integers:
    """Return the matrix that turns copies into induced copies. A connected motif has only connected supergraphs."""
    return np.array([[induced_expansion(motif).get(larger, 0) for larger in motifs] for motif in motifs])


def _excesses(
    null: BoundNull, table: ExactValues, conversion: Integers, n_resamples: int, rng: np.random.Generator
) -> Floats:
    """Return each replicate's totals less the data's, [replicates, motifs]. Equal counts give exactly 0."""
    require_memory(40 * n_resamples * len(conversion), "keeping the replicates", "use fewer resamples")
    batch_size = replicates_in_a_batch(table.size, null.work, n_resamples)
    batches = in_batches(null.replicates(n_resamples, rng), n_resamples, batch_size)
    return np.concatenate([((tables - table) @ conversion.T).astype(float).sum(axis=1) for tables in batches])


def _exact_totals(h0: Sequence[Fraction | None], n_graphs: int, conversion: Integers) -> list[Fraction | None]:
    """Return the expected total of each motif, or None if it rests on a mean that is not known exactly."""
    totals: list[Fraction | None] = []
    for row in conversion.tolist():
        parts = [None if mean is None else times * mean for times, mean in zip(row, h0, strict=True) if times]
        totals.append(None if None in parts else n_graphs * sum(filter(None, parts), Fraction(0)))
    return totals


def _effective_size(excesses: Floats, null: BoundNull) -> Floats | int:
    if null.is_chain and len(excesses) >= SHORTEST_CHECKED_CHAIN:
        return effective_sample_size(excesses[None])
    return len(excesses)


def _pvalues(excesses: Floats) -> tuple[Floats, Floats]:
    """Return the family-wise p-values, and those of each motif alone."""
    pooled = np.vstack([np.zeros(excesses.shape[1]), excesses])
    spreads = standard_deviation(pooled)
    distances = abs(pooled - pooled.mean(axis=0)) / np.where(spreads > 0, spreads, math.inf)

    def against(replicates: Floats, own: Floats) -> Floats:
        tails = tail_counts(Scores(replicates), Scores(own, scale=1.0))
        return monte_carlo_pvalues(tails, len(replicates), "greater")

    alone = [against(column[1:], column[:1]) for column in distances.T]
    return against(distances[1:].max(axis=1), distances[0]), np.concatenate(alone)


def _notes_on_replicates(motifs: Sequence[Motif], excesses: Floats) -> list[str]:
    notes = []
    if unmoved := [motif.name for motif, column in zip(motifs, excesses.T, strict=True) if not column.any()]:
        notes.append(f"Every replicate had the same total as the data for {'; '.join(unmoved)}.")
    if LEVEL * (len(excesses) + 1) < 1:
        notes.append(f"With so few resamples, no p-value can be as low as {LEVEL}.")
    return notes
