"""Exponential random graph models, plain and weighted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ergmlab._base.arguments import Exact, Number, has_symbols, to_exact, to_fraction, to_sympy
from ergmlab._base.result import latex
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.measures.base import Measure
from ergmlab.measures.counting import as_base, as_measure
from ergmlab.models.erdos_renyi import ErdosRenyi, to_vertex_count

Terms = Mapping[MotifLike, Number] | Iterable[tuple[MotifLike, Number]]


@dataclass(frozen=True, init=False, repr=False)
class ERGM:
    """The model with weight exp(n^2 sum_k beta_k t(H_k, x)) against a base, t being the homomorphism density.

    Parameters
    ----------
    terms : mapping, or pairs
        The coefficient of each motif.
    n_vertices : int, optional
        Needed for everything but limits.
    base : Measure, optional
        The law of one edge weight. None is the counting measure on simple graphs.

    Examples
    --------
    >>> ERGM({"edge": -1, "triangle": 1}, n_vertices=30).to_statnet()
    {'edges': -2.0, 'triangle': 0.2}
    """

    terms: tuple[tuple[Motif, Exact], ...]
    n_vertices: int | None
    base: Measure | None

    def __init__(self, terms: Terms, n_vertices: int | None = None, base: Measure | None = None) -> None:
        object.__setattr__(self, "terms", tuple(_coefficients(terms).items()))
        object.__setattr__(self, "n_vertices", None if n_vertices is None else to_vertex_count(n_vertices))
        object.__setattr__(self, "base", as_base(as_measure(base)))

    @classmethod
    def from_statnet(cls, coefficients: Terms, n_vertices: int) -> ERGM:
        """Return the plain model with weight exp(sum_k theta_k count(H_k)), which is statnet's convention.

        The keys are statnet's names (``edges``, ``kstar2``, ``kstar(3)``, ``triangle``, ``cycle4``) or any motif.

        Examples
        --------
        >>> ERGM.from_statnet({"edges": -2, "triangle": "1/5"}, 30)
        ERGM({'edge': -1, 'triangle': 1}, n_vertices=30)
        """
        n = to_vertex_count(n_vertices)
        remaining = defaultdict(Fraction, _coefficients(coefficients))
        terms: dict[Motif, Exact] = dict.fromkeys(remaining, Fraction(0))
        # A density holds its own motif's count and those of smaller quotients, so the largest motif is settled first.
        while remaining:
            motif = max(remaining, key=lambda shape: shape.n_vertices)
            per_homomorphism = remaining[motif] / motif.automorphisms
            for quotient, ways in homomorphism_expansion(motif).items():
                remaining[quotient] -= per_homomorphism * ways
            del remaining[motif]
            if per_homomorphism != 0:
                terms[motif] = per_homomorphism * n ** (motif.n_vertices - 2)
        return cls(terms, n)

    @property
    def measure(self) -> Measure:
        """The base as an object: the counting measure where `base` is None."""
        return as_measure(self.base)

    @property
    def motifs(self) -> tuple[Motif, ...]:
        return tuple(motif for motif, _ in self.terms)

    @property
    def beta(self) -> tuple[Exact, ...]:
        """The coefficients, exactly, in the order of `motifs`."""
        return tuple(coefficient for _, coefficient in self.terms)

    def with_vertices(self, n_vertices: int) -> ERGM:
        """Return the same model on another number of vertices."""
        return ERGM(self.terms, n_vertices, self.base)

    def require_vertices(self, job: str) -> int:
        if self.n_vertices is None:
            raise InputError(f"{job} depends on the number of vertices; build the model with n_vertices=")
        return self.n_vertices

    def count_coefficients(self) -> dict[Motif, Exact]:
        """Return the theta for which the exponent is sum_k theta_k count(H_k) on every simple graph, exactly."""
        n = Fraction(self.require_vertices("the coefficient of a count"))
        theta: dict[Motif, Exact] = dict.fromkeys(self.motifs, Fraction(0))
        for motif, coefficient in self.terms:
            for quotient, ways in homomorphism_expansion(motif).items():
                theta[quotient] = theta.get(quotient, 0) + coefficient * (ways * n ** (2 - motif.n_vertices))
        return {motif: value for motif, value in theta.items() if value != 0 or motif in self.motifs}

    def to_statnet(self) -> dict[str, Any]:
        """Return the coefficients of the raw counts under statnet's names: floats, or expressions in symbols."""
        if self.base is not None:
            raise InputError("statnet's coefficients describe a model on simple graphs; build it with base=None")
        return {
            statnet_name(motif): value if has_symbols(value) else float(to_fraction(value, "a coefficient"))
            for motif, value in self.count_coefficients().items()
        }

    def __repr__(self) -> str:
        terms = ", ".join(f"{motif.name!r}: {_short(coefficient)}" for motif, coefficient in self.terms)
        options = {"n_vertices": self.n_vertices, "base": self.base}
        return f"ERGM({{{terms}}}{''.join(f', {key}={value}' for key, value in options.items() if value is not None)})"

    def _repr_latex_(self) -> str:
        factors = (rf"\left({latex(beta)}\right)" if to_sympy(beta).is_Add else latex(beta) for _, beta in self.terms)
        terms = (rf"{factor}\, t(\text{{{motif}}})" for factor, motif in zip(factors, self.motifs, strict=True))
        exponent = " + ".join(terms).replace("+ -", "-") or "0"
        size = "" if self.n_vertices is None else rf",\quad n = {self.n_vertices}"
        base = "" if self.base is None else rf",\quad \text{{base {self.base}}}"
        return rf"$\exp\left(n^2 \left[{exponent}\right]\right){size}{base}$"


Model = ERGM | ErdosRenyi


def as_ergm(model: Model) -> ERGM:
    """Return a model as an ERGM. G(n, p) is the plain model whose edge coefficient is logit(p) / 2."""
    if isinstance(model, ERGM):
        return model
    if not isinstance(model, ErdosRenyi):
        got = f"a {type(model).__name__}; pass its .model" if hasattr(model, "model") else f"{model!r:.60}"
        raise InputError(f"model must be an ERGM or an ErdosRenyi, got {got}")
    if model.p in (0, 1):
        raise InputError(f"{model} has a single graph, so it is no ERGM with finite coefficients")
    import sympy

    return ERGM({"edge": sympy.log(to_sympy(model.p / (1 - model.p))) / 2}, model.n_vertices)


def statnet_name(motif: Motif) -> str:
    """Return statnet's name for the count of a motif, or the motif's own name where statnet has none."""
    name = motif.name
    if name == "edge":
        return "edges"
    return f"k{name}" if name.startswith("star") else name.replace("C", "cycle")


def _coefficients(terms: Terms) -> dict[Motif, Exact]:
    try:
        pairs = [(key, value) for key, value in (terms.items() if hasattr(terms, "items") else terms)]
    except (TypeError, ValueError):
        raise InputError(f"give a coefficient for each motif, as in {{'edge': -1}}; got {terms!r:.60}") from None
    coefficients: dict[Motif, Exact] = {}
    for key, value in pairs:
        motif = as_motif(key)
        if motif in coefficients:
            raise InputError(f"the motif {motif} is given twice; add its coefficients into one")
        if not all(motif.degrees):
            raise InputError(f"the motif {motif} has an isolated vertex, which adds nothing to a density; remove it")
        coefficients[motif] = to_exact(value, f"the coefficient of {motif}")
    return coefficients


def _short(value: Exact) -> str:
    return str(float(value) if isinstance(value, Fraction) and value.denominator >= 10**6 else value)
