from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from ergmlab._base.linear_forms import linear_equation
from ergmlab._numerics import hull
from ergmlab._numerics.hull import affine_relations, locate


def place_by_linear_programme(points, target):
    """Maximise the least weight. On small integers it is 0 or far from it."""
    n = len(points)
    equations = np.vstack([(points - target).T, np.ones(n)])
    equations = np.column_stack([equations, equations.sum(axis=1)])
    answer = linprog([0] * n + [-1], A_eq=equations, b_eq=[0] * len(target) + [1])
    return "outside" if answer.status == 2 else "interior" if -answer.fun > 1e-9 else "boundary"


def assert_certified(points, target, found):
    if found.place != "interior":
        gaps = (points.astype(object) - np.array(target, dtype=object)) @ np.array(found.direction, dtype=object)
        assert (gaps[found.face] == 0).all()
        assert (gaps[~found.face] < 0).all()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(1, 4), st.integers(1, 14), st.integers(0, 10**6))
def test_small_lattices_agree_with_a_linear_programme(k, n, seed):
    rng = np.random.default_rng(seed)
    mixing = rng.integers(-2, 3, (k, k))
    points, target = rng.integers(-2, 3, (n, k)) @ mixing, rng.integers(-1, 2, k) @ mixing
    found = locate(points, target)
    assert found.place == place_by_linear_programme(points, target)
    assert len(found.relations) == k - np.linalg.matrix_rank(points - points[0])
    assert_certified(points, target, found)
    if found.place == "boundary":
        assert place_by_linear_programme(points[found.face], target) == "interior"


@pytest.mark.parametrize(("nudge", "place"), [(1, "interior"), (0, "boundary"), (-1, "outside")])
@pytest.mark.parametrize("misled", [False, True])
def test_a_gap_far_below_any_tolerance_is_seen(nudge, place, misled, monkeypatch):
    if misled:
        monkeypatch.setattr(hull, "_binding_rows", lambda rays: np.arange(2))
    x = np.arange(-3000, 3000)
    points, target = np.column_stack([x, x * x]), [Fraction(2001, 2), Fraction(2002001, 2) + Fraction(nudge, 10**40)]
    found = locate(points, target)
    assert found.place == place
    assert_certified(points, target, found)


def test_floats_and_huge_fractions_are_exact():
    assert locate(np.array([[0.1], [0.3]]), [0.3]).place == "boundary"
    assert locate(np.array([[0.1], [0.3]]), [Fraction(3, 10)]).place == "outside"
    points = np.array([[Fraction(10**400), 0], [0, Fraction(1, 3)], [0, 0]], dtype=object)
    assert locate(points, [1, Fraction(1, 4)]).place == "interior"
    assert locate(points, [1, Fraction(1, 3)]).place == "outside"


def test_relations_are_named():
    points = np.array([[1, 0, 2.5], [2, 0, 4.5], [7, 0, 14.5]])
    relations = affine_relations(points)
    assert [(r.column, linear_equation(r.coefficients, r.constant, "abc")) for r in relations] == [
        (1, "b = 0"),
        (2, "-2 a + c = 1/2"),
    ]
    assert locate(points, [3, 0, 6]).direction == (2, 0, -1)
