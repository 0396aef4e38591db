"""Tests of a fitted model against the larger one with more motifs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from ergmlab._base.arguments import Seed, to_choice, to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result
from ergmlab.errors import ConvergenceError, DegeneracyError, InputError, NoEstimateError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.chains import Chains, PhaseDraws
from ergmlab.inference.fitting.data import Data, observe
from ergmlab.inference.fitting.exact import enumerated_family, fit_exact, is_enumerable
from ergmlab.inference.fitting.existence import require_inside_bounds, require_no_extreme
from ergmlab.inference.fitting.monte_carlo import Search, phase_notes
from ergmlab.inference.fitting.newton import combined, distance, inverse, is_singular
from ergmlab.inference.fitting.result import Fit
from ergmlab.inference.testing.calibration import monte_carlo, seeded

USUAL_MOTIFS = ("edge", "star2", "triangle", "C4")
_BOOTSTRAP_DRAWS, _CHI2_DRAWS = 400, 4000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoreTest(Result):
    """The score test that the coefficients of further motifs are 0.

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
    stderr: float | None = None
    n_resamples: int | None = None
    seed: int | None = None

    def _title(self) -> str:
        return f"Score test of the fitted {self.null} model against {', '.join(self.motifs)}"

    def _rows(self) -> list[tuple[str, object]]:
        simulated = self.stderr and f" (Monte Carlo error {self.stderr:.2g}, {self.n_resamples:,} resamples)"
        return [
            ("statistic", f"{self.statistic:.5g}, with {self.df} degree{'s' * (self.df > 1)} of freedom"),
            ("p-value", f"{self.pvalue:.4g}{simulated or ''}"),
            ("chi-square p-value", simulated and f"{self.chi2_pvalue:.4g}"),
            *(
                (f"excess of {name}", f"{z:+.2f} standard deviations")
                for name, z in zip(self.motifs, self.z, strict=True)
            ),
            ("method", f"{self.method}: {self.basis}"),
            ("seed", self.seed),
        ]


