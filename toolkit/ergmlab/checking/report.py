"""The result of checking a formula, an inequality or a rate."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any, Literal

import sympy

from ergmlab._base.result import Result
from ergmlab.checking.domain import Point

Status = Literal["proved", "agrees", "refuted", "undecided"]


@dataclass(frozen=True, kw_only=True, repr=False)
class FormulaReport(Result):
    """A verdict and its evidence. It is true in a condition only if the status is "proved" or "agrees".

    Attributes
    ----------
    status : {"proved", "agrees", "refuted", "undecided"}
    reason : str
        How the verdict was reached, or why there is none.
    digits : int or None
        The significant digits to which the claim held at every point counted in `points`.
    points, skipped : int
        The numbers of points at which the claim held, and at which it could not be tried.
    counterexample : dict or None
        Exact values of the symbols at which the claim fails.
    claimed_value, reference_value : mpf or None
        The two sides there. A sum or an integral that has no limit shows as NaN.
    """

    status: Status
    reason: str
    claimed: Any
    relation: str
    reference: Any
    domain: str
    digits: int | None = None
    points: int = 0
    skipped: int = 0
    counterexample: Point | None = None
    claimed_value: Any = None
    reference_value: Any = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "agrees")

    def _title(self) -> str:
        return f"{self.status}: {self.reason}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("claim", f"{self.claimed} {self.relation} {self.reference}"),
            ("for", self.domain or None),
            ("counterexample", describe(self.counterexample) if self.counterexample else None),
            ("left side", self.claimed_value),
            ("right side", self.reference_value),
        ]

    def _repr_html_(self) -> str:
        left, right = (
            sympy.latex(side) if isinstance(side, sympy.Basic) else rf"\texttt{{{side.replace('_', ' ')}}}"
            for side in (self.claimed, self.reference)
        )
        relation = {"<=": r"\le", "is O of": "= O"}.get(self.relation, self.relation)
        right = rf"\left({right}\right)" if relation == "= O" else right
        plain = html.escape(f"{self.claimed} {self.relation} {self.reference}")
        typeset = html.escape(rf"$\displaystyle {left} {relation} {right}$")
        return super()._repr_html_().replace(f">{plain}</td>", f">{typeset}</td>", 1)


def describe(point: Point) -> str:
    return ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
