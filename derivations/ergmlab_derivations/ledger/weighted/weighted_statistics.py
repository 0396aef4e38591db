"""Claims about kernels and weighted homomorphism densities: Theorem 2.1, Remark 3.8 and Section 4."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np
import sympy

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.small_graphs import all_graphs, sum_over_maps
from ergmlab_derivations.ledger.evidence import agree, agreement_check, wrong_and_right
from ergmlab_derivations.ledger.weighted.shared import COIN

_CHEQUERBOARD = ((1, -1), (-1, 1))
_ALPHA = np.array([1.0, 2, 3, 5, 8, 13])
_N = len(_ALPHA)
_COMPLETE = 1 - np.eye(_N)
_WEIGHTED = np.cos(np.outer(_ALPHA, _ALPHA)) * _COMPLETE  # weights of both signs, with no pattern
_MOTIFS = ("edge", "star2", "triangle", "C4", "K4")


def _homomorphisms(name: str, matrix: Floats) -> float:
    motif = el.as_motif(name)
    return sum_over_maps(motif.edges, motif.n_vertices, matrix)


def _mean_over_maps(name: str, matrix: Floats) -> float:
    return _homomorphisms(name, matrix) / len(matrix) ** el.as_motif(name).n_vertices


def _edge_tail_rate(n_vertices: int) -> float:
    """Return -log P(edge density >= 3/4) / n^2 in G(n, 1/2), by counting the graphs that miss few enough edges."""
    pairs = math.comb(n_vertices, 2)
    graphs = tail = 1
    for missing in range(1, pairs - math.ceil(0.75 * n_vertices**2 / 2) + 1):
        graphs = graphs * (pairs - missing + 1) // missing
        tail += graphs
    return (pairs * math.log(2) - math.log(tail)) / n_vertices**2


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


def _divides_by(n_maps: Callable[[int, int], int]) -> Finding:
    ratios = [_homomorphisms(motif, _COMPLETE) / n_maps(el.as_motif(motif).n_vertices, _N) for motif in _MOTIFS]
    return agree(ratios, [el.density(motif, _COMPLETE)[0] for motif in _MOTIFS], 1e-13)


def _is_continuous(labelled: bool) -> Finding:
    """Test |t - t'| <= e d + v |alpha - alpha'|, which holds for kernels and node weights bounded by 1."""
    rng = np.random.default_rng(0)
    midpoints = np.array([0.25, 0.75])  # they stand for alpha(x) = x exactly, as t is linear in it at each vertex
    cases = [(np.diag([1.0, 0]), midpoints, np.diag([0.0, 1]), midpoints)]
    for gap in (0.1, 0.01, 0.001):
        values, noise = ((half + half.T) / 2 for half in rng.uniform(0, 0.9, (2, 4, 4)))
        alpha = rng.uniform(0, 0.9, 4)
        cases.append((values, alpha, values + gap * noise, alpha + gap * rng.random(4)))
    for first, first_alpha, second, second_alpha in cases:
        _, distance = el.cut_distance(first, second, "signs", labelled=labelled).bounds
        for motif in map(el.as_motif, ("edge", "triangle", "C4")):
            one = el.density(motif, el.StepKernel(first), first_alpha)
            two = el.density(motif, el.StepKernel(second), second_alpha)
            bound = motif.n_edges * distance + motif.n_vertices * np.abs(first_alpha - second_alpha).max()
            if not abs(one - two) <= bound:
                return Finding(False, f"kernels {distance:.1g} apart have t({motif}) = {one:.6g} and {two:.6g}")
    return Finding(True, f"the Lipschitz bound holds for 3 motifs on {len(cases)} pairs of kernels")


def _paley_graph(prime: int) -> el.StepKernel:
    """Join two residues whose difference is a square. These graphs tend to the constant 1/2 in the cut distance."""
    differences = np.subtract.outer(np.arange(prime), np.arange(prime)) % prime
    return el.StepKernel(np.isin(differences, np.arange(1, prime) ** 2 % prime))


def _squared_edge_tends_to(limit: float) -> Finding:
    squared = el.WeightedMotif({(0, 1): 2})
    primes = 13, 101
    for prime in primes:
        # The operator norm bounds the cut norm.
        if np.linalg.norm(_paley_graph(prime).values - 0.5, 2) / prime >= prime**-0.5:
            return Finding(None, "the graphs are not near the constant 1/2")
    # The empty diagonal costs a share 1/n of the density.
    return agree([el.density(squared, _paley_graph(prime)) for prime in primes], [limit, limit], 1 / np.array(primes))


def _product_statistic(graph: Floats) -> float:
    return el.density("edge", graph, _ALPHA[:3])[0]


def _covariates_cancel(statistic: Callable[[Floats], float]) -> Finding:
    graphs = all_graphs(3)
    plain = np.exp(9 * el.density("star2", graphs))
    tilted = plain * np.exp([9 * statistic(graph) for graph in graphs])
    return agree(tilted / tilted.sum(), plain / plain.sum(), 1e-12)


CLAIMS = (
    Claim(
        id="weighted:theorem-2.1",
        statement="The kernel of a matrix of independent weights obeys a large deviation principle in the cut "
        "distance, at speed n^2, with the rate I(k) = (1/2) integral of h(k).",
        assumptions="(2.4): E exp(theta X^2) is finite for every theta. This holds for bounded and quartic bases. It "
        "fails for the Gaussian, Poisson, geometric, exponential, gamma and Laplace bases.",
        verdict="unchecked",
        note="The paper quotes this theorem, and no program can check it for all sets. The checks cover one "
        "consequence and the assumption. The two forms of the distance (2.2) are equivalent within a factor 4.",
        checks=(
            agreement_check(
                "P(edge density >= 3/4) in G(120, 1/2) decays at the rate I of the constant 3/4, the best such kernel",
                "exact law",
                lambda: el.StepKernel(0.75).rate(COIN),
                lambda: _edge_tail_rate(120),
                1 / 120,  # the empty diagonal shifts the level and the number of pairs by 1/n each
            ),
            Check(
                title="among the unbounded bases, only the quartic meets (2.4)",
                route="symbolic",
                claimed={"Quartic"},
                control={"Quartic", "Normal"},
                test=_tails_are_light,
            ),
            agreement_check(
                "on a chequerboard, cut_norm is 1/4 over sets and 1 over signs",
                "enumeration",
                lambda: [el.cut_norm(_CHEQUERBOARD, form).bounds[1] for form in ("sets", "signs")],
                lambda: [1 / 4, 1],
                1e-12,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.8",
        statement="A graph and its step kernel have the same homomorphism densities, under any labelling.",
        assumptions="The sums run over all maps of the vertices, not only the injective ones.",
        checks=(
            agreement_check(
                "the density of a weighted graph is the mean over all maps into it",
                "enumeration",
                lambda: [el.density(motif, _WEIGHTED)[0] for motif in _MOTIFS],
                lambda: [_mean_over_maps(motif, _WEIGHTED) for motif in _MOTIFS],
                1e-14,
            ),
            agreement_check(
                "so is that of its relabelled kernel",
                "enumeration",
                lambda: [el.density(motif, el.StepKernel.from_graph(_WEIGHTED[::-1, ::-1])) for motif in _MOTIFS],
                lambda: [_mean_over_maps(motif, _WEIGHTED) for motif in _MOTIFS],
                1e-14,
            ),
        ),
    ),
    Claim(
        id="weighted:definition-4.1",
        statement="The homomorphism density is the number of homomorphisms over (size of the motif)^(size of the "
        "target).",
        verdict="corrected",
        note="A misprint. The next sentence gives the meaning, the chance that a uniform random map is a homomorphism, "
        "and the number of maps is (size of the target)^(size of the motif). (4.3) has the exponent |V(H)| for |V(F)|.",
        checks=wrong_and_right(
            ("the printed divisor gives that chance", "the corrected one does"),
            "enumeration",
            lambda motif_size, target_size: motif_size**target_size,
            lambda motif_size, target_size: target_size**motif_size,
            _divides_by,
        ),
    ),
    Claim(
        id="weighted:example-4.2",
        statement="A triangle has n (n - 1) (n - 2) homomorphisms into K_n. With node weights, their total is the sum "
        "of alpha_i alpha_j alpha_k over pairwise distinct indices.",
        checks=(
            agreement_check(
                "the number of homomorphisms is n (n - 1) (n - 2)",
                "enumeration",
                lambda: [el.density("triangle", 1 - np.eye(n))[0] * n**3 for n in range(3, 10)],
                lambda: [n * (n - 1) * (n - 2) for n in range(3, 10)],
                1e-10,
            ),
            agreement_check(
                "with node weights it is the sum over pairwise distinct indices",
                "enumeration",
                lambda: el.density("triangle", _COMPLETE, _ALPHA)[0] * _N**3,
                lambda: sum(map(math.prod, itertools.permutations(_ALPHA, 3))),
                1e-8,
            ),
        ),
    ),
    Claim(
        id="weighted:example-4.3",
        statement="The homomorphism number of a single vertex is the total node weight.",
        checks=(
            agreement_check(
                "hom(vertex, G) is the sum of the node weights",
                "enumeration",
                lambda: el.density("K1", _WEIGHTED, _ALPHA)[0] * _N,
                _ALPHA.sum,
                1e-12,
            ),
        ),
    ),
    Claim(
        id="weighted:theorem-4.4",
        statement="Node-weighted densities converge if bounded kernels converge in the cut metric and their node "
        "weights converge uniformly.",
        assumptions="The cut metric is the labelled distance d of (2.2), as in the proof. The motif has no edge "
        "exponents, and the powers of the node weights are bounded.",
        note='Elsewhere "cut-metric" means delta of (2.3), which relabels a kernel but not its node weights. With '
        "alpha(x) = x, the indicators of [0, 1/2]^2 and [1/2, 1]^2 are 0 apart in delta, and give 1/64 and 9/64.",
        checks=wrong_and_right(
            ("the densities are continuous in delta", "they are continuous in d, as cut_distance gives it"),
            "enumeration",
            False,
            True,
            _is_continuous,
        ),
    ),
    Claim(
        id="weighted:remark-4.5",
        statement="Edge exponents break continuity: along simple graphs that tend to the constant p, the density of an "
        "edge with exponent 2 tends to p, while the limit kernel gives p^2.",
        assumptions="0 < p < 1.",
        note="It writes p < p^2 for p > p^2. Its argument needs only that the two differ.",
        checks=(
            Check(
                title="along Paley graphs, which tend to the constant 1/2, the density tends to 1/2",
                route="enumeration",
                claimed=0.5,
                test=_squared_edge_tends_to,
                control=0.25,
            ),
            agreement_check(
                "the constant 1/2 gives 1/4",
                "enumeration",
                lambda: el.density(el.WeightedMotif({(0, 1): 2}), el.StepKernel(0.5)),
                lambda: 0.25,
                1e-15,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-4.6",
        statement="Sums and products of node covariates over pairs are node-weighted densities: of a vertex, and of an "
        "edge in the complete graph.",
        note="As printed they hold no edge weight, so they cancel from the law of the graph.",
        checks=(
            agreement_check(
                "the mean of alpha_i + alpha_j is 2 t(vertex), and that of alpha_i alpha_j over i != j is t(edge, K_n)",
                "enumeration",
                lambda: [2 * el.density("K1", _COMPLETE, _ALPHA)[0], el.density("edge", _COMPLETE, _ALPHA)[0]],
                lambda: [np.add.outer(_ALPHA, _ALPHA).mean(), (np.outer(_ALPHA, _ALPHA) * _COMPLETE).mean()],
                1e-12,
            ),
            Check(
                title="adding the product statistic to T leaves the law of the 8 graphs on 3 vertices unchanged",
                route="enumeration",
                claimed=lambda _graph: _product_statistic(_COMPLETE[:3, :3]),
                control=_product_statistic,
                test=_covariates_cancel,
            ),
        ),
    ),
)