def score_test(
    fitted: Fit,
    motifs: Iterable[MotifLike] | None = None,
    method: Literal["bootstrap", "chi-square"] = "bootstrap",
    rng: Seed = None,
    *,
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
    method : {"bootstrap", "chi-square"}
        The parametric bootstrap draws samples like the data from the fit, and refits each. The chi-square law is
        quick, but right only for many graphs.
    rng : int or numpy.random.Generator, optional
    n_resamples : int

    Returns
    -------
    ScoreTest

    Examples
    --------
    >>> import networkx as nx
    >>> from ergmlab.inference.fitting.fit import fit
    >>> clustered = fit(nx.ring_of_cliques(4, 5), ["edge"])
    >>> score_test(clustered, ["triangle"], rng=0, n_resamples=19).pvalue
    0.05
    """
    method = to_choice(method, "method", ("bootstrap", "chi-square"))
    n_resamples = to_integer(n_resamples, "n_resamples", minimum=1)
    generator, seed = seeded(rng)
    if not isinstance(fitted, Fit) or fitted.method not in ("exact", "mcmle"):
        raise InputError("a score test needs a maximum likelihood fit; pass the result of fit() with method='auto'")
    data = fitted._data
    further = _further_motifs(data, motifs)
    wider = observe(data.sample, (*data.motifs, *further), data.base)
    n_draws = _BOOTSTRAP_DRAWS if method == "bootstrap" else _CHI2_DRAWS
    score, variance = _score(wider, fitted.beta, n_draws, generator)
    if is_singular(variance):
        raise InputError(
            f"under the fitted model {', '.join(map(str, further))} are constant or collinear, given the fitted "
            "motifs, so they cannot test it; choose other motifs"
        )
    from scipy.special import chdtrc

    statistic = distance(score, variance) ** 2
    tail = max(float(chdtrc(len(further), statistic)), 1e-300)
    moments = "exact moments" if is_enumerable(wider) else "simulated moments"
    result = ScoreTest(
        statistic=statistic,
        df=len(further),
        pvalue=tail,
        chi2_pvalue=tail,
        method=method,
        basis=f"the limit law for many independent graphs, with {moments}",
        motifs=tuple(map(str, further)),
        null=" + ".join(data.names),
        z=score / np.sqrt(variance.diagonal()),
        seed=None if method == "chi-square" and is_enumerable(wider) else seed,
    )
    if method == "chi-square":
        return result
    skipped: list[Exception] = []
    replicates = _replicates(fitted, wider.motifs, n_resamples, generator, skipped)

    def are_extreme(size: int) -> np.ndarray:
        return np.array([[value >= statistic * (1 - 1e-9) for value in islice(replicates, size)]] * 2)

    found = monte_carlo(are_extreme, n_resamples, 1 << 21, "greater", method, "")
    left_out = f"; {len(skipped)} with no fit were drawn again, since the data have one" * bool(skipped)
    basis = f"samples drawn from the fitted model and refitted, with {moments}{left_out}"
    return replace(result, pvalue=found.pvalue or 1.0, stderr=found.stderr, n_resamples=n_resamples, basis=basis)


def _further_motifs(data: Data, motifs: Iterable[MotifLike] | None) -> tuple[Motif, ...]:
    """Return the motifs that are not in the model already."""
    usual = [motif for motif in as_motifs(USUAL_MOTIFS) if motif.n_vertices <= max(data.sizes)]
    further = tuple(m for m in dict.fromkeys(usual if motifs is None else as_motifs(motifs)) if m not in data.motifs)
    if not further:
        raise InputError("a fit matches its own motifs by construction; give motifs that are not in the model")
    return further


def _score(wider: Data, beta: Floats, n_draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the further motifs' score and its variance, less their regression on the fitted motifs.

    The regression also removes, to first order, any Monte Carlo error in `beta`.
    """
    k, padded = len(beta), np.pad(beta, (0, len(wider.motifs) - len(beta)))
    if is_enumerable(wider):
        _, mean, covariance = combined((enumerated_family(wider, n), m) for n, m in wider.sizes.items())(padded)
    else:
        mean, covariance = np.zeros_like(padded), np.zeros((len(padded), len(padded)))
        for n, m in wider.sizes.items():
            draws = _settled(Chains(wider, n, rng, math.inf), padded, n_draws * m // min(wider.n_graphs, 8))
            mean, covariance = mean + m * draws.moments.mean, covariance + m * draws.moments.covariance
    if is_singular(covariance):
        return padded[k:], 0 * covariance[k:, k:]
    gap, slopes = wider.total - mean, covariance[k:, :k] @ inverse(covariance[:k, :k])
    return gap[k:] - slopes @ gap[:k], covariance[k:, k:] - slopes @ covariance[:k, k:]


def _replicates(
    fitted: Fit, motifs: tuple[Motif, ...], n_resamples: int, rng: np.random.Generator, skipped: list[Exception]
) -> Iterator[float]:
    """Yield the statistic of refitted samples, and list those that have no fit. A singular one counts as extreme."""
    data = fitted._data
    streams = {n: simulated_graphs(fitted, n, m * n_resamples, rng) for n, m in data.sizes.items()}
    while len(skipped) < 100 + 10 * n_resamples:
        sample = GraphSample([graph for n, m in data.sizes.items() for graph in islice(streams[n], m)])
        try:
            beta = _refit(Data(sample, data.motifs, data.base), fitted, rng)
            yield distance(*_score(Data(sample, motifs, data.base), beta, _BOOTSTRAP_DRAWS, rng)) ** 2
        except (NoEstimateError, ConvergenceError) as error:
            skipped.append(error)
    raise ConvergenceError(f"too few samples from the fitted model can be refitted; the last gave: {skipped[-1]}")


def simulated_graphs(fitted: Fit, n: int, at_once: int, rng: np.random.Generator) -> Iterator[GraphSample]:
    """Yield independent graphs on n vertices from a fit, in the phase of its data, for as long as they are wanted."""
    chains = Chains(fitted._data, n, rng, math.inf)
    _settled(chains, fitted.beta, _BOOTSTRAP_DRAWS)
    while True:
        for batch in chains.graphs(fitted.beta, at_once):
            yield from batch


def _settled(chains: Chains, beta: Floats, n_effective: int) -> PhaseDraws:
    if (draws := chains.settle(beta, n_effective)) is None:
        raise DegeneracyError("chains of the fitted model leave the phase of the data; choose other motifs")
    return draws


def _refit(data: Data, fitted: Fit, rng: np.random.Generator) -> Floats:
    require_no_extreme(data)
    if fitted.method == "exact":
        return fit_exact(data).beta
    require_inside_bounds(data)
    search = Search(data, rng, math.inf)
    beta, step, _ = search.run(fitted.beta, 0.2)
    phase_notes(search, beta, step)
    return beta
