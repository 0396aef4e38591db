"""Tests of a fitted model against the larger one with more terms."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from ergmlab._base.arguments import Seed, to_choice, to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result
from ergmlab.errors import ConvergenceError, InputError, NoEstimateError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs
from ergmlab.inference.fitting.chains import Chains, total_moments
from ergmlab.inference.fitting.data import Data, MotifTerm
from ergmlab.inference.fitting.enumerated import enumerated_families, is_enumerable
from ergmlab.inference.fitting.exact import fit_exact
from ergmlab.inference.fitting.existence import require_inside_bounds, require_no_extreme
from ergmlab.inference.fitting.hidden import HiddenPhases
from ergmlab.inference.fitting.independent import independent_families, independent_fit
from ergmlab.inference.fitting.iteration import Iteration
from ergmlab.inference.fitting.newton import combined, distance, inverse, is_singular
from ergmlab.inference.fitting.observing import require_no_isolated_vertex
from ergmlab.inference.fitting.result import Fit
from ergmlab.inference.fitting.simulation import EFFECTIVE_DRAWS, settled, simulated_samples
from ergmlab.inference.testing.calibration import seeded
from ergmlab.inference.testing.extremes import Scores
from ergmlab.inference.testing.resampling import monte_carlo
from ergmlab.terms.count import Count
from ergmlab.terms.density import Density
from ergmlab.terms.formulas.formula import FormulaLike, bind_formula
from ergmlab.terms.term import Term

USUAL_MOTIFS = ("edge", "star2", "triangle", "C4")
_CHI2_DRAWS = 4000
"""The bootstrap allows for the noise in its moments, and the chi-square law does not."""
_REFIT_PRECISION = 0.2


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoreTest(Result):
    """The score test that the coefficients of further motifs, or of a formula's further terms, are 0.

    Attributes
    ----------
    statistic : float
        U' V^-1 U, for the further motifs' score U and its variance V once the fitted motifs are accounted for.
    pvalue, stderr, n_resamples, seed
        The p-value; if it is simulated, its Monte Carlo error, the replicates behind it, and the seed.
    chi2_pvalue : float
        From the chi-square law with `df` degrees of freedom, which needs many graphs.
    z : ndarray
        Each further motif's score over its standard deviation: positive if the data have more than the fit expects.
    observed, expected : ndarray
        Each further motif's total over the graphs, in the data and under the fit. On simple graphs these are numbers of
        copies. On weighted graphs they are n^2 times densities.
    motifs : tuple of str
        The names of the further statistics.
    null, method, basis : str
        The fitted motifs, the calibration, and how the p-value was obtained.
    notes : tuple of str
        What is known of the fitted model's phases, and of its base.

    Examples
    --------
    >>> import networkx as nx
    >>> test = el.score_test(el.fit(nx.house_graph(), ["edge"]), ["triangle"], "chi-square")
    >>> test.observed.tolist(), test.expected.round(2).tolist()
    ([1.0], [2.16])
    """

    statistic: float
    df: int
    pvalue: float
    chi2_pvalue: float
    method: str
    basis: str
    motifs: tuple[str, ...]
    null: str
    z: Floats
    observed: Floats
    expected: Floats
    stderr: float | None = None
    n_resamples: int | None = None
    seed: int | None = None
    notes: tuple[str, ...] = ()
    _unit: str

    def _title(self) -> str:
        return f"Score test of the fitted {self.null} model against {', '.join(self.motifs)}"

    def _rows(self) -> list[tuple[str, object]]:
        simulated = self.stderr and f" (Monte Carlo error {self.stderr:.2g}, {self.n_resamples:,} resamples)"
        return [
            ("statistic", f"{self.statistic:.5g}, with {self.df} degree{'s' * (self.df > 1)} of freedom"),
            ("p-value", f"{self.pvalue:.4g}{simulated or ''}"),
            ("chi-square p-value", simulated and f"{self.chi2_pvalue:.4g}"),
            *(
                (
                    f"{'deficit' if z < 0 else 'excess'} of {name}",
                    f"{z:+.2f} standard deviations: {self._unit} {observed:,.6g}, against {expected:,.4g} expected",
                )
                for name, z, observed, expected in zip(self.motifs, self.z, self.observed, self.expected, strict=True)
            ),
            ("method", f"{self.method}: {self.basis}"),
            ("seed", self.seed),
            *(("note", note) for note in self.notes),
        ]


class _Score(NamedTuple):
    """The further terms' score and its variance, less their regression on the fitted terms."""

    value: Floats
    variance: Floats

    @property
    def statistic(self) -> float:
        return distance(self.value, self.variance) ** 2


