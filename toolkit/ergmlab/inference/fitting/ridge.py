"""The set of coefficients that the limiting likelihood cannot tell apart."""

from __future__ import annotations

from dataclasses import dataclass

from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ridge(Result):
    """The plane normal . beta = level, on which the limit cannot tell coefficients apart.

    Attributes
    ----------
    u : float
        The constant that the graphs look like.
    level, stderr : float
        The one combination that is estimated, h'(u), and its standard error if the edges are independent.
    end : float or None
        For the edge and one motif: that motif's coefficient where a second phase ends the ridge, found numerically.
    excess : ndarray
        Each observed density less u^(e_k). It is of order 1/n if the graphs do look like a constant.
    normal : ndarray
        The derivative of 2 t(H_k) at the constant u, for each motif.
    description : str

    Examples
    --------
    >>> import networkx as nx
    >>> el.fit(nx.gnm_random_graph(20, 60, seed=0), ["edge", "triangle"], method="limit").ridge.u
    0.3
    """

    u: float
    normal: Floats
    level: float
    stderr: float
    end: float | None
    excess: Floats
    description: str

    def _title(self) -> str:
        return "Ridge of the limiting likelihood"

    def _rows(self) -> list[tuple[str, object]]:
        return [("ridge", self.description)]
