"""The law of each weight given all the others. Their product over the pairs is the pseudo-likelihood."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import Floats, Indices
from ergmlab._base.resources import require_memory
from ergmlab._numerics.tanh_sinh import tanh_sinh_rule
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.chains import OutOfTimeError
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.newton import Cumulants
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.with_density import ContinuousMeasure
from ergmlab.sampling.steps import dynamics_for
from ergmlab.terms.vertices import Vertices

_CELLS_AT_ONCE = 1 << 18


class Rule(NamedTuple):
    """Nodes and log masses that stand for the base."""

    nodes: Floats
    log_masses: Floats


@dataclass(frozen=True, eq=False)
class Conditionals:
    """Rows that each stand for `copies` pairs with the same observed weight and the same conditional law.

    As a function of one pair's weight x, statistic k is a constant plus sum_m polynomials[row, k, m] x^(m + 1). Called
    with coefficients, this is an exponential family whose log-likelihood is the log of the pseudo-likelihood.
    """

    polynomials: Floats
    weights: Floats
    copies: Indices
    rule: Rule
    centre: float
    deadline: float = math.inf

    @classmethod
    def of(cls, data: Data, sample: GraphSample, rule: Rule, stride: int = 1) -> Conditionals:
        """Read every `stride`-th pair of some graphs."""
        parts = []
        n_pairs = 0
        for graph in sample[sample.n_vertices > 1]:
            matrix = graph.to_numpy()[0]
            taken = slice(-n_pairs % stride, None, stride)
            n_pairs += math.comb(len(matrix), 2)
            polynomials = dynamics_for(data.terms, Vertices(len(matrix)), data.measure).conditionals(matrix)[taken]
            weights = matrix[np.triu_indices(len(matrix), 1)][taken]
            copies = np.ones(len(weights), np.intp)
            if data.is_simple:  # few rows differ; a sum with unrelated factors tells them apart
                factors = np.exp(np.arange(len(data.terms) + 1) / math.pi)
                keys = polynomials[:, :, 0] @ factors[1:] + weights
                _, rows, copies = np.unique(keys, return_index=True, return_counts=True)
                polynomials, weights = polynomials[rows], weights[rows]
            parts.append((polynomials, weights, stride * copies))
        polynomials, weights, copies = map(np.concatenate, zip(*parts, strict=True))
        return cls(polynomials, weights, copies, rule, data.mean_weight)

    def with_squares(self) -> Conditionals:
        """Add the sum of the squared weights as a last statistic."""
        polynomials = np.pad(self.polynomials, ((0, 0), (0, 1), (0, max(0, 2 - self.polynomials.shape[2]))))
        polynomials[:, -1, 1] = 1
        return replace(self, polynomials=polynomials)

    def powers(self, weights: Floats) -> Floats:
        """Return x, x^2, ... along a new axis, less their values at the centre. That cancels, and saves digits."""
        degrees = np.arange(1, self.polynomials.shape[2] + 1)
        return weights[..., None] ** degrees - self.centre**degrees

    @property
    def observed(self) -> Floats:
        return np.einsum("p,pkm,pm->k", self.copies, self.polynomials, self.powers(self.weights))

    def __call__(self, beta: Floats) -> Cumulants:
        log_z = 0.0
        mean = np.zeros(len(beta))
        covariance = np.zeros((len(beta), len(beta)))
        for rows, log_totals, means, covariances in self._laws(beta):
            polynomials, copies = self.polynomials[rows], self.copies[rows]
            log_z += float(copies @ log_totals)
            mean += np.einsum("p,pkm,pm->k", copies, polynomials, means)
            weighted = polynomials @ covariances * copies[:, None, None]
            covariance += np.tensordot(weighted, polynomials, axes=([0, 2], [0, 2]))
        return Cumulants(log_z, mean, covariance)

    def least_variance(self, beta: Floats) -> float:
        """Return the least conditional variance of any weight."""
        return min(float(covariances[:, 0, 0].min()) for *_, covariances in self._laws(beta))

    def _laws(self, beta: Floats) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
        """Yield some rows at a time, with each law's log mass and the means and covariances of the powers."""
        powers = self.powers(self.rule.nodes)
        degree = powers.shape[1]
        products = (powers[:, :, None] * powers[:, None]).reshape(-1, degree**2)
        step = max(1, _CELLS_AT_ONCE // len(powers))
        for start in range(0, len(self.weights), step):
            if start and time.monotonic() > self.deadline:
                raise OutOfTimeError("no fit: the time limit was reached in the steps to the MPLE; raise time_limit=")
            rows = slice(start, start + step)
            exponents = (beta @ self.polynomials[rows]) @ powers.T + self.rule.log_masses
            top = exponents.max(axis=1, keepdims=True)
            chances = np.exp(exponents - top)
            totals = chances.sum(axis=1, keepdims=True)
            means = chances @ powers / totals
            seconds = (chances @ products / totals).reshape(-1, degree, degree)
            yield rows, (top + np.log(totals))[:, 0], means, seconds - means[:, :, None] * means[:, None]


def base_rule(data: Data, fineness: int = 1) -> Rule:
    """Return a rule for the base over a window that reaches 10 standard deviations past the observed weights."""
    measure = data.measure
    seen = data.distinct_weights[0]
    reach = 10 * fineness * math.sqrt(data.weight_variance or float(measure.variance))
    reach += 10 * isinstance(measure, DiscreteMeasure)  # small counts have a long tail beside their deviation
    low = max(seen.min() - reach, float(measure.support[0]))
    high = min(seen.max() + reach, float(measure.support[1]))
    if isinstance(measure, DiscreteMeasure):
        if hasattr(measure, "values"):
            nodes = np.array(measure.values, float)
        else:
            require_memory(256 * (high - low), "the pseudo-likelihood of weights this far apart", "use method='auto'")
            nodes = np.arange(math.ceil(low), high + 0.5)
        return Rule(nodes, measure.log_density(nodes))
    if not isinstance(measure, ContinuousMeasure):
        raise InputError(f"the MPLE needs a base with atoms or a density, but {measure} has both; use method='auto'")
    # The tanh-sinh rule bears a pole at an end. Splitting at the mean puts the Laplace law's kink at one.
    middle = float(measure.mean) if low < float(measure.mean) < high else (low + high) / 2
    nodes, log_widths = tanh_sinh_rule(low, middle, high, 120 * fineness**2 + 1)
    log_masses = measure.log_density(nodes) + log_widths
    return Rule(nodes[np.isfinite(log_masses)], log_masses[np.isfinite(log_masses)])