def score_test(
    fitted: Fit,
    motifs: Iterable[MotifLike] | None = None,
    method: Literal["bootstrap", "chi-square"] = "bootstrap",
    rng: Seed = None,
    *,
    formula: FormulaLike | None = None,
    n_resamples: int = 199,
) -> ScoreTest:
    """Test a fitted model's goodness of fit by the Lagrange multiplier (score) test against further motifs.

    This is section 2.2 of "Maximum entropy based testing in network models", which inverts once too often: the
    statistic is lambda' (R J^-1 R') lambda / n. The larger model is never fitted, so it may be a degenerate one.

    Parameters
    ----------
    fitted : Fit
        A maximum likelihood fit of the null model.
    motifs : list of motifs, optional
        The motifs to add; those already in the model are passed over. By default edge, star2, triangle and C4.
        On simple graphs each adds its number of copies, and on weighted graphs its density.
    method : {"bootstrap", "chi-square"}
        The parametric bootstrap draws samples like the data from the fit, and refits each. The chi-square law is
        quick, but right only for many graphs.
    rng : int or numpy.random.Generator, optional
        A seed, or a generator to advance.
    formula : str, Formula, Term, or a list of these, optional
        The terms to add, in statnet's syntax, in place of `motifs`. Those already in the model are passed over.
    n_resamples : int
        The number of bootstrap samples.

    Returns
    -------
    ScoreTest

    Raises
    ------
    InputError
        If the fit is not by maximum likelihood, or the motifs add nothing to it.
    ConvergenceError
        If chains of the fitted model leave the phase of the data, or too few of its samples can be refitted.

    See Also
    --------
    fit, plot_fit
    gof_test : A test of a model that was fixed before the data were seen.

    Examples
    --------
    >>> import networkx as nx
    >>> clustered = el.fit(nx.ring_of_cliques(4, 5), ["edge"])
    >>> el.score_test(clustered, ["triangle"], rng=0, n_resamples=19).pvalue
    0.05
    """
    method = to_choice(method, "method", ("bootstrap", "chi-square"))
    n_resamples = to_integer(n_resamples, "n_resamples", minimum=1)
    generator, seed = seeded(rng)
    if not isinstance(fitted, Fit) or fitted.method not in ("exact", "mcmle"):
        raise InputError("a score test needs a maximum likelihood fit; pass the result of fit() with method='auto'")
    data = fitted._data
    if data.targets is not None:
        raise InputError("a fit to target statistics has no data to be tested on")
    if formula is not None and motifs is not None:
        raise InputError("give either motifs or formula=, not both")
    wider = _with_motifs(data, motifs) if formula is None else _with_formula(data, formula)
    further = wider.names[len(data.names) :]
    score = _score(wider, data, fitted.beta, EFFECTIVE_DRAWS if method == "bootstrap" else _CHI2_DRAWS, generator)
    if is_singular(score.variance):
        raise InputError(
            f"under the fitted model {', '.join(further)} are constant or collinear, given the fitted "
            "terms, so they cannot test it; choose other terms"
        )
    from scipy.special import chdtrc

    tail = max(float(chdtrc(len(further), score.statistic)), 1e-300)
    is_exact = _has_exact_moments(wider)
    moments = "exact moments" if is_exact else "simulated moments"
    result = ScoreTest(
        statistic=score.statistic,
        df=len(further),
        pvalue=tail,
        chi2_pvalue=tail,
        method=method,
        basis=f"the limit law for many independent graphs, with {moments}",
        motifs=further,
        null=" + ".join(data.names),
        z=score.value / np.sqrt(score.variance.diagonal()),
        observed=wider.values.sum(axis=0)[len(data.names) :],
        expected=wider.values.sum(axis=0)[len(data.names) :] - score.value,
        seed=None if method == "chi-square" and is_exact else seed,
        notes=fitted._simulation_notes,
        _unit="total" if formula is not None else "copies" if data.is_simple else "n^2 t",
    )
    if method == "chi-square":
        return result
    skipped: list[Exception] = []
    replicates = _replicates(fitted, wider, n_resamples, generator, skipped)
    (found,) = monte_carlo(
        [Scores],
        np.array([score.statistic]),
        draw=lambda size: np.array(list(islice(replicates, size))),
        n_resamples=n_resamples,
        batch_size=1,
        alternative="greater",
        method=method,
        basis=f"samples drawn from the fitted model and refitted, with {moments}",
    )
    redrawn = f"; {len(skipped)} with no fit were drawn again, since the data have one" * bool(skipped)
    return replace(
        result, pvalue=found.pvalue or 1.0, stderr=found.stderr, n_resamples=n_resamples, basis=found.basis + redrawn
    )


def reported_terms(data: Data, motifs: Iterable[Motif]) -> tuple[MotifTerm, ...]:
    """Return what to compare with a fit: copies on simple graphs, since a density holds smaller motifs too."""
    return tuple(Count(motif) if data.is_simple else Density(motif) for motif in motifs)


