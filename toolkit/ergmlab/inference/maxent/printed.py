"""The tests of "Maximum entropy based testing in network models", exactly as printed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from ergmlab._base.arguments import Number, to_choice, to_level
from ergmlab._base.result import Result
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.maxent.printed_rules import PRINTED, printed_rule
from ergmlab.inference.maxent.values import as_values
from ergmlab.inference.testing.observations import DataLike, as_data, observe
from ergmlab.terms.count import Count
from ergmlab.terms.vertices import to_vertex_count


@dataclass(frozen=True, kw_only=True, repr=False)
class PrintedTest(Result):
    """The statistic, threshold and decision of a test as the paper prints it.

    Attributes
    ----------
    number : str
        The test's number in the paper.
    statistic, threshold : float
    reject : bool
    scale : {"raw", "dense"}
        The dense scale is m^(v-2) times the raw multiplier, for graphs of m vertices and a motif of v.
    rule : str
    alpha : float or None
        The nominal level; None for a test that has none.
    h0 : float
        The centring.
    n_samples : tuple of int
    note : str
        Names a degenerate case, if this is one.

    Examples
    --------
    >>> el.printed_test("3.2", [0, 1, 2, 5], h0=1).rule
    'reject if lambda > z / sqrt(h0 n)'
    """

    number: str
    statistic: float
    threshold: float
    reject: bool
    scale: Literal["raw", "dense"]
    rule: str
    alpha: float | None
    h0: float
    n_samples: tuple[int, ...]
    note: str

    def _title(self) -> str:
        return f"Test {self.number} as printed" + ("" if self.alpha is None else f", at nominal level {self.alpha:g}")

    def _rows(self) -> list[tuple[str, object]]:
        sizes = " and ".join(map(str, self.n_samples))
        size = "it has no level at all" if self.alpha is None else "its real size differs from alpha"
        return [
            ("rule", self.rule),
            ("h0", self.h0),
            (f"statistic ({self.scale})", self.statistic),
            ("threshold", self.threshold),
            ("reject", self.reject),
            ("note", self.note or None),
            ("caution", f"The rule is asymptotic and rests here on {sizes} independent graphs; {size}."),
        ]


def printed_test(
    number: str,
    *samples: DataLike,
    motif: MotifLike = "triangle",
    alpha: Number = 0.05,
    n_vertices: int | None = None,
    **constants: Number,
) -> PrintedTest:
    """Run one of Tests 3.1 to 3.5 of "Maximum entropy based testing in network models" exactly as printed.

    Their level is right only in the limit, if they have one. `gof_test` and `two_sample_test` hold theirs.

    Parameters
    ----------
    number : {"3.1", "3.2", "3.3", "3.4", "3.5"}
        Tests 3.1 and 3.2 use the upper tail of one sample, and 3.4 the lower. Tests 3.3 and 3.5 compare two samples.
    *samples : graphs, or sequences of their counts
    motif : motif
    alpha : number
        The nominal level. Tests 3.4 and 3.5 have none.
    n_vertices : int, optional
        The graphs' size m, which Tests 3.4 and 3.5 need if you give counts.
    **constants
        Tests 3.1 to 3.3 take the centring ``h0``; in 3.2 and 3.3, ``c`` may set it to ``c^v / |Aut|``. Test 3.4 takes
        ``h0`` and the ``c`` of its threshold -1 / c. Test 3.5 takes the ``c`` of its threshold c / m^2, and
        ``epsilon`` for the centring C(m, v) (1 - epsilon)^e, or ``h0`` in its place.

    Returns
    -------
    PrintedTest

    Raises
    ------
    InputError
        If the number of samples or the constants are not those that the test takes.

    See Also
    --------
    gof_test, two_sample_test : With ``statistic="multiplier"``, the same statistic with a level that is right.

    References
    ----------
    - "Maximum entropy based testing in network models".

    Examples
    --------
    >>> result = el.printed_test("3.1", [0, 1, 2, 5], h0=1)
    >>> round(result.statistic, 4), round(result.threshold, 4), result.reject
    (0.3974, 0.3807, True)
    """
    number = to_choice(str(number), "number", PRINTED)
    test = PRINTED[number]
    shape = as_motif(motif)
    level = float(to_level(alpha))
    if len(samples) != test.n_groups:
        raise InputError(f"Test {number} takes {('one sample', 'two samples')[test.n_groups - 1]}, got {len(samples)}")
    terms = [Count(shape)]
    data = [as_data(sample, "a sample", terms) for sample in samples]
    # The sparse theory lets each sample have a size of its own.
    observed = [observe([sample], terms)[0].columns[0] for sample in data]
    sizes = {int(sample.n_vertices[0]) for sample in data if isinstance(sample, GraphSample)}
    sizes |= set() if n_vertices is None else {to_vertex_count(n_vertices)}
    if test.is_dense and len(sizes) > 1:
        raise InputError(
            f"Test {number} is for graphs of one size, got {' and '.join(map(str, sorted(sizes)))} vertices"
        )
    decide, h0 = printed_rule(number, shape, min(sizes, default=None), level, constants)
    # Through its tally, a decimal that equals h0 is read as equal to it.
    tallies = [sample.tally for sample in observed]
    decisions = decide(*(as_values(tally.distinct, "a sample")[tally.positions][None] for tally in tallies))
    threshold = float(decisions.threshold[0])
    return PrintedTest(
        number=number,
        statistic=float(decisions.statistic[0]),
        threshold=threshold,
        reject=bool(decisions.reject[0]),
        scale="dense" if test.is_dense else "raw",
        rule=f"reject if {test.wording}",
        alpha=None if test.is_dense else level,
        h0=float(h0),
        n_samples=tuple(map(len, observed)),
        note=f"{test.when_degenerate}: the threshold is infinite and the test cannot reject" * math.isinf(threshold),
    )
