"""Claims about kernels and weighted homomorphism densities: Theorem 2.1, Remark 3.8 and section 4."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import printed_and_right

_BOARD = ((1, -1), (-1, 1))
_ALPHA = np.array([1.0, 2, 3, 5, 8, 13])
_COMPLETE = 1 - np.eye(len(_ALPHA))
_WEIGHTED = np.cos(np.outer(_ALPHA, _ALPHA)) * _COMPLETE


def _sum_over_maps(motif: str, matrix: np.ndarray) -> float:
    shape = el.as_motif(motif)
    maps = itertools.product(range(len(matrix)), repeat=shape.n_vertices)
    return math.fsum(math.prod(matrix[image[i], image[j]] for i, j in shape.edges) for image in maps)


def _agreement(title: str, claimed: Any, control: Any, cases: Callable[[Any], Iterable[Any]], **options: Any) -> Check:
    """Return the check that each pair of floats in ``cases(claimed)`` agrees to rounding."""

    def test(formula: Any) -> Finding:
        pairs = [(float(found), float(expected)) for found, expected in cases(formula)]
        found, expected = max(pairs, key=lambda pair: abs(pair[0] / pair[1] - 1))
        detail = f"{found:.12g} against {expected:.12g} in the worst of {len(pairs)} cases"
        return Finding(all(math.isclose(*pair, rel_tol=1e-11) for pair in pairs), detail)

    return Check(title=title, route="enumeration", claimed=claimed, control=control, test=test, **options)


def _edge_tail_has_rate(factor: float) -> Finding:
    """The least I over kernels with edge density at least u is that of the constant u, as h is convex."""
    n_vertices = 120
    pairs, limit = math.comb(n_vertices, 2), factor * el.StepKernel(0.75).rate(el.Bernoulli("1/2"))
    term = tail = 1
    for missing in range(1, pairs - math.ceil(0.75 * n_vertices**2 / 2) + 1):
        term = term * (pairs - missing + 1) // missing
        tail += term
    exact = (pairs * math.log(2) - math.log(tail)) / n_vertices**2
    # The empty diagonal shifts the level and the number of pairs by 1/n each.
    return Finding(abs(exact - limit) < 1 / n_vertices, f"-log P / n^2 = {exact:.5f} at n = 120, against {limit:.5f}")


def _tails_are_light(expected: set[str]) -> Finding:
    """(2.4) holds exactly if the logarithm of the density or mass falls faster than every multiple of x^2."""
    x = sympy.Symbol("x", positive=True)
    log_densities = [
        (el.Quartic(), -(x**4)),
        (el.Normal(), -(x**2) / 2),
        (el.Poisson(1), -sympy.loggamma(x + 1)),
        (el.Geometric("1/2"), -x * sympy.log(2)),
        (el.Gamma(3, 1), 2 * sympy.log(x) - x),
        (el.Exponential(1), -x),
        (el.Laplace(0, 1), -x),
    ]
    derived = {type(base).__name__ for base, tail in log_densities if sympy.limit(tail / x**2, x, sympy.oo).is_infinite}
    stored = {type(base).__name__ for base, _ in log_densities if base.lighter_than_gaussian}
    return Finding(derived == stored == expected, f"of 7 unbounded bases it holds for: {', '.join(sorted(derived))}")


def _is_continuous(distance: str) -> Finding:
    """Test |t - t'| <= e d + v |alpha - alpha'|, which holds for kernels and node weights bounded by 1."""
    rng = np.random.default_rng(0)
    midpoints = np.array([0.25, 0.75])  # they stand for alpha(x) = x exactly, as t is linear in it at each vertex
    cases = [(np.diag([1.0, 0]), np.diag([0.0, 1]), midpoints, midpoints)]
    for gap in (0.1, 0.01, 0.001):
        values, noise = ((half + half.T) / 2 for half in rng.uniform(0, 0.9, (2, 4, 4)))
        alpha = rng.uniform(0, 0.9, 4)
        cases.append((values, values + gap * noise, alpha, alpha + gap * rng.random(4)))
    for (first, second, alpha, other), motif in itertools.product(cases, map(el.as_motif, ("edge", "triangle", "C4"))):
        apart = el.cut_distance(first, second, "signs", labelled=distance == "labelled").bounds[1]
        one, two = el.density(motif, el.StepKernel(first), alpha), el.density(motif, el.StepKernel(second), other)
        if abs(one - two) > motif.n_edges * apart + motif.n_vertices * np.abs(alpha - other).max():
            return Finding(False, f"kernels within {apart:.1g} of each other have t({motif}) = {one:.6g} and {two:.6g}")
    return Finding(True, f"the Lipschitz bound holds for 3 motifs on {len(cases)} pairs of kernels")


def _squared_edge_compares(relation: str) -> Finding:
    """Paley graphs tend to the constant 1/2 in the cut distance."""
    squared, figures, holds = el.WeightedMotif({(0, 1): 2}), [], True
    limit = el.density(squared, el.StepKernel(0.5))
    for prime in (13, 101):
        gaps = np.subtract.outer(np.arange(prime), np.arange(prime)) % prime
        kernel = el.StepKernel(np.isin(gaps, np.arange(1, prime) ** 2 % prime))
        # The operator norm bounds the cut norm.
        distance, value = float(np.linalg.norm(kernel.values - 0.5, 2)) / prime, el.density(squared, kernel)
        holds &= distance < prime**-0.5 and (value > limit + 0.2 if relation == ">" else value < limit)
        figures.append(f"{value:.4f} at a distance below {distance:.3f}")
    return Finding(holds, f"t = {' and '.join(figures)}, against {limit} in the limit kernel")


def _covariates_cancel(statistic: Callable[[np.ndarray], float]) -> Finding:
    graphs = [np.array([[0, a, b], [a, 0, c], [b, c, 0]]) for a, b, c in itertools.product((0, 1), repeat=3)]
    plain = np.exp(9 * el.density("star2", graphs))
    tilted = plain * np.exp([9 * statistic(graph) for graph in graphs])
    change = np.abs(tilted / tilted.sum() - plain / plain.sum()).max()
    return Finding(change < 1e-12, f"the probabilities of the 8 graphs on 3 vertices change by at most {change:.1g}")


def _mean_over_maps(divisor: Callable[[int, int], int]) -> Iterable[tuple[float, float]]:
    for motif in ("edge", "triangle", "C4"):
        size = el.as_motif(motif).n_vertices
        yield _sum_over_maps(motif, _COMPLETE) / divisor(size, len(_COMPLETE)), el.density(motif, _COMPLETE)[0]


def _motif_to_the_target(motif_size: int, target_size: int) -> int:
    return motif_size**target_size


def _target_to_the_motif(motif_size: int, target_size: int) -> int:
    return target_size**motif_size


CLAIMS = (
    Claim(
        id="weighted:theorem-2.1",
        statement="The kernel of a matrix of independent weights obeys a large deviation principle in the cut "
        "distance, at speed n^2, with the rate I(k) = (1/2) integral of h(k).",
        assumptions="(2.4): E exp(theta X^2) is finite for every theta. This holds for bounded and quartic bases. It "
        "fails for the Gaussian, Poisson, geometric, exponential, gamma and Laplace bases.",
        verdict="unchecked",
        note="The paper quotes this theorem, and no program can check it for all sets. The checks cover one "
        "consequence and the assumption, and show that the two forms of the distance (2.2) are not equal.",
        checks=(
            Check(
                title="P(edge density >= 3/4) in G(n, 1/2) decays at the rate I of the constant 3/4",
                route="exact law",
                claimed=1,
                control=2,
                test=_edge_tail_has_rate,
            ),
            Check(
                title="among the unbounded bases, only the quartic meets (2.4)",
                route="symbolic",
                claimed={"Quartic"},
                control={"Quartic", "Normal"},
                test=_tails_are_light,
            ),
            _agreement(
                "the two forms of (2.2) differ by the factor 4 on a chequerboard",
                4,
                1,
                lambda factor: [(factor * el.cut_norm(_BOARD).bounds[1], el.cut_norm(_BOARD, "signs").bounds[1])],
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.8",
        statement="A graph and its step kernel have the same homomorphism densities, under any labelling.",
        assumptions="The sums run over all maps of the vertices, not only the injective ones.",
        checks=(
            _agreement(
                "the density of the relabelled kernel is the mean over all maps into the graph",
                el.StepKernel.from_graph,
                lambda matrix: el.StepKernel(matrix + np.eye(len(matrix))),
                lambda kernel_of: (
                    (el.density(motif, kernel_of(_WEIGHTED[::-1, ::-1])), _sum_over_maps(motif, _WEIGHTED) / 6**size)
                    for motif, size in (("edge", 2), ("star2", 3), ("triangle", 3), ("C4", 4), ("K4", 4))
                ),
            ),
        ),
    ),
    Claim(
        id="weighted:definition-4.1",
        statement="The homomorphism density is the chance that a uniform random map of the vertices is a homomorphism.",
        verdict="corrected",
        note="The number of maps is (size of the target)^(size of the motif). The definition prints base and exponent "
        "the other way round, and (4.3) has the exponent |V(H)| for |V(F)|.",
        checks=(
            _agreement(
                "the divisor is (size of the motif)^(size of the target)",
                _motif_to_the_target,
                _target_to_the_motif,
                _mean_over_maps,
                refutes=True,
            ),
            _agreement(
                "the divisor is (size of the target)^(size of the motif)",
                _target_to_the_motif,
                _motif_to_the_target,
                _mean_over_maps,
            ),
        ),
    ),
    Claim(
        id="weighted:example-4.2",
        statement="A triangle has n (n - 1) (n - 2) homomorphisms into K_n. With node weights, their total is the sum "
        "of alpha_i alpha_j alpha_k over pairwise distinct indices.",
        checks=(
            _agreement(
                "the number of homomorphisms is n (n - 1) (n - 2)",
                lambda n: n * (n - 1) * (n - 2),
                lambda n: n * (n - 1) ** 2,
                lambda total: ((total(n), el.density("triangle", 1 - np.eye(n))[0] * n**3) for n in range(3, 10)),
            ),
            _agreement(
                "with node weights it is the sum over pairwise distinct indices",
                lambda i, j, k: i != j != k != i,
                lambda i, j, k: i != j != k,
                lambda kept: [
                    (
                        sum(_ALPHA[[*ijk]].prod() for ijk in itertools.product(range(6), repeat=3) if kept(*ijk)),
                        el.density("triangle", _COMPLETE, _ALPHA)[0] * 6**3,
                    )
                ],
            ),
        ),
    ),
    Claim(
        id="weighted:example-4.3",
        statement="The homomorphism number of a single vertex is the total node weight.",
        checks=(
            _agreement(
                "hom(vertex, G) is the sum of the node weights",
                np.sum,
                np.mean,
                lambda total: [(total(_ALPHA), el.density("K1", _WEIGHTED, _ALPHA)[0] * len(_ALPHA))],
            ),
        ),
    ),
    Claim(
        id="weighted:theorem-4.4",
        statement="Node-weighted densities converge if bounded kernels converge in the cut metric and their node "
        "weights converge uniformly.",
        assumptions="The motif has no edge exponents, and the powers of the node weights are bounded.",
        verdict="corrected",
        note="The kernels must converge in the labelled distance d of (2.2). The distance delta relabels a kernel but "
        "not its node weights: with alpha(x) = x, the indicators of [0, 1/2]^2 and [1/2, 1]^2 give 1/64 and 9/64.",
        checks=printed_and_right(
            ("the densities are continuous in delta", "the densities are continuous in the labelled distance d"),
            "enumeration",
            "unlabelled",
            "labelled",
            _is_continuous,
        ),
    ),
    Claim(
        id="weighted:remark-4.5",
        statement="Edge exponents break continuity: along simple graphs that tend to the constant p, the density of an "
        "edge with exponent 2 tends to p, while the limit kernel gives p^2.",
        assumptions="0 < p < 1.",
        verdict="corrected",
        note="The remark prints p < p^2. The inequality is p > p^2, and the conclusion stands.",
        checks=printed_and_right(
            ("the graphs' density is below the limit kernel's", "the graphs' density stays above the limit kernel's"),
            "enumeration",
            "<",
            ">",
            _squared_edge_compares,
        ),
    ),
    Claim(
        id="weighted:remark-4.6",
        statement="Sums and products of node covariates over pairs are node-weighted densities: of a vertex, and of an "
        "edge in the complete graph.",
        note="As printed they hold no edge weight, so they cancel from the law of the graph.",
        checks=(
            _agreement(
                "the mean of alpha_i + alpha_j is 2 t(vertex), and that of alpha_i alpha_j over i != j is t(edge, K_n)",
                _COMPLETE,
                np.ones_like(_COMPLETE),
                lambda kept: [
                    (np.add.outer(_ALPHA, _ALPHA).mean(), 2 * el.density("K1", _COMPLETE, _ALPHA)[0]),
                    ((np.outer(_ALPHA, _ALPHA) * kept).mean(), el.density("edge", _COMPLETE, _ALPHA)[0]),
                ],
            ),
            Check(
                title="adding the product statistic to T leaves the law unchanged",
                route="enumeration",
                claimed=lambda _graph: el.density("edge", _COMPLETE[:3, :3], _ALPHA[:3])[0],
                control=lambda graph: el.density("edge", graph, _ALPHA[:3])[0],
                test=_covariates_cancel,
            ),
        ),
    ),
)
