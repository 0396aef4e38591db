"""Exact means and covariances of counts and densities under a model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any, get_args

from ergmlab._base.arguments import has_symbols, is_sympy, to_choice, to_digits, to_exact
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab._numerics.balls import certify_all, to_ball
from ergmlab.errors import LimitError
from ergmlab.exact.cumulants.edge_laws import law_of_weights, tilted_by_edge
from ergmlab.exact.cumulants.joint import StatisticName, joint_cumulant
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES
from ergmlab.exact.enumeration.tilted_table import TiltedTable, tilted_table
from ergmlab.exact.model_parts import ModelParts, model_parts
from ergmlab.exact.values import Evaluated
from ergmlab.graphs.motifs import EDGE, Motif, MotifLike, as_motifs
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.terms.statnet import is_formula
from ergmlab.terms.term import names_of

if TYPE_CHECKING:
    from ergmlab.terms.formulas.formula import FormulaLike

_ENUMERATION = "enumeration of all graphs"


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelMoments(Result):
    """The mean vector and covariance matrix of several motifs' counts or densities.

    Attributes
    ----------
    motifs : tuple of str
        Their names, or those of a formula's statistics.
    statistic : {"count", "density"}
    mean : tuple
        In the order of `motifs`.
    covariance : tuple of tuples
    method : str
    """

    motifs: tuple[str, ...]
    statistic: StatisticName
    mean: tuple[Fraction | Evaluated, ...]
    covariance: tuple[tuple[Fraction | Evaluated, ...], ...]
    method: str

    def _title(self) -> str:
        return f"Exact moments of each motif's {self.statistic}"

    def _rows(self) -> list[tuple[str, object]]:
        covariances = [(f"covariance with {name}", row) for name, row in zip(self.motifs, self.covariance, strict=True)]
        return [("motifs", self.motifs), ("mean", self.mean), *covariances, ("method", self.method)]


@holds_precision
def model_moments(
    motifs: Iterable[MotifLike] | FormulaLike,
    model: Model,
    statistic: StatisticName = "count",
    digits: int | None = None,
) -> ModelMoments:
    """Return the means and covariances of motifs' counts or homomorphism densities, exactly.

    Parameters
    ----------
    motifs : list of motifs, or a formula
    model : ErdosRenyi or ERGM
        Of any size and on any base if its edges are independent. Otherwise, any that `count_law` takes. A model with
        other terms or a constraint, or a formula in place of the motifs, is enumerated in floats: on up to 7 vertices
        with attributes, and 9 without.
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
    count_cumulant : Higher orders, and formulas in n.
    fluctuations, simulate : Limits and estimates, for larger graphs.

    Examples
    --------
    >>> moments = el.model_moments(["edge", "triangle"], el.ErdosRenyi(6, "1/2"))
    >>> moments.mean[1], moments.covariance[0][1], moments.covariance[1][1]
    (Fraction(5, 2), Fraction(15, 4), Fraction(5, 1))
    """
    digits = to_digits(digits)
    statistic = to_choice(statistic, "statistic", get_args(StatisticName))
    if is_formula(motifs) or not (isinstance(model, ErdosRenyi) or as_ergm(model).has_only_densities):
        return _with_any_terms(motifs, model, statistic, digits)
    shapes = as_motifs(motifs)  # type: ignore[arg-type]
    pairs = list(combinations_with_replacement(range(len(shapes)), 2))
    parts = model_parts(model)
    values = None
    if set(parts.densities) <= {EDGE}:
        values = _from_cumulants(shapes, pairs, parts, statistic)
    method = _ENUMERATION if values is None else "sums over the overlaps of copies, as the edges are independent"
    if values is None:
        values = _from_enumeration(shapes, model, statistic, digits)
    elif not has_symbols(*values, *parts.densities.values()) and not parts.measure.is_symbolic:
        values = _rounded(values, model, digits)
    covariance = dict(zip(pairs, values[len(shapes) :], strict=True))
    rows = range(len(shapes))
    return ModelMoments(
        motifs=tuple(shape.name for shape in shapes),
        statistic=statistic,
        mean=tuple(values[: len(shapes)]),
        covariance=tuple(tuple(covariance[min(i, j), max(i, j)] for j in rows) for i in rows),
        method=method,
    )


def _with_any_terms(asked: object, model: Model, statistic: StatisticName, digits: int | None) -> ModelMoments:
    from ergmlab.exact.any_terms import float_moments, refuse_digits, terms_asked_of  # loads the formulas

    refuse_digits(digits)
    ergm = as_ergm(model)
    terms = terms_asked_of(ergm, asked, statistic)
    mean, covariance = float_moments(ergm, terms)
    scale = 1 if statistic == "count" else ergm.require_vertices("a density") ** 2  # the term is n^2 times the density
    return ModelMoments(
        motifs=names_of(terms),
        statistic=statistic,
        mean=tuple((mean / scale).tolist()),
        covariance=tuple(map(tuple, (covariance / scale**2).tolist())),
        method=f"{_ENUMERATION}, in floats",
    )


def _from_cumulants(
    shapes: Sequence[Motif], pairs: list[tuple[int, int]], parts: ModelParts, statistic: StatisticName
) -> list[Any] | None:
    """Return the means and covariances where edges are independent, or None if only enumeration can find them."""
    measure = tilted_by_edge(parts.measure, parts.densities.get(EDGE, Fraction(0)))
    law = law_of_weights(measure, counts_copies=statistic == "count")
    wanted = [*([shape] for shape in shapes), *([shapes[i], shapes[j]] for i, j in pairs)]
    try:
        return [joint_cumulant(motifs, Fraction(parts.n), law, statistic) for motifs in wanted]
    except LimitError:
        if parts.n > MAX_ENUMERATED_VERTICES:
            raise
        return None


def _from_enumeration(shapes: Sequence[Motif], model: Model, statistic: StatisticName, digits: int | None) -> list[Any]:
    tilted = tilted_table(model, counts=shapes) if statistic == "count" else tilted_table(model, densities=shapes)
    sums = _MomentSums(tilted)
    if not tilted.is_exact:
        return certify_all(sums.moments, digits, "a moment")
    if tilted.slopes:  # ratios of sums of exponentials in symbols, which expanding would only lengthen
        return sums.moments()
    exact = [to_exact(_expanded(value), "a moment") for value in sums.moments()]
    return exact if tilted.is_symbolic else _rounded(exact, model, digits)


def _rounded(exact: list[Any], model: Model, digits: int | None) -> list[Any]:
    """Round exact values to floats or to digits. Those of G(n, p) stay exact unless digits are asked for."""
    if digits is None and isinstance(model, ErdosRenyi):
        return exact
    return certify_all(lambda: list(map(to_ball, exact)), digits, "a moment")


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
