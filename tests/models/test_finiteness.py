"""Verdicts on Z_n, against every pattern of heavy edges, eigenvalues and known boundaries."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.exact.gaussian_two_star import gaussian_two_star_domain
from ergmlab.exact.partition import log_partition
from ergmlab.graphs.motifs import as_motif
from ergmlab.graphs.shapes import beats_edge_power, is_coercive
from ergmlab.measures.continuous import Exponential, Gamma, Laplace, Normal, Quartic, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Geometric, Poisson
from ergmlab.measures.from_density import FromDensity
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from ergmlab.models.finiteness.verdict import finiteness

PAIR = "0-1,2-3"
MOTIFS = ["edge", "star2", PAIR, "triangle", "star3", "P4", "C4", "paw", "star4", "K4", "C5", "K2,3"]
TINY = Fraction(1, 10**40)
X = sympy.Symbol("x")
# The signs that weights take far out, and -log density there as coefficient * |x|^power.
TAILS = {
    Normal(): ((-1, 0, 1), 2, 0.5),
    Quartic(): ((-1, 0, 1), 4, 1),
    Laplace(0, 1): ((-1, 0, 1), 1, 1),
    Exponential(1): ((0, 1), 1, 1),
    Poisson(2): ((0, 1), 1, 1e6),
    TruncatedNormal(0, 1, -math.inf, 0): ((-1, 0), 2, 0.5),
}


def homomorphisms(motif, matrices):
    letters = "abcdefgh"
    formula = ",".join(f"z{letters[i]}{letters[j]}" for i, j in motif.edges) + "->z"
    return np.einsum(formula, *[matrices] * motif.n_edges, optimize=True)


@cache
def patterns(levels, n):
    matrices = np.zeros((len(levels) ** math.comb(n, 2), n, n), dtype=np.int64)
    matrices[:, *np.triu_indices(n, 1)] = list(product(levels, repeat=math.comb(n, 2)))
    return (matrices + matrices.transpose(0, 2, 1))[matrices.any(axis=(1, 2))]


@cache
def pattern_sums(motif, levels, n):
    return homomorphisms(motif, patterns(levels, n))


def fastest_growth(model):
    """Return 1 if the log of weight times density rises along some pattern, 0 if it levels off, and else -1."""
    (levels, power, coefficient), n = TAILS[model.base], model.n_vertices
    by_degree = np.zeros((8, len(patterns(levels, n))))
    by_degree[power] -= coefficient * np.abs(patterns(levels, n)).sum(axis=(1, 2)) / 2
    for motif, beta in model.terms:
        by_degree[motif.n_edges] += float(beta) * pattern_sums(motif, levels, n) / n ** (motif.n_vertices - 2)
    signs = np.sign(by_degree.round(9))
    return np.sign(3.0 ** np.arange(8) @ signs).max()


COEFFICIENTS = st.sampled_from([Fraction(k, 8) for k in (-16, -8, -4, -1, 0, 1, 2, 3, 4, 8, 16)])
TERMS = st.dictionaries(st.sampled_from(MOTIFS), COEFFICIENTS, min_size=1, max_size=4)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(TERMS, st.sampled_from(list(TAILS)), st.sampled_from([2, 3, 4]))
def test_verdicts_agree_with_every_pattern_of_heavy_edges(terms, base, n):
    model = ERGM(terms, n, base)
    status, growth = finiteness(model).status, fastest_growth(model)
    assert status != "finite" or growth == -1
    assert status != "infinite" or growth >= 0


@settings(max_examples=200, deadline=None, derandomize=True)
@given(TERMS, st.sampled_from(list(TAILS)))
def test_the_verdict_for_large_n_is_that_at_a_large_n(terms, base):
    eventual = finiteness(ERGM(terms, None, base)).status
    assert eventual == "undecided" or eventual == finiteness(ERGM(terms, 10**6, base)).status


@pytest.mark.parametrize("n", [2, 3, 4, 7])
def test_gaussian_quadratic_forms_against_eigenvalues(n):
    pairs = [set(pair) for pair in combinations(range(n), 2)]
    shared = np.array([[len(a & b) for a in pairs] for b in pairs])
    for star, pair in np.random.default_rng(n).uniform(-0.4, 0.4, (40, 2)):
        precision = np.eye(len(pairs)) / 4 - 2 * star * shared / n - 8 * pair / n**2
        status = finiteness(ERGM({"star2": star, PAIR: pair}, n, Normal(3, 2))).status
        assert status == ("finite" if np.linalg.eigvalsh(precision)[0] > 0 else "infinite")
    end = Fraction(str(gaussian_two_star_domain(n)[1]))
    assert [finiteness(ERGM({"star2": b}, n, Normal())).status for b in (end - TINY, end)] == ["finite", "infinite"]


@pytest.mark.parametrize(
    ("terms", "n", "base", "status"),
    [
        ({"edge": 9, "K4": 9}, 50, None, "finite"),
        ({"edge": X}, 5, Uniform(-3, 3), "finite"),
        ({"edge": X}, 5, Normal(), "undecided"),
        ({"edge": Fraction(1, 2) - TINY, "star2": 0}, 5, Exponential(1), "finite"),
        ({"edge": "1/2"}, 5, Exponential(1), "infinite"),
        ({"edge": "-1/2"}, None, Laplace(0, 1), "infinite"),
        ({"edge": sympy.log(2) / 2}, 5, Geometric("1/2"), "infinite"),
        ({"edge": "1/2"}, 5, FromDensity(sympy.exp(-X) / (1 + X) ** 3, X, (0, sympy.oo)), "finite"),
        ({"edge": 2, "triangle": -1}, 5, Exponential(1), "infinite"),
        ({"edge": "1/2", "triangle": -1}, 5, Exponential(1), "undecided"),
        ({"edge": 2, "star2": -TINY, "triangle": -1}, 5, Gamma(2, 1), "finite"),
        ({"edge": 2, "star2": -1}, None, Laplace(0, 1), "finite"),
        ({"star2": TINY}, 2, Poisson(1), "infinite"),
        ({"star2": 5, "C4": -1}, None, Poisson(1), "finite"),
        ({"star3": 1, "P4": -10}, None, Poisson(1), "infinite"),
        ({"star2": "1/4"}, None, Normal(), "finite"),
        ({"star2": "1/4"}, None, TruncatedNormal(0, 1, 1, math.inf), "finite"),
        ({"star2": Fraction(1, 4) + TINY}, None, Normal(), "infinite"),
        ({"triangle": -1}, 2, Normal(), "finite"),
        ({"triangle": -1}, 3, Normal(), "infinite"),
        ({"K5": -1}, None, Quartic(), "infinite"),
        ({"triangle": -1}, None, TruncatedNormal(0, 1, 0, math.inf), "finite"),
        ({"triangle": -1}, None, TruncatedNormal(0, 1, -math.inf, 0), "infinite"),
        ({"triangle": 100}, None, Quartic(), "finite"),
        # One heavy edge makes no paw alone, but it does with weights that are at least 1, and then Z_n is finite.
        ({"star2": 1, "paw": -9}, 4, TruncatedNormal(0, 1, 1, math.inf), "undecided"),
        ({"star2": 2, "paw": -9}, 4, TruncatedNormal(0, 1, 1, math.inf), "undecided"),
        ({"star2": 2, "paw": -9}, 4, TruncatedNormal(0, 1, 0, math.inf), "infinite"),
    ],
    ids=str,
)
def test_boundaries_and_odd_cases(terms, n, base, status):
    assert finiteness(ERGM(terms, n, base)).status == status


def test_log_partition_is_infinite_where_divergence_is_proved():
    assert log_partition(ERGM({"star2": "1/10", "triangle": -1}, 5, Poisson(2))) == math.inf
    assert log_partition(ERGM({"triangle": -1}, 3, Normal()), digits=30) == math.inf
    assert finiteness(ErdosRenyi(5, 1)).status == "finite"


@pytest.mark.parametrize("signed", [False, True])
def test_inequalities_of_shapes_hold_on_every_small_pattern(signed):
    matrices = patterns((-1, 0, 1) if signed else (0, 1, 3), 4).astype(float)
    edge, covered = matrices.mean(axis=(1, 2)), 0
    for graph in nx.graph_atlas_g()[3:209]:
        motif = as_motif(graph)
        if all(motif.degrees) and (beats_edge_power(motif, signed=signed) or is_coercive(motif, signed=signed)):
            sums, covered = homomorphisms(motif, matrices), covered + 1
            if beats_edge_power(motif, signed=signed):
                assert (sums / 4**motif.n_vertices >= np.abs(edge) ** motif.n_edges - 1e-12).all(), motif
            assert not is_coercive(motif, signed=signed) or sums.min() >= 1, motif
    assert covered >= 7
