"""SymPy symbols for the densities of motifs in a kernel. The checker imports this module, so it stays light."""

from __future__ import annotations

import sympy

from ergmlab._base.arguments import is_sympy
from ergmlab._base.typesetting import latex_text
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif


class DensitySymbol(sympy.Symbol):
    """The symbol that `t` returns. It has no assumptions, so that SymPy decides no inequality by itself."""

    @property
    def motif(self) -> Motif:
        return as_motif(self.name.removeprefix("t(").removesuffix(")"))

    def _latex(self, _printer: object) -> str:
        return f"t({latex_text(self.motif.name)})"


def t(motif: MotifLike) -> sympy.Symbol:
    """Return a symbol for the homomorphism density of a motif in any kernel with values in [0, 1].

    Parameters
    ----------
    motif : str, list of pairs, graph or Motif
        As for `as_motif`. Isomorphic motifs have one symbol.

    Returns
    -------
    sympy.Symbol
        `check_inequality` decides inequalities between polynomials in such symbols, for all kernels at once. The
        other checks refuse them, since densities cannot vary freely.

    Raises
    ------
    InputError
        If the motif cannot be read.

    See Also
    --------
    density : The value in one graph or kernel.

    Examples
    --------
    >>> edge, triangle = el.t("edge"), el.t("triangle")
    >>> el.check_inequality(edge * (2 * edge - 1), triangle).status
    'proved'
    """
    return DensitySymbol(f"t({as_motif(motif).name})")


def has_densities(*values: object) -> bool:
    """Tell whether any of the values is a SymPy object that holds a density."""
    return any(is_sympy(value) and value.has(DensitySymbol) for value in values)  # type: ignore[attr-defined]


def refuse_densities(*values: object) -> None:
    """Stop a check that would take a density for a variable that can have any value."""
    if has_densities(*values):
        raise InputError(
            "densities such as t(edge) cannot vary freely, so they take no range and only check_inequality accepts "
            "them; for an identity, check the inequality both ways"
        )
