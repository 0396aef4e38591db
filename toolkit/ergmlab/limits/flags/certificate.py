"""A bound for all kernels, with a proof that can be saved, read and checked without a solver."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab._base.whole_files import written_whole
from ergmlab.errors import InputError, LimitError
from ergmlab.limits.flags.polynomials import collected, polynomial_text
from ergmlab.limits.flags.proof import FlagProof, InvalidProof, proved_bound
from ergmlab.limits.flags.storage import from_data, to_data
from ergmlab.limits.kernels.problem import KernelProblem

_MAX_FILE_BYTES = 64 << 20  # a proof on 7 vertices takes a tenth of this


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate(Result):
    """A proof by flag algebras that no kernel takes a problem's objective above `bound`.

    Attributes
    ----------
    problem : KernelProblem
        What is bounded: a polynomial in densities, less the rate functional I if its `entropy` is True, over the
        kernels that meet its `constraints` and have values between the ends of its `law`.
    bound : Fraction
    proof : FlagProof
        The rational matrices and multipliers.

    See Also
    --------
    free_energy, check_inequality

    References
    ----------
    Razborov, "Flag algebras".

    Examples
    --------
    >>> import pathlib, tempfile
    >>> certificate = el.check_inequality(el.t("edge") ** 2, el.t("star2")).certificate
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     certificate.save(pathlib.Path(folder, "proof.json"))
    ...     loaded = el.Certificate.load(pathlib.Path(folder, "proof.json"))
    >>> loaded.statement, loaded.check()
    ('t(edge)^2 - t(star2) <= 0', True)
    """

    problem: KernelProblem
    bound: Fraction
    proof: FlagProof

    @property
    def proves_infeasible(self) -> bool:
        """Whether the statement is that 0 is negative, so that no kernel meets the constraints."""
        problem = self.problem
        return not collected(problem.objective.items()) and not problem.entropy and self.bound < 0

    @property
    def statement(self) -> str:
        """What is proved, as text."""
        problem = self.problem
        given = " and ".join(
            f"{polynomial_text(each.polynomial)} {each.relation} {each.target}" for each in problem.constraints
        )
        if self.proves_infeasible:
            return f"no kernel has {given}"
        entropy = (" + entropy" if problem.law.is_counting else " - I") if problem.entropy else ""
        left = (polynomial_text(problem.objective) + entropy).removeprefix("0 + ")
        left = "-I" if left == "0 - I" else left
        decimal = f"{float(self.bound):.12g}" if abs(self.bound) < 10**300 else "0"
        right = decimal if Fraction(decimal) == self.bound else self.bound
        return f"{left} <= {right}" + (f" given {given}" if given else "")

    @property
    def reason(self) -> str:
        """How the bound was reached."""
        twice = ", with each pair drawn twice" if self.proof.n_draws == 2 else ""
        names = " and ".join(dict.fromkeys(lemma.motif.name for lemma in self.proof.sidorenko))
        known = f", and Sidorenko's inequality for {names}" if names else ""
        return f"flag algebras on {self.proof.n_vertices} vertices{twice}{known}"

    @holds_precision
    def check(self) -> bool:
        """Tell whether the proof gives the bound. It uses exact and ball arithmetic, and no solver."""
        try:
            self._require_valid()
        except InvalidProof:
            return False
        return True

    def to_dict(self) -> dict[str, Any]:
        """Return what `save` writes.

        Raises
        ------
        InputError
            If a coefficient is irrational, or the base is not a named family with rational parameters.
        """
        return to_data(self.problem, self.bound, self.proof)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the statement and its proof as JSON.

        Parameters
        ----------
        path : str or path

        Raises
        ------
        InputError
            If the file cannot be written, or as for `to_dict`.
        """
        text = json.dumps(self.to_dict())
        try:
            with written_whole(Path(path)) as draft:
                draft.write_text(text + "\n", encoding="utf-8")
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot write the certificate: {error}") from None

    @classmethod
    @holds_precision
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a certificate that `save` wrote, and check it. Nothing in the file is run or taken on trust.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        Certificate
            Its `statement` says what the file proves.

        Raises
        ------
        InputError
            If the file is not a certificate, or its proof does not give its bound.
        """
        try:
            with Path(path).open("rb") as file:
                content = file.read(_MAX_FILE_BYTES + 1)
            data = json.loads(content) if len(content) <= _MAX_FILE_BYTES else None
        except (OSError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"cannot read a certificate from {path}: {error}") from None
        if len(content) > _MAX_FILE_BYTES:
            raise LimitError(f"{path} is past the limit of {_MAX_FILE_BYTES >> 20} MB for a certificate")
        problem, bound, proof = from_data(data)
        certificate = cls(problem=problem, bound=bound, proof=proof)
        certificate._require_valid()
        return certificate

    def _require_valid(self) -> None:
        if proved_bound(self.problem, self.proof) > self.bound:
            raise InvalidProof("the certificate is wrong: its proof does not give the bound that it states")

    def _title(self) -> str:
        return f"certificate: {self.statement}"

    def _rows(self) -> list[tuple[str, object]]:
        law = self.problem.law
        return [
            ("for", f"every kernel with values in [{law.support[0]}, {law.support[1]}]"),
            ("base", law if self.problem.entropy and not law.is_counting else None),
            ("by", self.reason),
        ]
