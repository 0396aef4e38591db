from fractions import Fraction
from itertools import combinations, permutations

import networkx as nx
import pytest
import sympy

import ergmlab as el
from support import MAXENT

m, p = sympy.symbols("m p")


@pytest.mark.parametrize("name", ["triangle", "cycle4", "star2", "K4"])
def test_reference_moments(name):
    inputs, expected = (MAXENT[f"moments_{name}"][part] for part in ("inputs", "expected"))
    symbolic = el.count_moments(inputs["edges"], m, p)
    assert sympy.expand(symbolic.mean - sympy.sympify(expected["mean_formula"])) == 0
    assert sympy.expand(symbolic.variance - sympy.sympify(expected["variance_formula"])) == 0
    for row, mean, variance in zip(inputs["rows"], expected["mean_exact"], expected["variance_exact"], strict=True):
        moments = el.count_moments(name, row["m"], row["p"])
        assert (moments.mean, moments.variance) == (Fraction(mean), Fraction(variance))


@pytest.mark.parametrize("motif", [*nx.graph_atlas_g()[1:53:3], nx.cycle_graph(8)], ids=str)
def test_against_a_sum_over_pairs_of_copies(motif):
    n, chance = max(6, len(motif)), Fraction(2, 7)
    bit = {frozenset(pair): 1 << i for i, pair in enumerate(combinations(range(n), 2))}
    copies = {
        (frozenset(image), sum(bit[frozenset((image[a], image[b]))] for a, b in motif.edges))
        for image in permutations(range(n), len(motif))
    }
    masks = [mask for _, mask in copies]
    mean = len(masks) * chance ** masks[0].bit_count()
    second = len(masks) * sum(chance ** (masks[0] | mask).bit_count() for mask in masks)
    moments = el.count_moments(motif, n, chance)
    assert (moments.mean, moments.variance) == (mean, second - mean**2)


def test_sparse_limit_is_poisson():
    c = sympy.Symbol("c", positive=True)
    moments = el.count_moments("triangle", m, c / m)
    assert sympy.limit(moments.mean, m, sympy.oo) == sympy.limit(moments.variance, m, sympy.oo) == c**3 / 6


@pytest.mark.parametrize(("n", "chance"), [(-1, 0.5), (2.5, 0.5), (5, 1.5)])
def test_bad_parameters(n, chance):
    with pytest.raises(el.InputError):
        el.count_moments("triangle", n, chance)
