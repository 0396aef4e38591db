"""A fitted model, and its summary."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ergmlab._base.arguments import Number, to_level
from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result, html_table, plain
from ergmlab.errors import ErgmlabError, InputError, LimitError
from ergmlab.inference.fitting.data import Data, quotients, remarks
from ergmlab.inference.fitting.newton import Box
from ergmlab.models.ergm import ERGM, statnet_name

if TYPE_CHECKING:
    from ergmlab.inference.fitting.limit import Ridge
    from ergmlab.limits.phases.transition_distance import TransitionDistance
    from ergmlab.limits.regime import Regime

Method = Literal["exact", "mple", "mcmle", "limit"]

_TITLES = {
    "exact": "Exact maximum likelihood",
    "mple": "Maximum pseudo-likelihood (MPLE)",
    "mcmle": "Monte Carlo maximum likelihood",
    "limit": "Maximum of the limiting likelihood",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Coefficients(Result):
    """Estimates in one convention, with their statistical covariance and, apart from it, their Monte Carlo one."""

    names: tuple[str, ...]
    beta: Floats
    covariance: Floats | None
    mc_covariance: Floats | None = None
    _box: Box | None = None

    @property
    def stderr(self) -> Floats | None:
        """The statistical standard errors, or None where no valid ones exist."""
        return None if self.covariance is None else np.sqrt(self.covariance.diagonal())

    @property
    def mc_error(self) -> Floats:
        """The standard deviation of each estimate from one seed to another. It is 0 if nothing was simulated."""
        return np.zeros(len(self.beta)) if self.mc_covariance is None else np.sqrt(self.mc_covariance.diagonal())

    def confidence_interval(self, level: Number = 0.95) -> Floats:
        """Return Wald intervals, [terms, 2], that allow for both errors and keep to where Z_n is finite."""
        if self.stderr is None:
            raise InputError("this fit has no standard errors, so it has no intervals; its notes say why")
        tail = float((1 - to_level(level, "level")) / 2)  # 1 - tail can round to 1
        if not tail:
            raise LimitError("level is too close to 1 for floats; use a lower one")
        margin = -NormalDist().inv_cdf(tail) * np.hypot(self.stderr, self.mc_error)
        return np.clip([self.beta - margin, self.beta + margin], *(self._box or (None, None))).T

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each term: the estimate, its errors, its 95% interval and the Wald test that it is 0."""
        rows: list[dict[str, Any]] = [
            {"term": name, "estimate": value} for name, value in zip(self.names, self.beta.tolist(), strict=True)
        ]
        if self.covariance is None or self.stderr is None:
            return rows
        for row, stderr, mc_error, (low, high) in zip(
            rows, self.stderr.tolist(), self.mc_error.tolist(), self.confidence_interval().tolist(), strict=True
        ):
            z = row["estimate"] / math.hypot(stderr, mc_error)
            row |= {"stderr": stderr} | ({} if self.mc_covariance is None else {"mc_error": mc_error})
            row |= {"low": low, "high": high, "z": z, "pvalue": max(math.erfc(abs(z) / math.sqrt(2)), 1e-300)}
        return rows

    def _title(self) -> str:
        return "Coefficients"

    def _columns(self) -> list[list[str]]:
        headings = {"stderr": "std. error", "mc_error": "MC error", "low": "2.5%", "high": "97.5%", "pvalue": "p"}
        formats = {"estimate": ".6f", "stderr": ".6f", "mc_error": ".2g", "z": ".2f", "pvalue": ".2g"}
        rows = self.table()
        return [
            [headings.get(key, key), *(_cell(row[key], formats.get(key, ".4f")) for row in rows)]
            for key in list(rows[0])[1:]
        ]

    def _rows(self) -> list[tuple[str, object]]:
        padded = ([cell.rjust(max(map(len, column))) for cell in column] for column in self._columns())
        return list(zip(("", *self.names), map("  ".join, zip(*padded, strict=True)), strict=True))

    def _html(self, title: str) -> str:
        return html_table(title, zip(("", *self.names), *self._columns(), strict=True), "right")

    def _repr_html_(self) -> str:
        return self._html(self._title())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Coefficients):
    """A fitted model. `beta`, `stderr` and `mc_error` follow the order of the motifs.

    Attributes
    ----------
    method : {"exact", "mple", "mcmle", "limit"}
    basis : str
        How the estimate and its errors were obtained.
    loglik, loglik_error : float or None
        The log of the probability of the labelled graphs (of their density, for a continuous base), and its Monte
        Carlo error. For a plain model this is statnet's. None for the MPLE, or where a note says so. For
        "limit", it uses psi in place of psi_n.
    seed, ess, n_draws, acceptance_rate
        The seed that repeats a simulated fit, the effective and actual sizes of its last sample, and the share of
        updates that changed a weight.
    ridge : Ridge or None
        For "limit" with several motifs: the set of coefficients that it cannot tell apart.
    notes : tuple of str
        Whatever qualifies the numbers.
    """

    method: Method
    basis: str
    loglik: float | None = None
    loglik_error: float | None = None
    seed: int | None = None
    ess: float | None = None
    n_draws: int | None = None
    acceptance_rate: float | None = None
    ridge: Ridge | None = None
    notes: tuple[str, ...] = ()
    _data: Data
    _chains: Floats | None = None

    @classmethod
    def of(cls, data: Data, notes: list[str], **fields: Any) -> Fit:
        return cls(names=tuple(data.names), _data=data, notes=(*notes, *remarks(data)), **fields)

    @property
    def stderr(self) -> Floats | None:
        """The statistical standard errors: infinite on a ridge, and None where no valid ones exist."""
        return np.full(len(self.beta), math.inf) if self.ridge else super().stderr

    @cached_property
    def model(self) -> ERGM:
        """The fitted model. It has no `n_vertices` if the graphs differ in size."""
        return self._data.model(self.beta, None if len(self._data.sizes) > 1 else next(iter(self._data.sizes)))

    @cached_property
    def statnet(self) -> Coefficients | None:
        """The coefficients of the raw counts, for a plain model on graphs of one size."""
        data = self._data
        if data.base is not None or len(data.sizes) > 1:
            return None
        matrix = data.count_map(*data.sizes).astype(float)
        covariance, mc = (None if v is None else matrix @ v @ matrix.T for v in (self.covariance, self.mc_covariance))
        names = tuple(map(statnet_name, quotients(data.motifs)))
        return Coefficients(names=names, beta=matrix @ self.beta, covariance=covariance, mc_covariance=mc)

    @property
    def aic(self) -> float | None:
        return None if self.loglik is None else 2 * len(self.beta) - 2 * self.loglik

    @property
    def bic(self) -> float | None:
        """As in statnet, each pair of vertices counts as an observation."""
        return None if self.loglik is None else len(self.beta) * math.log(self._data.n_pairs) - 2 * self.loglik

    @cached_property
    def regime(self) -> Regime:
        """The regime of the fitted coefficients as n grows."""
        from ergmlab.limits.regime import regime

        return regime(self.model)

    @cached_property
    def transition_distance(self) -> TransitionDistance:
        """How far the coefficients are from a phase transition of the limit."""
        from ergmlab.limits.phases.transition_distance import transition_distance

        return transition_distance(self.model)

    def summary(self) -> str:
        """Return the report as text."""
        return self._text()

    def to_dict(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("stderr", "mc_error", "aic", "bic", "model")}
        tables = {"coefficients": self.table(), "statnet": self.statnet and self.statnet.table()}
        limits = {name: self._attempt(name) for name in ("regime", "transition_distance")}
        return super().to_dict() | plain(derived | tables | limits)

    def _attempt(self, name: str) -> Any:
        """A limit that is out of reach must not hide the fit."""
        try:
            return getattr(self, name)
        except ErgmlabError as error:
            return f"not available: {error}"

    def _title(self) -> str:
        data = self._data
        sizes = " to ".join(f"{n:,}" for n in dict.fromkeys((min(data.sizes), max(data.sizes))))
        graphs = f"{data.n_graphs:,} graph{'s' * (data.n_graphs > 1)} on {sizes} vertices"
        return f"{_TITLES[self.method]}: {graphs}" + ("" if data.base is None else f", base {data.base}")

    def _tables(self) -> dict[str, Coefficients]:
        own = Coefficients(**{name: getattr(self, name) for name in Coefficients.__dataclass_fields__})
        tables = {"beta, in the weight exp(n^2 sum beta t(motif))": own}
        return tables | ({"statnet's, in the weight exp(sum theta count(motif))": self.statnet} if self.statnet else {})

    def _rows(self) -> list[tuple[str, object]]:
        likelihood = None
        if self.loglik is not None:
            error = "" if self.loglik_error is None else f" (Monte Carlo error {self.loglik_error:.2g})"
            likelihood = f"{self.loglik:.6f}{error}, AIC {self.aic:.3f}, BIC {self.bic:.3f}"
        regime, distance = self._attempt("regime"), self._attempt("transition_distance")
        return [
            ("log-likelihood", likelihood),
            ("ridge", self.ridge and self.ridge.description),
            ("regime", regime if isinstance(regime, str) else f"{regime.name} as n grows: {regime.reason}"),
            ("transition", distance if isinstance(distance, str) else _nearest_jumps(distance)),
            ("method", f"{self.method}: {self.basis}"),
            (
                "chains",
                self.ess and f"{self.n_draws:,} draws worth {self.ess:,.0f}; {self.acceptance_rate:.0%} accepted",
            ),
            ("seed", self.seed),
            *(("note", note) for note in self.notes),
        ]

    def _table_text(self) -> str:
        return "\n".join(
            "\n  ".join([f"  {heading}", *table._text().split("\n")[1:]]) for heading, table in self._tables().items()
        )

    def _text(self, columns: int | None = None) -> str:
        title, rest = super()._text(columns).split("\n", 1)
        return f"{title}\n{self._table_text()}\n{rest}"

    def _repr_html_(self) -> str:
        tables = "".join(table._html(heading) for heading, table in self._tables().items())
        return Result._repr_html_(self).replace("</caption>", f'</caption><tr><td colspan="2">{tables}</td></tr>', 1)


def _nearest_jumps(found: TransitionDistance) -> str:
    jumps = [
        f"{name} moves by {far:.3g}" for name, far in found.distances.items() if far is not None and far < math.inf
    ]
    where = f"the limit jumps if {' or if '.join(jumps)}" if jumps else "no one coefficient leads to a jump"
    return f"{found.verdict}; {where}" if found.distances else found.verdict


def _cell(value: float, style: str) -> str:
    return format(value, ".4g" if style.endswith("f") and not (1e-3 <= abs(value) < 1e6 or value == 0) else style)
