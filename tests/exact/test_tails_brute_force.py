"""Every public answer against a list of all multisets, each with its root solved by bisection."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement

import pytest
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab.exact.tails.centred_law import Atoms
from ergmlab.exact.tails.probability import tail_probability
from ergmlab.exact.tails.pvalue import exact_pvalue
from ergmlab.exact.tails.sums import sum_tail
from ergmlab.inference.critical.critical_value import critical_value
from ergmlab.measures.discrete import Discrete

pytestmark = pytest.mark.slow

VALUES = [-3, 0, 1, 2, 3, 4, 7, Fraction(1, 3), Fraction("2.718281828459"), 50, 10**9]
SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@cache
def solved_root(h):
    """Bisect to about 50 digits and round to 40 places, so that equal roots compare equal."""
    if sum(h) == 0:
        return 0
    if min(h) >= 0 or max(h) <= 0:
        return math.copysign(math.inf, sum(h))
    with ctx.workprec(256):
        balls, low, step = [to_ball(Fraction(x)) for x in h], arb(-(2**10)), arb(2**10)
        for _ in range(170):
            if sum(x * (-(low + step) * x).exp() for x in balls) > 0:
                low += step
            step /= 2
        return round(exact_value(low), 40)


def statistic_of(sample, h0, statistic):
    return Fraction(sum(sample), len(sample)) if statistic == "mean" else solved_root(tuple(x - h0 for x in sample))


def outcomes(law, n, h0, statistic):
    """Yield each multiset's statistic, total and chance."""
    masses = dict(zip(law.values, law.probabilities, strict=True))
    for sample in combinations_with_replacement(law.values, n):
        terms = (Fraction(masses[x]) ** count / math.factorial(count) for x, count in Counter(sample).items())
        yield statistic_of(sample, h0, statistic), sum(sample), math.factorial(n) * math.prod(terms)


@st.composite
def problems(draw):
    values = draw(st.lists(st.sampled_from(VALUES), min_size=1, max_size=4, unique=True))
    weights = [draw(st.sampled_from([1, 2, 3, 10, 10**7])) for _ in values]
    law = Discrete(values, [Fraction(weight, sum(weights)) for weight in weights])
    h0 = draw(st.sampled_from([law.mean, law.mean, 1, 2, Fraction(5, 2), *values]))
    alternative, sign = draw(st.sampled_from([("greater", 1), ("less", -1)]))
    statistic = draw(st.sampled_from(["multiplier", "multiplier", "mean"]))
    return law, draw(st.integers(1, 6)), h0, alternative, sign, statistic


@pytest.fixture(params=["rational", "floats", "fourier"], scope="module")
def route(request):
    """Switch off the more exact routes, so that each meets the same cases."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param != "rational":
            patch.setattr(Atoms, "rational", lambda *_: None)
        if request.param == "fourier":
            patch.setattr(sum_tail, "enumerated_tail", lambda *_, **__: None)
        yield request.param


def check(result, expected, route):
    low, high = result.bounds
    assert low <= expected <= high
    if route == "rational":
        assert result.exact == expected
    if route == "floats":
        assert high - low <= 1e-3 * expected + 1e-300


@SEEDED
@given(problems(), st.sampled_from([0, 0, 1, 2, -1, 0.3, -0.45, 1e-9, -1e-30, 40, -800, math.inf, -math.inf]))
def test_tail(route, problem, threshold):
    law, n, h0, alternative, sign, statistic = problem
    edge = Fraction(str(threshold)) if math.isfinite(threshold) else threshold
    expected = sum(chance for value, _, chance in outcomes(law, n, h0, statistic) if sign * value > sign * edge)
    check(tail_probability(law, n, threshold, h0, alternative, statistic), expected, route)


@SEEDED
@given(problems(), st.data())
def test_pvalue(route, problem, data):
    law, n, h0, alternative, sign, statistic = problem
    sample = sorted(data.draw(st.lists(st.sampled_from([*law.values * 4, 5]), min_size=n, max_size=n)))

    def rank(value, total):
        return sign * value, sign * total * (abs(value) == math.inf)

    observed = rank(statistic_of(sample, h0, statistic), sum(sample))
    expected = sum(chance for *outcome, chance in outcomes(law, n, h0, statistic) if rank(*outcome) >= observed)
    check(exact_pvalue(law, sample, h0, alternative, statistic), expected, route)


@settings(SEEDED, max_examples=30)
@given(problems(), st.sampled_from(["0.05", "0.3", "0.5", "1/16", "0.9", "1e-8"]))
def test_critical_value(route, problem, alpha):
    law, n, h0, alternative, sign, statistic = problem
    listed = [(sign * value, chance) for value, _, chance in outcomes(law, n, h0, statistic)]

    def size(edge):
        return sum(chance for value, chance in listed if value > edge)

    least = min(value for value, _ in listed if size(value) <= Fraction(alpha))
    cut = critical_value(law, n, alpha, h0, alternative, statistic)
    printed = sign * (Fraction(repr(cut.value)) if math.isfinite(cut.value) else cut.value)
    assert cut.bounds[0] <= float(sign * least) <= cut.bounds[1]
    assert cut.size_bounds[0] <= size(printed) <= min(cut.size_bounds[1], Fraction(alpha))
    if route == "rational":
        assert cut.value == pytest.approx(float(sign * least), rel=1e-12, abs=0)
