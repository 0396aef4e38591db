"""Exact means and covariances of counts and densities under a model on a few vertices."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, Literal, get_args

from ergmlab._base.arguments import is_sympy, to_choice, to_digits, to_exact
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab._numerics.balls import certify_all, to_ball
from ergmlab.exact.enumeration.tilted_table import TiltedTable, tilted_table
from ergmlab.exact.values import Evaluated
from ergmlab.graphs.motifs import MotifLike, as_motifs
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model

Statistic = Literal["count", "density"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelMoments(Result):
    """The mean vector and covariance matrix of several motifs' counts or densities.

    Attributes
    ----------
    motifs : tuple of str
    statistic : {"count", "density"}
    mean : tuple
        In the order of `motifs`.
    covariance : tuple of tuples
    method : str
    """

    motifs: tuple[str, ...]
    statistic: Statistic
    mean: tuple[Fraction | Evaluated, ...]
    covariance: tuple[tuple[Fraction | Evaluated, ...], ...]
    method: str = "enumeration of all graphs"

    def _title(self) -> str:
        return f"Exact moments of each motif's {self.statistic}"

    def _rows(self) -> list[tuple[str, object]]:
        covariances = [(f"covariance with {name}", row) for name, row in zip(self.motifs, self.covariance, strict=True)]
        return [("motifs", self.motifs), ("mean", self.mean), *covariances, ("method", self.method)]


@holds_precision
def model_moments(
    motifs: Iterable[MotifLike], model: Model, statistic: Statistic = "count", digits: int | None = None
) -> ModelMoments:
    """Return the means and covariances of motifs' counts or homomorphism densities, by enumerating every graph.

    Parameters
    ----------
    motifs : list of motifs
    model : ErdosRenyi or ERGM
        Any that `count_law` takes.
    statistic : {"count", "density"}
        Numbers of copies, where a nonzero weight is an edge, or homomorphism densities.
    digits : int, optional
        The number of correct significant digits. If omitted, G(n, p) gives exact values and an ERGM gives floats.

    Returns
    -------
    ModelMoments
        Its entries are SymPy expressions if the model holds symbols.

    Raises
    ------
    InputError, LimitError
        As for `count_law`.

    See Also
    --------
    count_moments : One count in G(n, p), for any n.
    simulate : Estimates, for larger graphs.

    Examples
    --------
    >>> moments = el.model_moments(["edge", "triangle"], el.ErdosRenyi(6, "1/2"))
    >>> moments.mean[1], moments.covariance[0][1], moments.covariance[1][1]
    (Fraction(5, 2), Fraction(15, 4), Fraction(5, 1))
    """
    shapes = as_motifs(motifs)
    digits = to_digits(digits)
    statistic = to_choice(statistic, "statistic", get_args(Statistic))
    tilted = tilted_table(model, counts=shapes) if statistic == "count" else tilted_table(model, densities=shapes)
    sums = _MomentSums(tilted)
    if not tilted.is_exact:
        values = certify_all(sums.moments, digits, "a moment")
    elif tilted.slopes:  # ratios of sums of exponentials in symbols, which expanding would only lengthen
        values = sums.moments()
    else:
        values = exact = [to_exact(_expanded(value), "a moment") for value in sums.moments()]
        if not tilted.is_symbolic and (digits is not None or not isinstance(model, ErdosRenyi)):
            values = certify_all(lambda: list(map(to_ball, exact)), digits, "a moment")
    size = len(shapes)
    covariance = dict(zip(sums.pairs, values[size:], strict=True))
    return ModelMoments(
        motifs=tuple(shape.name for shape in shapes),
        statistic=statistic,
        mean=tuple(values[:size]),
        covariance=tuple(tuple(covariance[min(i, j), max(i, j)] for j in range(size)) for i in range(size)),
    )


class _MomentSums:
    """The exact sums, on each level of a table, of the statistics after the model's own and of their products."""

    def __init__(self, tilted: TiltedTable) -> None:
        self._tilted = tilted
        n_own = len(tilted.slopes)
        self._units = tilted.table.units[n_own:]
        columns = tilted.table.totals[:, n_own:].T.astype(object)
        # Measured from a likely graph, little cancels. A mean that is 0 by symmetry stays an exact 0.
        likely_row = tilted.starts[tilted.peak]
        self._centres = [column[likely_row] if tilted.by_level(column).any() else 0 for column in columns]
        offsets = [column - centre for column, centre in zip(columns, self._centres, strict=True)]
        self.pairs = list(combinations_with_replacement(range(len(columns)), 2))
        self._sums = [tilted.by_level(offset) for offset in (1, *offsets)]
        self._sums += [tilted.by_level(offsets[i] * offsets[j]) for i, j in self.pairs]

    def moments(self) -> list[Any]:
        """Return the means, and then the covariance of each of `pairs`: exactly, or in balls."""
        tilted = self._tilted
        factors = tilted.factors()
        totals = [tilted.add(tilted.weigh(by_level, factors)) for by_level in self._sums]
        if not tilted.slopes:
            totals = list(map(_expanded, totals))
        about_centres = [total / totals[0] for total in totals[1:]]
        first = about_centres[: len(self._units)]
        second = about_centres[len(self._units) :]
        to_number = Fraction if tilted.is_exact else to_ball
        means = [(first[i] + self._centres[i]) * to_number(unit) for i, unit in enumerate(self._units)]
        covariances = [
            (product - first[i] * first[j]) * to_number(self._units[i] * self._units[j])
            for (i, j), product in zip(self.pairs, second, strict=True)
        ]
        return means + covariances


def _expanded(value: Any) -> Any:
    """Reduce a polynomial in a base's probabilities. Their total becomes 1."""
    return value.expand() if is_sympy(value) else value
