"""A table of estimates with their errors, intervals and tests."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from ergmlab._base.arguments import Number, to_level
from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result
from ergmlab._base.typesetting import html_table
from ergmlab.errors import InputError, LimitError
from ergmlab.inference.fitting.intervals import Profile
from ergmlab.inference.fitting.newton import Box
from ergmlab.inference.fitting.text_tables import aligned

Row: TypeAlias = dict[str, str | float | None]

_COLUMNS = {
    "estimate": ("estimate", ".6f"),
    "stderr": ("std. error", ".6f"),
    "mc_error": ("MC error", ".2g"),
    "low": ("2.5%", ".4f"),
    "high": ("97.5%", ".4f"),
    "z": ("z", ".2f"),
    "pvalue": ("p", ".2g"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Coefficients(Result):
    """Estimates in one convention, with their statistical covariance and, apart from it, their Monte Carlo one.

    Attributes
    ----------
    names : tuple of str
    beta : ndarray
        The estimates, in the order of `names`.
    covariance, mc_covariance : ndarray or None
        None where there is no valid one, and where nothing was simulated.
    wald_obstacle : str or None
        Why the standard errors give no intervals or tests, if they do not: the estimate is on a boundary or at a
        transition, or the base does not fit the weights.

    Examples
    --------
    >>> import networkx as nx
    >>> el.fit(nx.house_graph(), ["edge"]).statnet.names
    ('edges',)
    """

    names: tuple[str, ...]
    beta: Floats
    covariance: Floats | None
    mc_covariance: Floats | None = None
    wald_obstacle: str | None = None
    _box: Box | None = None
    _profile: Profile | None = None
    _contrasts: Floats | None = None
    """The matrix that gives these coefficients from those of the profile, if they differ."""

    @property
    def stderr(self) -> Floats | None:
        """The statistical standard errors, or None where no valid ones exist."""
        return None if self.covariance is None else np.sqrt(self.covariance.diagonal())

    @property
    def mc_error(self) -> Floats:
        """The standard deviation of each estimate from one seed to another. It is 0 if nothing was simulated."""
        return np.zeros(len(self.beta)) if self.mc_covariance is None else np.sqrt(self.mc_covariance.diagonal())

    def confidence_interval(self, level: Number = 0.95) -> Floats:
        """Return an interval for each coefficient.

        It is Wald's, allowing for both errors, and kept to the signs that a finite Z_n needs. An end that would lie
        past a phase transition is that of the profile likelihood instead.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        ndarray [names, 2]

        Raises
        ------
        InputError
            If there are no standard errors, or `wald_obstacle` says why they give no interval.
        """
        if self.stderr is None:
            raise InputError("this fit has no standard errors, so it has no intervals; its notes say why")
        if self.wald_obstacle:
            raise InputError(f"this fit has no intervals: {self.wald_obstacle}")
        z = _normal_quantile(level)
        margins = z * np.hypot(self.stderr, self.mc_error)[:, None] * [-1, 1] * self._reaches(z)
        return np.clip(self.beta + margins.T, *(self._box or (None, None))).T

    def table(self) -> list[Row]:
        """Return a row for each term: the estimate, its errors, its 95% interval and the Wald test that it is 0.

        Returns
        -------
        list of dict
            The keys are term and estimate and, if there is a covariance, stderr, mc_error (if anything was simulated),
            low, high, z, pvalue and note. An interval or a test that would not hold is None, and the note says why.
        """
        rows: list[Row] = [
            {"term": name, "estimate": value} for name, value in zip(self.names, self.beta.tolist(), strict=True)
        ]
        if self.covariance is None or self.stderr is None:
            return rows
        for position, row in enumerate(rows):
            row["stderr"] = float(self.stderr[position])
            if self.mc_covariance is not None:
                row["mc_error"] = float(self.mc_error[position])
            row |= {"low": None, "high": None, "z": None, "pvalue": None, "note": self.wald_obstacle}
        if self.wald_obstacle:
            return rows
        critical = _normal_quantile(0.95)
        scores = (self.beta / np.hypot(self.stderr, self.mc_error)).tolist()
        intervals = self.confidence_interval().tolist()
        for row, z, (low, high), reaches in zip(rows, scores, intervals, self._reaches(critical), strict=True):
            row |= {"low": low, "high": high}
            if reaches.min() < 1:
                row["note"] = "the interval stops at a phase transition, and is that of the profile likelihood"
            if abs(z) > critical or low <= 0 <= high:  # else 0 is past the transition, which Wald's test cannot see
                row |= {"z": z, "pvalue": max(math.erfc(abs(z) / math.sqrt(2)), 1e-300)}
        return rows

    def _reaches(self, z: float) -> Floats:
        """Return the share of Wald's margin that each interval keeps, below and above."""
        if self._profile is None:
            return np.ones((len(self.beta), 2))
        contrasts = np.eye(len(self.beta)) if self._contrasts is None else self._contrasts
        return np.array([[self._profile.reach(sign * contrast + 0.0, z) for sign in (-1, 1)] for contrast in contrasts])

    def _title(self) -> str:
        return "Coefficients"

    def _columns(self) -> list[list[str]]:
        rows = self.table()
        columns = [
            [heading, *(_cell(row[key], style) for row in rows)]
            for key, (heading, style) in _COLUMNS.items()
            if any(row.get(key) is not None for row in rows)
        ]
        if not self.wald_obstacle and any(row.get("note") for row in rows):
            columns.append(["interval", *("profile" if row["note"] else "Wald" for row in rows)])
        return columns

    def _rows(self) -> list[tuple[str, object]]:
        return list(aligned(list(zip(("", *self.names), *self._columns(), strict=True))))

    def _html(self, title: str) -> str:
        return html_table(title, zip(("", *self.names), *self._columns(), strict=True), "right")

    def _repr_html_(self) -> str:
        return self._html(self._title())


def _normal_quantile(level: Number) -> float:
    tail = float((1 - to_level(level, "level")) / 2)  # 1 - tail can round to 1
    if not tail:
        raise LimitError("level is too close to 1 for floats; use a lower one")
    return -NormalDist().inv_cdf(tail)


def _cell(value: str | float | None, style: str) -> str:
    if not isinstance(value, float):
        return "-"
    is_out_of_scale = style.endswith("f") and not (1e-3 <= abs(value) < 1e6 or value == 0)
    return format(value, ".4g" if is_out_of_scale else style)
