"""Step kernels, and cut norms and distances against brute force."""

import dataclasses
import itertools
import json
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ergmlab._base.result import plain
from ergmlab.errors import InputError
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels import cut_bounds
from ergmlab.graphs.kernels.cut_norm import cut_distance, cut_norm
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.measures.discrete import Bernoulli
from support import WEIGHTED

FORMS = st.sampled_from(["sets", "signs"])
SEEDS = st.integers(0, 10**6)


def random_kernel(blocks, seed, sizes="random"):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(blocks, blocks))
    return StepKernel(values + values.T, rng.dirichlet(np.ones(blocks)) if isinstance(sizes, str) else sizes)


def brute_norm(values, sizes, form):
    vectors = np.array(list(itertools.product((0, 1) if form == "sets" else (-1, 1), repeat=len(sizes)))) * sizes
    return np.abs(vectors @ values @ vectors.T).max()


@given(st.integers(1, 8), SEEDS, FORMS)
def test_norm_of_few_blocks_is_exact(blocks, seed, form):
    kernel = random_kernel(blocks, seed)
    result, expected = cut_norm(kernel, form), brute_norm(kernel.values, kernel.sizes, form)
    assert result.bounds[0] <= expected <= result.bounds[1]
    assert result.value == pytest.approx(expected, rel=1e-12)
    assert result.to_dict()["form"] == form


@pytest.mark.parametrize("form", ["sets", "signs"])
@pytest.mark.parametrize("seed", range(4))
def test_bounds_enclose_the_exact_norm(monkeypatch, form, seed):
    kernel = random_kernel(15, seed)
    exact = cut_norm(kernel, form).value
    monkeypatch.setattr(cut_bounds, "EXACT_BLOCKS", 2)
    low, high = cut_norm(kernel, form).bounds
    assert 0.95 * exact <= low <= exact <= high <= 1.79 * exact  # Grothendieck's constant is below 1.79


@pytest.mark.parametrize("wrong", [0.0, -1.0, 1e-9, np.nan, np.inf])
def test_a_wrong_answer_from_the_solver_cannot_lower_the_bound(monkeypatch, wrong):
    kernel = random_kernel(12, 0)
    exact = cut_norm(kernel).value
    monkeypatch.setattr(cut_bounds, "EXACT_BLOCKS", 2)
    monkeypatch.setattr(cut_bounds, "_semidefinite_dual", lambda signed: np.full(len(signed), wrong))
    assert cut_norm(kernel).bounds[1] >= exact


def test_a_planted_cut_among_many_blocks():
    signs = np.random.default_rng(0).uniform(0.5, 1, 300) * np.resize([1, -1], 300)
    result = cut_norm(StepKernel(np.outer(signs, signs)), "signs")
    assert result.bounds == pytest.approx([np.abs(signs).mean() ** 2] * 2, rel=1e-9)


@given(SEEDS, FORMS)
def test_lower_bound_is_below_every_rearrangement_that_splits_blocks(seed, form):
    first, second = random_kernel(2, seed, [1 / 6, 5 / 6]), random_kernel(3, seed + 1, [1 / 2, 1 / 3, 1 / 6])
    left = np.array([0, 1, 1, 1, 1, 1])
    norms = [
        brute_norm(first.values[np.ix_(left, left)] - second.values[np.ix_(right, right)], np.full(6, 1 / 6), form)
        for right in set(itertools.permutations([0, 0, 0, 1, 1, 2]))
    ]
    low, high = cut_distance(first, second, form).bounds
    assert 0 < low <= min(norms)
    assert low <= high <= min(norms) + 1e-12
    labelled = first.values[np.ix_(left, left)] - second.values[np.ix_(*[[0, 0, 0, 1, 1, 2]] * 2)]
    expected = brute_norm(labelled, np.full(6, 1 / 6), form)
    assert cut_distance(first, second, form, labelled=True).value == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "kernel",
    [random_kernel(k, k) for k in (3, 7, 40)]
    + [StepKernel.from_graph(graph) for graph in (nx.karate_club_graph(), nx.cycle_graph(6), nx.petersen_graph())],
)
def test_a_shuffled_and_split_kernel_is_at_distance_zero(kernel):
    blocks = np.random.default_rng(1).permutation(np.r_[0, np.arange(len(kernel.sizes))])
    other = StepKernel(kernel.values[np.ix_(blocks, blocks)], kernel.sizes[blocks] / np.where(blocks == 0, 2, 1))
    low, high = cut_distance(kernel, other).bounds
    assert low == 0
    assert high < 1e-11


def test_equal_degrees_do_not_hide_a_distance():
    low, high = cut_distance(StepKernel([[0, 1], [1, 0]]), StepKernel([[1, 0], [0, 1]])).bounds
    # Laid across each other, the two kernels differ by this.
    crossed = np.kron([[0, 1], [1, 0]], np.ones((2, 2))) - np.kron(np.ones((2, 2)), np.eye(2))
    assert 1 / 12 - 1e-12 < low <= brute_norm(crossed, np.full(4, 1 / 4), "sets")
    assert low <= high <= brute_norm(crossed, np.full(4, 1 / 4), "sets") + 1e-12


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_values(scale):
    first, second = random_kernel(3, 0), random_kernel(2, 1)
    found = cut_distance(*(StepKernel(k.values * scale, k.sizes) for k in (first, second))).bounds
    assert np.array(found) / scale == pytest.approx(cut_distance(first, second).bounds)


def test_rate_functional_gives_the_reference_value_of_a_two_block_kernel():
    expected = WEIGHTED["symmetry_breaking_bernoulli_triangle"]["expected"]
    within, between = float(expected["two_block_within"]), float(expected["two_block_between"])
    kernel = StepKernel([[within, between], [between, within]])
    value = density("edge", kernel) - 10 * density("triangle", kernel) - kernel.rate(Bernoulli("1/2"))
    assert value == pytest.approx(float(expected["two_block_value"]), rel=1e-13)
    assert StepKernel([[0.5, 2], [2, 0.5]]).rate(Bernoulli("1/2")) == math.inf


def test_kernel_is_frozen_and_plain():
    values = np.eye(2)
    kernel = StepKernel(values)
    values[0, 0] = 5
    assert {kernel} == {StepKernel(**json.loads(json.dumps(plain(StepKernel(np.eye(2))))))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        kernel.sizes = None
    with pytest.raises(ValueError, match="read-only"):
        kernel.values[0, 0] = 5


@pytest.mark.parametrize(
    ("values", "sizes", "words"),
    [
        ([[0, 1], [2, 0]], None, "symmetric"),
        ([[0, 1, 2]], None, "square"),
        ([[0, 1], [1]], None, "one length"),
        ([[np.nan]], None, "finite"),
        ([[1j]], None, "real number"),
        (np.eye(2), [1], "each of the 2"),
        (np.eye(2), [0.5, 0.6], "sum to 1"),
        (np.eye(2), [1.5, -0.5], "positive"),
    ],
)
def test_bad_kernels(values, sizes, words):
    with pytest.raises(InputError, match=words):
        StepKernel(values, sizes)
