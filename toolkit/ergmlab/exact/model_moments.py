"""Exact means and covariances of counts and densities under a model on a few vertices."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, Literal, get_args

from ergmlab._base.arguments import is_sympy, to_choice, to_digits, to_exact
from ergmlab._base.result import Result
from ergmlab._numerics.balls import certify_all, to_ball
from ergmlab.exact.enumeration.tilted_table import tilted_table
from ergmlab.graphs.motifs import MotifLike, as_motifs
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model

Statistic = Literal["count", "density"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelMoments(Result):
    """The mean vector and covariance matrix of several motifs' counts or densities, in the order of `motifs`."""

    motifs: tuple[str, ...]
    statistic: Statistic
    mean: tuple[Any, ...]
    covariance: tuple[tuple[Any, ...], ...]
    method: str = "enumeration of all graphs"

    def _title(self) -> str:
        return f"Exact moments of each motif's {self.statistic}"

    def _rows(self) -> list[tuple[str, object]]:
        covariances = [(f"covariance with {name}", row) for name, row in zip(self.motifs, self.covariance, strict=True)]
        return [("motifs", self.motifs), ("mean", self.mean), *covariances, ("method", self.method)]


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
    digits : int, optional
        The number of correct significant digits. If omitted, G(n, p) gives exact values and an ERGM gives floats.

    Returns
    -------
    ModelMoments
        Its entries are SymPy expressions if the model holds symbols.

    Examples
    --------
    >>> moments = model_moments(["edge", "triangle"], ErdosRenyi(6, "1/2"))
    >>> moments.mean[1], moments.covariance[0][1], moments.covariance[1][1]
    (Fraction(5, 2), Fraction(15, 4), Fraction(5, 1))
    """
    shapes, digits = as_motifs(motifs), to_digits(digits)
    statistic = to_choice(statistic, "statistic", get_args(Statistic))
    tilted = tilted_table(model, counts=shapes) if statistic == "count" else tilted_table(model, densities=shapes)
    own, size = len(tilted.slopes), len(shapes)
    units, totals = tilted.table.units[own:], tilted.table.totals[:, own:].T.astype(object)
    # Measured from a likely graph, little cancels. A mean that is 0 by symmetry stays an exact 0.
    centres = [row[tilted.starts[tilted.peak]] if tilted.by_level(row).any() else 0 for row in totals]
    offsets = [row - centre for row, centre in zip(totals, centres, strict=True)]
    pairs = list(combinations_with_replacement(range(size), 2))
    sums = [tilted.by_level(x) for x in (1, *offsets)] + [tilted.by_level(offsets[i] * offsets[j]) for i, j in pairs]

    def moments() -> list[Any]:
        factors, number = tilted.factors(), Fraction if tilted.is_exact else to_ball
        total, *weighted = (tilted.add(tilted.weigh(by_level, factors)) for by_level in sums)
        if not tilted.slopes:
            total, *weighted = map(_expanded, (total, *weighted))
        raw = [value / total for value in weighted]
        means = [(raw[i] + centres[i]) * number(units[i]) for i in range(size)]
        products = zip(pairs, raw[size:], strict=True)
        return means + [(product - raw[i] * raw[j]) * number(units[i] * units[j]) for (i, j), product in products]

    if not tilted.is_exact:
        values = certify_all(moments, digits, "a moment")
    elif tilted.slopes:
        values = moments()
    else:
        values = exact = [to_exact(_expanded(value), "a moment") for value in moments()]
        if not tilted.is_symbolic and (digits is not None or not isinstance(model, ErdosRenyi)):
            values = certify_all(lambda: list(map(to_ball, exact)), digits, "a moment")
    covariance = dict(zip(pairs, values[size:], strict=True))
    return ModelMoments(
        motifs=tuple(shape.name for shape in shapes),
        statistic=statistic,
        mean=tuple(values[:size]),
        covariance=tuple(tuple(covariance[min(i, j), max(i, j)] for j in range(size)) for i in range(size)),
    )


def _expanded(value: Any) -> Any:
    """Reduce a polynomial in a base's probabilities. Their total becomes 1."""
    return value.expand() if is_sympy(value) else value
