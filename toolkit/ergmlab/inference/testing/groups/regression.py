"""The groups' effects in a linear model, with a variance that does not assume equal spreads.

A unit's value is its block's level, plus a linear function of its covariates, plus its group's effect, plus an error.
Taking the blocks and the covariates out of the groups' indicators leaves the directions in which the groups are
tested. In an orthonormal basis Q of those, the estimate is u = Q'y, and its covariance is estimated by

    V = sum_i Q_i Q_i' e_i^2 / (1 - h_i),

with e the residuals and h the leverages (HC2; MacKinnon and White, 1985). For two plain groups u / sqrt(V) is Welch's
t. Where the blocks are subjects, the terms Q_i e_i of one subject are added before they are squared, which allows for
any correlation between its graphs, and gives the paired t for two groups.

Arrays of values have the shape [samples, units].
"""

from __future__ import annotations

import math

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._base.wording import some
from ergmlab.inference.testing.groups.design import Design, UntestableError

_NEGLIGIBLE = 1e-9
"""A share of a length that is put down to rounding."""
_SUBJECTS_FOR_EACH_EFFECT = 3
"""With fewer, a covariance of several effects that is estimated from the subjects is nearly singular."""


class Regression:
    """The linear algebra of one design.

    Attributes
    ----------
    contrasts : ndarray
        An array [units, groups - 1]: the indicator of each group but the last, less what blocks and covariates explain.
    directions : ndarray
        The orthonormal basis Q of the contrasts. A single one keeps its sign.
    freedom : int
        The number of units, less that of the levels, slopes and effects that are fitted.
    inflations : ndarray
        The factor that gives a unit's residual the variance of its error.
    confounding : float
        The largest share of a contrast, within blocks, that the covariates explain.
    """

    def __init__(self, design: Design) -> None:
        design.require_connected()
        self.design = design
        self._sizes = np.bincount(design.blocks)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._covariates = self._basis_of_covariates()

        indicators = self._within_blocks(np.eye(design.n_groups)[:-1, design.groups])
        self.contrasts = self.less_covariates(indicators).T
        overlaps = self._covariates.T @ np.linalg.qr(indicators.T)[0]
        self.confounding = float(np.linalg.norm(overlaps, 2)) ** 2 if overlaps.size else 0.0
        self.freedom = len(design) - design.n_blocks - self._covariates.shape[1] - (design.n_groups - 1)
        self._require_testable()
        basis, triangle = np.linalg.qr(self.contrasts)
        self.directions = basis * np.sign(np.diag(triangle))
        self._fitted = np.hstack([self._covariates, self.directions])

        # What a block's own level leaves of each error's variance, and the share of that which the fit leaves.
        after_level = 1 - 1 / self._sizes[design.blocks]
        after_fit = 1 - (self._fitted**2).sum(axis=1) / after_level
        # A unit that is fitted perfectly, such as a group of one, shows no spread, and is given the pooled one.
        self._is_pooled = after_fit < _NEGLIGIBLE
        left = after_fit if design.blocks_are_subjects else after_fit * after_level
        self.inflations = 1 / np.sqrt(np.where(self._is_pooled, np.inf, left))
        n_effects = design.n_groups - 1
        has_few_subjects = n_effects > 1 and design.n_blocks < _SUBJECTS_FOR_EACH_EFFECT * n_effects
        if design.blocks_are_subjects and (has_few_subjects or self._is_pooled.any()):
            self._is_pooled = np.ones(len(design), dtype=bool)

    @property
    def pools_spreads(self) -> bool:
        return bool(self._is_pooled.all())

    def adjusted(self, values: Floats) -> Floats:
        """Return the values less what the blocks and the covariates explain."""
        return self.less_covariates(self._within_blocks(values))

    def less_covariates(self, values: Floats) -> Floats:
        return values - (values @ self._covariates) @ self._covariates.T

    def residuals(self, values: Floats) -> Floats:
        """Return what the whole model leaves, of values that sum to 0 in each block."""
        return values - (values @ self._fitted) @ self._fitted.T

    def covariances(self, first: Floats, second: Floats) -> Floats:
        """Return V for each sample, as a bilinear form in two arrays of residuals."""
        if self.design.blocks_are_subjects and not self.pools_spreads:
            return self._subject_sums(first) @ self._subject_sums(second).mT
        variances = first * second
        pooled = variances.sum(axis=1, keepdims=True) / self.freedom if self._is_pooled.any() else None
        variances *= self.inflations**2
        if pooled is not None:
            variances[:, self._is_pooled] = pooled
        return np.stack([variances @ (self.directions * column[:, None]) for column in self.directions.T], axis=1)

    def _subject_sums(self, residuals: Floats) -> Floats:
        return np.add.reduceat(residuals[:, None] * (self.directions.T * self.inflations), self._starts, axis=2)

    def _within_blocks(self, values: Floats) -> Floats:
        means = np.add.reduceat(values, self._starts, axis=-1) / self._sizes
        return values - means[..., self.design.blocks]

    def _basis_of_covariates(self) -> Floats:
        """Return an orthonormal basis of the covariates within blocks. Those that add nothing drop out."""
        columns = self.design.covariates.T
        if not columns.size:
            return np.empty((len(self.design), 0))
        offsets = columns - columns[:, :1]
        # Equal values can differ by rounding once they have been averaged, which must not pass for variation.
        ranges = np.maximum(np.abs(offsets).max(axis=1), 1e-5 * np.abs(columns).max(axis=1))
        scaled = self._within_blocks(offsets / np.where(ranges > 0, ranges, 1)[:, None])
        basis, lengths, _ = np.linalg.svd(scaled.T, full_matrices=False)
        return basis[:, lengths > _NEGLIGIBLE * math.sqrt(len(self.design))]

    def _require_testable(self) -> None:
        if self.confounding > 1 - _NEGLIGIBLE and self.freedom >= 0:
            raise UntestableError(
                f"the groups are confounded with {some(self.design.covariate_names)}: knowing that tells some of the "
                "groups apart exactly, so a difference could be due to either; leave it out to test both together"
            )
        if self.freedom < 1:
            raise UntestableError(
                f"{len(self.design)} values are too few for {len(self.design) - self.freedom} levels, slopes and "
                "effects, as none is left to show the spread; use more graphs, or fewer groups, strata or covariates"
            )
