"""A fitted model, and its report."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ergmlab._base.arguments import to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.result import Result, plain
from ergmlab.errors import InputError
from ergmlab.inference.fitting.coefficients import Coefficients
from ergmlab.inference.fitting.data import Data, remarks
from ergmlab.inference.fitting.domain import ON_A_BOUNDARY, boundary_notes
from ergmlab.inference.fitting.groups import Group
from ergmlab.inference.fitting.hidden import HiddenPhases
from ergmlab.inference.fitting.independent import independent_fit
from ergmlab.inference.fitting.large_n import LargeN
from ergmlab.inference.fitting.ridge import Ridge
from ergmlab.models.ergm import ERGM
from ergmlab.terms.statnet import statnet_name
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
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
class Fit(Coefficients):
    """A fitted model. It has all that `Coefficients` has, in the order of the terms.

    Attributes
    ----------
    method : {"exact", "mple", "mcmle", "limit"}
    basis : str
        How the estimate and its errors were obtained.
    loglik, loglik_error : float or None
        The log of the probability of the labelled graphs (of their density, for a continuous base), and its Monte
        Carlo error. For a plain model this is statnet's. None for the MPLE, or where a note says so. For
        "limit", it uses psi in place of psi_n.
    null_loglik : float or None
        The log-likelihood with every coefficient 0. For weights, statnet reports `loglik` less this.
    seed, ess, n_draws, acceptance_rate
        The seed that repeats a simulated fit, the effective and actual sizes of its last sample, and the share of
        updates that changed a weight.
    ridge : Ridge or None
        For "limit" with several motifs: the set of coefficients that it cannot tell apart.
    notes : tuple of str
        Whatever qualifies the numbers.

    See Also
    --------
    fit, score_test, plot_fit

    Examples
    --------
    >>> import networkx as nx
    >>> fitted = el.fit(nx.house_graph(), ["edge"])
    >>> round(fitted.loglik, 4), round(fitted.table()[0]["pvalue"], 2)
    (-6.7301, 0.53)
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
    _hidden: dict[Group, HiddenPhases] | None = None
    _simulation_notes: tuple[str, ...] = ()
    """The notes that hold for anything simulated from this fit."""

    @classmethod
    def of(cls, data: Data, notes: list[str], **found: Any) -> Fit:
        """Build a fit from what an estimator found, with the notes that any fit of these data needs."""
        on_boundary = boundary_notes(data, found["beta"], found.get("_box"))
        if on_boundary:
            found["wald_obstacle"] = ON_A_BOUNDARY
        return cls(names=data.names, _data=data, notes=(*on_boundary, *notes, *remarks(data)), **found)

    @property
    def stderr(self) -> Floats | None:
        """The statistical standard errors: infinite on a ridge, and None where no valid ones exist."""
        return np.full(len(self.beta), math.inf) if self.ridge else super().stderr

    @cached_property
    def model(self) -> ERGM:
        """The fitted model. Where the graphs differ it has no attributes, nor a size if they differ in that.

        `model_of` gives the model of any one graph.
        """
        data = self._data
        if len(data.groups) == 1 and not data.has_only_densities:
            return self.model_of(int(data.groups[0].positions[0]))
        if data.spaces:
            raise InputError("each of these graphs has a sample space of its own; use .model_of(position)")
        return data.model(self.beta, data.groups[0].n if len(data.sizes) == 1 else None)

    def model_of(self, position: int) -> ERGM:
        """Return the fitted model of one graph, with its vertices, attributes and sample space.

        Parameters
        ----------
        position : int
            Which graph of the sample, from 0.

        Returns
        -------
        ERGM
        """
        data = self._data
        if (index := to_integer(position, "position", minimum=0)) >= len(data.sample):
            raise InputError(f"position={position} is past the last of {len(data.sample):,} graphs")
        space = data.spaces[index] if data.spaces else None
        return data.model_of(self.beta, Vertices.of(data.sample, index), space)

    @property
    def null_loglik(self) -> float | None:
        """The log-likelihood of the base alone, or of the uniform law on the sample space. None if that is unknown."""
        data = self._data
        if data.keeps:
            return -independent_fit(data).total_log_z if data.keeps == "edges" else None
        return data.base_loglik - data.n_pairs * math.log(data.measure.total_mass)

    @cached_property
    def statnet(self) -> Coefficients | None:
        """The coefficients of the raw counts, for a plain model on graphs of one size or one in statnet's names."""
        data = self._data
        if not data.has_only_densities:
            return self._own_table()
        if not data.measure.is_counting or len(data.sizes) > 1:
            return None
        matrix = data.count_map(*data.sizes).astype(float)
        return Coefficients(
            names=tuple(map(statnet_name, data.counted)),
            beta=matrix @ self.beta,
            covariance=None if self.covariance is None else matrix @ self.covariance @ matrix.T,
            mc_covariance=None if self.mc_covariance is None else matrix @ self.mc_covariance @ matrix.T,
            wald_obstacle=self.wald_obstacle,
            _profile=self._profile,
            _contrasts=matrix,
        )

    @property
    def aic(self) -> float | None:
        """Akaike's criterion, or None if there is no log-likelihood."""
        return None if self.loglik is None else 2 * len(self.beta) - 2 * self.loglik

    @property
    def bic(self) -> float | None:
        """Schwarz's criterion. As in statnet, each pair of vertices counts as an observation."""
        return None if self.loglik is None else len(self.beta) * math.log(self._data.n_pairs) - 2 * self.loglik

    @property
    def regime(self) -> Regime:
        """The regime of the fitted coefficients as n grows."""
        return self._large_n.regime

    @property
    def transition_distance(self) -> TransitionDistance:
        """How far the coefficients are from a phase transition of the limit."""
        return self._large_n.transition_distance

    def summary(self) -> str:
        """Return the report as text."""
        return self._text()

    def to_dict(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("stderr", "mc_error", "aic", "bic", "null_loglik")}
        if len(self._data.groups) == 1 or not self._data.spaces:
            derived["model"] = self.model
        tables = {"coefficients": self.table(), "statnet": self.statnet and self.statnet.table()}
        return super().to_dict() | plain(
            derived | tables | (self._large_n.results() if self._data.is_of_motifs else {})
        )

    @cached_property
    def _large_n(self) -> LargeN:
        return LargeN(self.model)

    def _own_table(self) -> Coefficients:
        return Coefficients(**{field.name: getattr(self, field.name) for field in fields(Coefficients)})

    def _tables(self) -> dict[str, Coefficients]:
        tables = {}
        if self._data.has_only_densities:
            tables["beta, in the weight exp(n^2 sum beta t(motif))"] = self._own_table()
        if self.statnet:
            statistic = "count(motif)" if self._data.is_of_motifs else "statistic"
            tables[f"statnet's, in the weight exp(sum theta {statistic})"] = self.statnet
        return tables

    def _title(self) -> str:
        data = self._data
        sizes = " to ".join(f"{n:,}" for n in dict.fromkeys((min(data.sizes), max(data.sizes))))
        graphs = f"{data.n_graphs:,} graph{'s' * (data.n_graphs > 1)} on {sizes} vertices"
        return f"{_TITLES[self.method]}: {graphs}" + ("" if data.measure.is_counting else f", base {data.measure}")

    def _rows(self) -> list[tuple[str, object]]:
        data = self._data
        offsets = [named for term, fixed in data.offsets for named in zip(term.names, fixed, strict=True)]
        likelihood = chains = None
        if self.loglik is not None:
            error = "" if self.loglik_error is None else f" (Monte Carlo error {self.loglik_error:.2g})"
            likelihood = f"{self.loglik:.6f}{error}, AIC {self.aic:.3f}, BIC {self.bic:.3f}"
        if self.ess:
            chains = f"{self.n_draws:,} draws worth {self.ess:,.0f}; {self.acceptance_rate:.0%} accepted"
        return [
            ("no intervals or tests", self.wald_obstacle),
            ("log-likelihood", likelihood),
            ("ridge", self.ridge and self.ridge.description),
            ("statnet's log-likelihood", self._statnet_loglik()),
            ("offsets", ", ".join(f"{name} {beta:.6g}" for name, beta in offsets) or None),
            ("sample space", data.groups[0].space if len(data.groups) == 1 else data.keeps and f"fixed {data.keeps}"),
            *(self._large_n.rows() if data.is_of_motifs else ()),
            ("method", f"{self.method}: {self.basis}"),
            ("chains", chains),
            ("seed", self.seed),
            *(("note", note) for note in self.notes),
        ]

    def _statnet_loglik(self) -> str | None:
        """Say what statnet would print, where it measures the log-likelihood from that of the null model."""
        data = self._data
        if self.loglik is None or self.null_loglik is None or data.is_of_motifs or (data.is_simple and not data.keeps):
            return None
        return f"{self.loglik - self.null_loglik:.6f}, which is the above less its value with all coefficients 0"

    def _text(self, columns: int | None = None) -> str:
        title, rest = super()._text(columns).split("\n", 1)
        lines = [title]
        for heading, table in self._tables().items():
            lines += [f"  {line}" for line in [heading, *table._text().split("\n")[1:]]]
        return "\n".join([*lines, rest])

    def _repr_html_(self) -> str:
        tables = "".join(table._html(heading) for heading, table in self._tables().items())
        return Result._repr_html_(self).replace("</caption>", f'</caption><tr><td colspan="2">{tables}</td></tr>', 1)


def require_fit_of_data(fitted: Fit) -> Data:
    """Return the data of a fit, to be compared with its model."""
    if not isinstance(fitted, Fit):
        raise InputError(f"this needs the result of fit(), got {type(fitted).__name__}")
    if fitted._data.targets is not None:
        raise InputError("a fit to target statistics has no data to compare with its model")
    return fitted._data
