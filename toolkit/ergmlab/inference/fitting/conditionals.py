"""The law of each weight given all the others. Their product over the pairs is the pseudo-likelihood."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab._numerics.tanh_sinh import tanh_sinh_rule
from ergmlab.errors import ConvergenceError, InputError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.groups import Group
from ergmlab.inference.fitting.newton import Cumulants
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.with_density import ContinuousMeasure
from ergmlab.models.spaces import SampleSpace
from ergmlab.sampling.steps import dynamics_for
from ergmlab.terms.change import JointChange

_CELLS_AT_ONCE = 1 << 18


class OutOfTimeError(ConvergenceError):
    """The time limit has passed, or surely would."""


class _Rows(NamedTuple):
    coefficients: Floats
    weights: Floats
    copies: Floats


class Rule(NamedTuple):
    """Nodes and log masses that stand for the base."""

    nodes: Floats
    log_masses: Floats


@dataclass(frozen=True)
class Powers:
    """Some powers of a weight, less their values at a centre. That cancels, and saves digits. The power 0 is [x != 0]."""

    exponents: tuple[float, ...]
    centre: float = 0.0

    def __call__(self, weights: Floats) -> Floats:
        """Return the values along a new last axis."""
        return self._raised(weights) - self._raised(np.array(self.centre))

    def _raised(self, weights: Floats) -> Floats:
        return np.where(weights[..., None] != 0, weights[..., None] ** np.array(self.exponents), 0)


@dataclass(frozen=True, eq=False)
class Indicators:
    """For each of some weights, whether a weight is that one. On a discrete base any function is a sum of these."""

    nodes: Floats

    def __call__(self, weights: Floats) -> Floats:
        return np.isclose(weights[..., None], self.nodes, rtol=1e-12, atol=0).astype(float)


@dataclass(frozen=True, eq=False)
class Conditionals:
    """Rows that each stand for `copies` pairs with the same observed weight and the same conditional law.

    As a function of one pair's weight x, statistic k is a constant plus sum_m coefficients[row, k, m] basis(x)[m].
    Called with beta, this is an exponential family whose log-likelihood is the log of the pseudo-likelihood.
    """

    coefficients: Floats
    weights: Floats
    copies: Floats
    rule: Rule
    basis: Powers | Indicators
    deadline: float = math.inf

    @classmethod
    def of(cls, data: Data, rule: Rule, stride: int = 1) -> Conditionals:
        """Read the observed pairs of the data: all of them on simple graphs, and else every `stride`-th."""
        spaces = {int(group.positions[0]): group.space for group in data.copies if group.is_completions}
        parts = []
        for group in data.groups:
            for position in group.positions.tolist():
                graph = data.sample[position]
                parts.append(_rows(data, group, graph, rule, stride, spaces.get(position)))
        return cls._joined(data, parts, rule)

    @classmethod
    def of_graph(cls, data: Data, group: Group, graph: GraphSample, rule: Rule) -> Conditionals:
        """Read every free pair of one graph that was drawn for a group."""
        return cls._joined(data, [_rows(data, group, graph, rule, 1, None)], rule)

    @classmethod
    def _joined(cls, data: Data, parts: list[_Rows], rule: Rule) -> Conditionals:
        coefficients, weights, copies = map(np.concatenate, zip(*parts, strict=True))
        powers = Powers(tuple(range(1, coefficients.shape[2] + 1)), data.mean_weight)
        return cls(coefficients, weights, copies, rule, powers if _is_polynomial(data) else Indicators(rule.nodes))

    def with_squares(self) -> Conditionals:
        """Add the sum of the squared weights as a last statistic."""
        n_lacking = max(0, 2 - self.coefficients.shape[2])
        coefficients = np.pad(self.coefficients, ((0, 0), (0, 1), (0, n_lacking)))
        if isinstance(self.basis, Indicators):
            coefficients[:, -1] = self.basis.nodes**2
            return replace(self, coefficients=coefficients)
        coefficients[:, -1, 1] = 1
        basis = replace(self.basis, exponents=tuple(range(1, coefficients.shape[2] + 1)))
        return replace(self, coefficients=coefficients, basis=basis)

    @property
    def observed(self) -> Floats:
        return np.einsum("p,pkm,pm->k", self.copies, self.coefficients, self.basis(self.weights))

    def __call__(self, beta: Floats) -> Cumulants:
        log_z = 0.0
        mean = np.zeros(len(beta))
        covariance = np.zeros((len(beta), len(beta)))
        for rows, log_totals, means, covariances in self._laws(beta):
            coefficients, copies = self.coefficients[rows], self.copies[rows]
            log_z += float(copies @ log_totals)
            mean += np.einsum("p,pkm,pm->k", copies, coefficients, means)
            weighted = coefficients @ covariances * copies[:, None, None]
            covariance += np.tensordot(weighted, coefficients, axes=([0, 2], [0, 2]))
        return Cumulants(log_z, mean, covariance)

    def variances(self, beta: Floats) -> Floats:
        """Return the conditional variance of the weight in each row."""
        basis = self.basis
        weight = basis.nodes if isinstance(basis, Indicators) else np.eye(len(basis.exponents))[0]
        return np.concatenate([covariances @ weight @ weight for *_, covariances in self._laws(beta)])

    def _laws(self, beta: Floats) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
        """Yield some rows at a time, with each law's log mass and the means and covariances of the basis."""
        powers = self.basis(self.rule.nodes)
        degree = powers.shape[1]
        products = (powers[:, :, None] * powers[:, None]).reshape(-1, degree**2)
        step = max(1, _CELLS_AT_ONCE // max(len(powers), degree**2))
        for start in range(0, len(self.weights), step):
            if start and time.monotonic() > self.deadline:
                raise OutOfTimeError("no fit: the time limit was reached in the steps to the MPLE; raise time_limit=")
            rows = slice(start, start + step)
            exponents = (beta @ self.coefficients[rows]) @ powers.T + self.rule.log_masses
            top = exponents.max(axis=1, keepdims=True)
            chances = np.exp(exponents - top)
            totals = chances.sum(axis=1, keepdims=True)
            means = chances @ powers / totals
            seconds = (chances @ products / totals).reshape(-1, degree, degree)
            yield rows, (top + np.log(totals))[:, 0], means, seconds - means[:, :, None] * means[:, None]


def _is_polynomial(data: Data) -> bool:
    return data.is_of_motifs or all(isinstance(own, JointChange) or own.is_polynomial for own in data.changes.values())


def _rows(
    data: Data, group: Group, graph: GraphSample, rule: Rule, stride: int, completions: SampleSpace | None
) -> _Rows:
    """Return the rows of one graph, without the pairs that its completions leave free."""
    if data.is_simple:
        return _tallied_rows(data, group, graph, completions)
    matrix = graph.to_numpy()[0]
    dynamics = dynamics_for(data.all_terms, group.vertices, data.measure)
    coefficients = dynamics.conditionals(matrix)
    if not _is_polynomial(data):
        if not isinstance(data.measure, DiscreteMeasure):
            raise InputError("the MPLE of these terms needs a discrete base; use method='auto'")
        n_numbers = coefficients[:, :, 0].size * len(rule.nodes)
        require_memory(32 * n_numbers, "the pseudo-likelihood", "use method='auto'")
        nodes = np.tile(rule.nodes, (len(coefficients), 1))
        powers = rule.nodes ** np.arange(1, coefficients.shape[2] + 1)[:, None]
        coefficients = coefficients @ powers + dynamics.other_changes(matrix, nodes)  # type: ignore[attr-defined]
    low, high = np.triu_indices(group.n, 1)
    taken = np.arange(len(low)) if completions is None else np.flatnonzero(~completions.is_free(low, high))
    taken = taken[::stride]
    return _Rows(coefficients[taken], matrix[low[taken], high[taken]], np.full(len(taken), float(stride)))


def _tallied_rows(data: Data, group: Group, graph: GraphSample, completions: SampleSpace | None) -> _Rows:
    from ergmlab.sampling.sparse.tally import tally_changes

    tally = tally_changes(data.all_terms, group.vertices, graph, group.space)
    changes, is_edge, copies = tally.changes, tally.is_edge, tally.copies
    if completions is not None:  # the unobserved pairs are subtracted, so that no table of all pairs is needed
        left_out = tally_changes(data.all_terms, group.vertices, graph, completions)
        both = np.column_stack([np.vstack([changes, left_out.changes]), np.append(is_edge, left_out.is_edge)])
        _, first, which = np.unique(both.round(9), axis=0, return_index=True, return_inverse=True)
        copies = np.bincount(which.ravel(), np.append(copies, -left_out.copies))
        kept = both[first[copies > 0]]
        changes, is_edge, copies = kept[:, :-1], kept[:, -1], copies[copies > 0]
    return _Rows(changes[:, :, None], is_edge.astype(float), copies.astype(float))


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
