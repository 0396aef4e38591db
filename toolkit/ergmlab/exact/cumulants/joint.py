"""Joint cumulants of counts or densities, exactly.

`gluing` gives the mean of any product of the statistics as a polynomial in n and the parameters of the law. Cumulants
follow from those moments by the recursion

    E[X_S] = the sum, over the subsets B of S that hold its first member, of kappa(X_B) E[X_(S - B)].

With symbols, the arithmetic is in a ring of polynomials, and the user's expressions are put in only at the end.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, Literal, get_args

from ergmlab._base.arguments import Exact, Number, has_symbols, is_sympy, to_choice, to_exact, to_integer, to_sympy
from ergmlab._base.precision import holds_precision
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.cumulants.edge_laws import EdgeLaw, FixedEdges, IndependentEdges, falling_factorial, law_of_weights
from ergmlab.exact.cumulants.gluing import Statistic, product_profiles
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import to_probability

StatisticName = Literal["count", "density"]

MAX_TOTAL_VERTICES = 16
# Past these, factoring takes many seconds and helps no reader.
_MOST_FACTORED_TERMS = 2_000
_MOST_FACTORED_PARAMETERS = 8


@holds_precision
def count_cumulant(
    motifs: Iterable[MotifLike],
    n_vertices: Number,
    p: Number | Measure | None = None,
    *,
    n_edges: Number | None = None,
    statistic: StatisticName = "count",
) -> Exact:
    """Return the joint cumulant of motifs' counts or densities in a random graph, exactly.

    One motif gives its mean, two give their covariance, and a motif repeated k times gives its k-th cumulant.

    Parameters
    ----------
    motifs : list of motifs
        With at most 16 vertices in all, repeats included.
    n_vertices : int or SymPy expression
    p : number, SymPy expression or Measure, optional
        The probability of an edge, for G(n, p); or a base, from which the weights are drawn independently.
    n_edges : int or SymPy expression, optional
        In place of `p`: the number of edges, for G(n, m).
    statistic : {"count", "density"}
        Numbers of copies, where a nonzero weight is an edge; or homomorphism densities, which multiply the weights.

    Returns
    -------
    Fraction or SymPy expression
        A formula holds for every n_vertices >= 1. In G(n, m) it holds wherever its denominator is not 0.

    Raises
    ------
    InputError
        Unless exactly one of `p` and `n_edges` is given, and is in range.
    LimitError
        If the motifs have more than 16 vertices in all, or overlap in too many ways.

    See Also
    --------
    count_moments, model_moments, free_energy_series

    Examples
    --------
    >>> import sympy
    >>> n, p = sympy.symbols("n p")
    >>> el.count_cumulant(["edge", "triangle"], n, p)
    -n*p**3*(n - 2)*(n - 1)*(p - 1)/2
    >>> round(float(el.count_cumulant(["triangle"] * 3, 10, "1/10")), 5)
    0.20088
    >>> el.count_cumulant(["star2", "star2"], 6, n_edges=7)
    Fraction(24, 13)
    >>> el.count_cumulant(["triangle", "triangle"], n, el.Normal(), statistic="density")
    6*(n - 2)*(n - 1)/n**5
    """
    shapes = as_motifs(motifs)
    if not shapes:
        raise InputError("a cumulant needs at least one motif")
    statistic = to_choice(statistic, "statistic", get_args(StatisticName))
    n = to_size(n_vertices, "n_vertices", minimum=0 if statistic == "count" else 1)
    law: EdgeLaw
    if p is None and n_edges is not None:
        law = _fixed_edges(n, to_size(n_edges, "n_edges", minimum=0))
    elif p is None or n_edges is not None:
        raise InputError("give either p, for independent edges, or n_edges, for a fixed number of them")
    elif isinstance(p, Measure):
        law = law_of_weights(p, counts_copies=statistic == "count")
    else:
        law = IndependentEdges(to_probability(p, "p"))
    return joint_cumulant(shapes, n, law, statistic)


def joint_cumulant(motifs: Sequence[Motif], n: Exact, law: EdgeLaw, statistic: StatisticName = "count") -> Exact:
    """Return `count_cumulant` for checked arguments."""
    require_cumulant_size(sum(motif.n_vertices for motif in motifs))
    if statistic == "count" and not is_sympy(n) and any(motif.n_vertices > n for motif in motifs):
        return Fraction(0)
    ordered = sorted(motifs, key=lambda motif: (motif.n_vertices, motif.edges))
    statistics = tuple(Statistic(motif, is_injective=statistic == "count") for motif in ordered)
    # The whole product needs the most overlaps, so any refusal comes first.
    product_profiles(statistics, law.is_binary)
    indices = {
        index
        for subset, _ in _splits(statistics)
        if subset
        for profile in product_profiles(subset, law.is_binary)
        for index, power in law.powers(profile.n_edges).items()
        if power
    }
    parameters = {index: law.parameter(index) for index in sorted(indices)}
    if is_sympy(n) or any(map(is_sympy, parameters.values())):
        unscaled = _in_symbols(statistics, n, law, parameters)
    else:
        unscaled = Fraction(_cumulant(statistics, n, law, parameters))
    divisor = math.prod(motif.automorphisms if statistic == "count" else n**motif.n_vertices for motif in motifs)
    return to_exact(unscaled / divisor, "the cumulant")


def require_cumulant_size(n_vertices: int) -> None:
    if n_vertices > MAX_TOTAL_VERTICES:
        raise LimitError(
            f"this cumulant's motifs have {n_vertices:,} vertices in all, past the limit of {MAX_TOTAL_VERTICES}; "
            "use a lower order or smaller motifs"
        )


def to_size(value: Number, name: str, minimum: int) -> Exact:
    """Return a whole number as a Fraction, or an expression in symbols as it is."""
    exact = to_exact(value, name)
    return exact if has_symbols(exact) else Fraction(to_integer(value, name, minimum=minimum))


def _fixed_edges(n: Exact, n_edges: Exact) -> FixedEdges:
    n_pairs = n * (n - 1) / 2
    if not has_symbols(n, n_edges) and n_edges > n_pairs:
        raise InputError(f"n_edges is {n_edges}, but {n} vertices have only {n_pairs} pairs")
    return FixedEdges(n_pairs, n_edges)


def _cumulant(statistics: tuple[Statistic, ...], n: Any, law: EdgeLaw, parameters: dict[int, Any]) -> Any:
    """Return the cumulant of unscaled statistics, in the arithmetic of `n` and the parameters."""
    placements: Callable[[int], Any] = cache(lambda n_vertices: falling_factorial(n, n_vertices))

    @cache
    def moment(members: tuple[Statistic, ...]) -> Any:
        total = 0
        for profile, ways in product_profiles(members, law.is_binary).items():
            mean = math.prod(
                parameters[index] ** power for index, power in law.powers(profile.n_edges).items() if power
            )
            total += ways * placements(profile.n_vertices) * mean
        return total

    @cache
    def cumulant(members: tuple[Statistic, ...]) -> Any:
        first = members[:1]
        smaller = (cumulant(first + beside) * moment(rest) for beside, rest in _splits(members[1:]) if rest)
        return moment(members) - sum(smaller)

    return cumulant(statistics)


def _in_symbols(statistics: tuple[Statistic, ...], n: Exact, law: EdgeLaw, parameters: dict[int, Exact]) -> Any:
    import sympy

    exact = [n, *parameters.values()]
    ring, *generators = sympy.ring([sympy.Dummy() for _ in exact], sympy.QQ)
    # Numbers go in at once, so that terms which vanish for them are never written.
    size, *rest = (
        generator if is_sympy(value) else ring(to_sympy(value))
        for generator, value in zip(generators, exact, strict=True)
    )
    polynomial = ring(_cumulant(statistics, size, law, dict(zip(parameters, rest, strict=True))))
    values = dict(zip(ring.symbols, map(to_sympy, exact), strict=True))
    formula = polynomial.as_expr()
    if not has_symbols(*exact) or len(polynomial) > _MOST_FACTORED_TERMS or len(parameters) > _MOST_FACTORED_PARAMETERS:
        return formula.xreplace(values)
    is_transcendental = any(value.has(sympy.Function, sympy.NumberSymbol) for value in values.values())
    if is_transcendental or isinstance(law, IndependentEdges):
        # Factoring in plain symbols is quick, whatever the caller's expressions hold.
        return sympy.factor(formula).xreplace(values)
    # The parameters are rational functions of a few, and much cancels once those are put in.
    return sympy.factor(formula.xreplace(values))


def _splits(members: tuple[Statistic, ...]) -> list[tuple[tuple[Statistic, ...], tuple[Statistic, ...]]]:
    """List every subset with its complement, each in the original order."""
    return [
        (
            tuple(member for member, is_chosen in zip(members, choice, strict=True) if is_chosen),
            tuple(member for member, is_chosen in zip(members, choice, strict=True) if not is_chosen),
        )
        for choice in product((False, True), repeat=len(members))
    ]