def _with_motifs(data: Data, motifs: Iterable[MotifLike] | None) -> Data:
    """Add the motifs that are not in the model already, nor held fixed by its constraint."""
    fixed = {"edges": ("edge",), "degrees": ("edge", "star2")}.get(data.keeps or "", ())
    usual = as_motifs([name for name in USUAL_MOTIFS if name not in fixed])
    usual = tuple(motif for motif in usual if motif.n_vertices <= max(data.sizes))
    given = dict.fromkeys(usual if motifs is None else as_motifs(motifs))
    further = tuple(motif for motif in given if motif not in data.motifs)
    if not further:
        raise InputError("a fit matches its own motifs by construction; give motifs that are not in the model")
    require_no_isolated_vertex(further)
    return data.with_terms(reported_terms(data, further))


def _with_formula(data: Data, formula: FormulaLike) -> Data:
    bound = bind_formula(formula, data.sample, weighted=not data.is_simple)

    def is_fitted(term: Term) -> bool:
        is_motif = isinstance(term, MotifTerm) and set(Data(data.sample, (term,), data.measure).motifs) <= {
            *data.motifs
        }
        return is_motif or set(term.names) <= set(data.names)

    further = tuple(term for term in bound.terms if not is_fitted(term))
    if not further:
        raise InputError("a fit matches its own terms by construction; give terms that are not in the model")
    return replace(data.with_terms(further), sample=bound.graphs)


def _has_exact_moments(wider: Data) -> bool:
    return _is_sum_over_pairs(wider) or is_enumerable(wider)


def _is_sum_over_pairs(wider: Data) -> bool:
    return wider.has_independent_pairs and not wider.is_of_motifs


def _score(wider: Data, data: Data, beta: Floats, n_draws: int, rng: np.random.Generator) -> _Score:
    """The regression on the fitted terms also removes, to first order, any Monte Carlo error in `beta`."""
    k = len(beta)
    padded = np.pad(beta, (0, len(wider.names) - k))
    if _has_exact_moments(wider):
        families = independent_families(wider) if _is_sum_over_pairs(wider) else enumerated_families(wider)
        _, mean, covariance = combined((families[group], m) for group, m in wider.copies.items())(padded)
    else:
        shared = n_draws / min(wider.n_graphs, 8)
        # The further terms may have no estimate, so the chains take their first densities from the fitted ones.
        densities = independent_fit(data).mean_weights
        by_graph = {int(position): densities[group] for group in data.groups for position in group.positions}
        density_of = {group: by_graph[int(group.positions[0])] for group in wider.copies}
        draws = {
            group: settled(Chains(wider, group, density_of[group], rng), padded, math.ceil(shared * abs(m)))
            for group, m in wider.copies.items()
        }
        _, mean, covariance = total_moments(draws)
    if is_singular(covariance):
        return _Score(padded[k:], 0 * covariance[k:, k:])
    gap = wider.total - mean
    slopes = covariance[k:, :k] @ inverse(covariance[:k, :k])
    return _Score(gap[k:] - slopes @ gap[:k], covariance[k:, k:] - slopes @ covariance[:k, k:])


def _replicates(
    fitted: Fit, wider: Data, n_resamples: int, rng: np.random.Generator, skipped: list[Exception]
) -> Iterator[float]:
    """Yield the statistic of refitted samples, and list those that have no fit. A singular one counts as extreme."""
    samples = simulated_samples(fitted, n_resamples, rng, like=wider.sample)
    while len(skipped) < 100 + 10 * n_resamples:
        sample = next(samples)
        try:
            data = replace(fitted._data, sample=sample)
            beta = _refit(data, fitted, rng)
            yield _score(replace(wider, sample=sample), data, beta, EFFECTIVE_DRAWS, rng).statistic
        except (NoEstimateError, ConvergenceError) as error:
            skipped.append(error)
    raise ConvergenceError(f"too few samples from the fitted model can be refitted; the last gave: {skipped[-1]}")


def _refit(data: Data, fitted: Fit, rng: np.random.Generator) -> Floats:
    """Fit a sample as the data were fitted, among the phases that were found for them."""
    require_no_extreme(data)
    if fitted.method == "exact":
        return fit_exact(data).beta
    require_inside_bounds(data)
    known = fitted._hidden or {}
    hidden = {group: HiddenPhases() for group in data.copies}
    hidden |= {own: known[old] for own, old in zip(data.groups, fitted._data.groups, strict=True)}
    iteration = Iteration(data, rng, math.inf, hidden)
    solution = iteration.run(fitted.beta, _REFIT_PRECISION)
    iteration.transition_note(solution)  # a sample between two phases has no fit
    return solution.beta
