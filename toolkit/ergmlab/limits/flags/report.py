"""The result of checking an inequality between densities."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import sympy

from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result, plain
from ergmlab._base.typesetting import Typeset
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.flags.certificate import Certificate


@dataclass(frozen=True, kw_only=True, repr=False)
class DensityReport(Result):
    """A verdict on an inequality for all kernels with values in [0, 1]. It is true in a condition only if proved.

    Attributes
    ----------
    status : {"proved", "refuted", "undecided"}
    method : {"flags", "kernel", "none"}
        What decided it.
    reason : str
    claimed, reference : SymPy expression
        The smaller side and the larger, with fractions in the place of floats.
    relation : {"<=", "<"}
    certificate : Certificate or None
        The proof, if it is proved.
    kernel : StepKernel or None
        If it is refuted, a kernel in which it fails. Its `exact_values` and `exact_sizes` are rational.
    counterexample : dict or None
        The exact density of each motif in `kernel`, by its symbol.
    claimed_value, reference_value : SymPy number or None
        The two sides in `kernel`.
    constant : Fraction or None
        If it is undecided, the least c for which ``claimed <= reference + c`` was proved.
    timed_out : bool
        The time limit cut the proof short, so that more `seconds` may change the verdict.
    notes : tuple of str

    See Also
    --------
    check_inequality, t

    Examples
    --------
    >>> report = el.check_inequality(el.t("triangle") >= el.t("edge") ** 3)
    >>> report.status, report.counterexample
    ('refuted', {t(edge): 1/2, t(triangle): 0})
    """

    status: Literal["proved", "refuted", "undecided"]
    method: Literal["flags", "kernel", "none"]
    reason: str
    claimed: sympy.Expr
    relation: Literal["<=", "<"]
    reference: sympy.Expr
    certificate: Certificate | None = None
    kernel: StepKernel | None = None
    counterexample: dict[sympy.Symbol, sympy.Rational] | None = None
    claimed_value: sympy.Expr | None = None
    reference_value: sympy.Expr | None = None
    constant: Fraction | None = None
    timed_out: bool = False
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as data that JSON can hold. Of the certificate it gives the statement alone."""
        fields = vars(self) | {"certificate": self.certificate and self.certificate.statement}
        if self.kernel is not None:
            fields["kernel"] = {"values": self.kernel.exact_values, "sizes": self.kernel.exact_sizes}
        return {name: plain(value) for name, value in fields.items()}

    def _title(self) -> str:
        return f"{self.status}: {self.reason}"

    @holds_precision
    def _rows(self) -> list[tuple[str, object]]:
        sign = r"\le" if self.relation == "<=" else "<"
        formula = f"{sympy.latex(self.claimed)} {sign} {sympy.latex(self.reference)}"
        rows: list[tuple[str, object]] = [
            ("claim", Typeset(formula, f"{self.claimed} {self.relation} {self.reference}")),
            ("for", "every kernel with values in [0, 1]"),
            ("best constant", None if self.constant is None else _constant_text(self.constant)),
        ]
        if self.kernel is not None and self.counterexample is not None:
            data = self.to_dict()["kernel"]
            rows += [
                ("block sizes", data["sizes"]),
                ("values", "; ".join(", ".join(map(str, row)) for row in data["values"])),
                ("densities", [f"{symbol} = {value}" for symbol, value in self.counterexample.items()] or None),
                ("left side", self.claimed_value),
                ("right side", self.reference_value),
            ]
        return rows + [("note", note) for note in self.notes]


def _constant_text(constant: Fraction) -> str:
    return f"left <= right + {float(constant):.12g} is proved"
