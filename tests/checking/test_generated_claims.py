"""Hundreds of random claims from families whose truth is known: no verdict may be wrong, and most must be decided.

Each family draws its parameters and returns a true claim and a subtly false one. The truth comes from a textbook
formula or an elementary argument, never from the checker or from SymPy's own closed forms.
"""

import random
from functools import partial

import pytest
import sympy
from sympy import Integral, Limit, Product, Rational, Sum, binomial, cos, exp, factorial, floor, gamma, log, oo, pi, sin

import ergmlab as el

pytestmark = pytest.mark.slow

x, y, a = sympy.symbols("x y a", real=True)
n, k = sympy.symbols("n k", integer=True)
UNIT = (0, 1)
DRAWS = 8
"""Each family gives this many true claims, and as many false ones."""

formula = partial(partial, el.check_formula, digits=20, points=5, prove=False, seconds=300)
rate = partial(partial, el.check_rate, points=2, prove=False, seconds=300)
inequality = partial(partial, el.check_inequality, digits=30, points=4, prove=False, seconds=300)


def fraction(rng, low, high):
    """A fraction strictly between two numbers."""
    denominator = rng.choice([7, 11, 13, 20, 97])
    return low + (high - low) * Rational(rng.randrange(1, denominator), denominator)


def tiny(rng, most=16):
    return Rational(1, 10 ** rng.randint(2, most))


def and_near_miss(rng, definition, value, where=None):
    wrong = value + rng.choice([1, -1]) * tiny(rng) * (1 + abs(value))
    return formula(definition, value, where), formula(definition, wrong, where)


def geometric_series(rng):
    ratio, start = fraction(rng, -Rational(9, 10), Rational(4, 5)), rng.randint(0, 9)
    total = ratio**start * (start + ratio * (1 - start)) / (1 - ratio) ** 2
    return and_near_miss(rng, Sum(k * ratio**k, (k, start, oo)), total)


def hurwitz_series(rng):
    power, shift = fraction(rng, 40, 70), rng.randint(1, 40)
    series = Sum((k + shift) ** -power, (k, 0, oo))
    return formula(series, sympy.zeta(power, shift)), formula(series, sympy.zeta(power, shift) * (1 + tiny(rng)))


def poisson_series(rng):
    mean, order = fraction(rng, 0, 60), rng.randint(1, 4)
    return and_near_miss(
        rng, Sum(binomial(k, order) * mean**k / factorial(k), (k, 0, oo)), mean**order * exp(mean) / factorial(order)
    )


def sum_that_may_be_empty(rng):
    start, step = rng.randint(2, 9), rng.randint(1, 5)
    total, closed = Sum(step * k + 1, (k, start, n)), (n - start + 1) * (step * (n + start) + 2) / 2
    return (formula(total, closed, {n: (start - below, oo)}, prove=True) for below in (1, 2))


def product_that_may_be_empty(rng):
    start = rng.randint(3, 9)
    product, closed = Product(1 + 1 / k, (k, start, n)), (n + 1) / sympy.Integer(start)
    return (formula(product, closed, {n: (start - below, oo)}) for below in (1, 2))


def binomial_sum(rng):
    weight = fraction(rng, 0, 3)
    total = Sum(k * binomial(n, k) * weight**k, (k, 0, n))
    return (formula(total, n * weight * (1 + weight) ** (n - less), {n: (1, 30)}) for less in (1, 0))


def divergent_series(rng):
    series = Sum(k ** -fraction(rng, 0, 1), (k, 1, oo))
    return formula(series, oo), formula(series, sympy.zeta(-series.function.exp))


def gamma_integral(rng):
    shape, scale = fraction(rng, 0, 9), fraction(rng, 0, 9)
    return and_near_miss(rng, Integral(x ** (shape - 1) * exp(-x / scale), (x, 0, oo)), gamma(shape) * scale**shape)


def beta_integral(rng):
    p, q = fraction(rng, 0, 4), fraction(rng, 0, 4)
    return and_near_miss(
        rng, Integral(x ** (p - 1) * (1 - x) ** (q - 1), (x, 0, 1)), gamma(p) * gamma(q) / gamma(p + q)
    )


def peak_on_a_background(rng):
    centre, sharpness = fraction(rng, 50, 900), 10 ** rng.randint(1, 3)
    integral = Integral(exp(-x) + exp(-((sharpness * (x - centre)) ** 2)), (x, 0, oo))
    return formula(integral, 1 + sympy.sqrt(pi) / sharpness, digits=10), formula(integral, 1, digits=10)


def integral_with_a_kink(rng):
    kink, power = fraction(rng, 0, 1), rng.choice([1, 3, Rational(1, 2)])
    value = (kink ** (power + 1) + (1 - kink) ** (power + 1)) / (power + 1)
    return and_near_miss(rng, Integral(abs(x - kink) ** power, (x, 0, 1)), value)


def integral_with_a_logarithm(rng):
    power = tiny(rng, 6) * rng.randint(1, 9)
    integral = Integral(-log(x) * x ** (power - 1), (x, 0, 1))
    return formula(integral, power**-2), formula(integral, oo)


def integral_past_its_domain(rng):
    decay = fraction(rng, 1, 5)
    integral = Integral(exp(a * x - decay * x), (x, 0, oo))
    return (formula(integral, 1 / (decay - a), {a: [decay + side * tiny(rng, 4)]}) for side in (-1, 1))


def compound_interest(rng):
    p, q = fraction(rng, -3, 3), fraction(rng, 0, 3)
    return and_near_miss(rng, Limit((1 + p / n) ** (q * n), n, oo), exp(p * q))


def limit_at_zero(rng):
    p = fraction(rng, 0, 5)
    return and_near_miss(rng, Limit((1 - cos(p * x)) / x**2, x, 0, "+-"), p**2 / 2)


def limit_of_a_damped_wave(rng):
    level, wave = fraction(rng, 1, 5), rng.choice([sin(rng.randint(1, 9) * x), x - floor(x), cos(x) ** 2])
    return and_near_miss(rng, Limit(level + wave / x, x, oo), level)


def limit_along_integers_only(rng):
    level, multiple = fraction(rng, 1, 5), rng.randint(1, 9)
    true = Limit(level + sin(pi * (multiple * n + 1 / n)), n, oo)
    return formula(true, level), formula(Limit(level + sin(pi * (multiple * x + 1 / x)), x, oo), level)


def slow_limit(rng):
    level, power = fraction(rng, 1, 5), tiny(rng, 9)
    limit = Limit(level + x**-power, x, oo)
    return formula(limit, level), formula(limit, level + 1)


def logarithm_against_a_power(rng):
    slow, fast = log(n) ** rng.randint(1, 30), n ** tiny(rng, 8)
    return rate(slow, fast, n), rate(fast, slow, n)


def missing_logarithm(rng):
    power, factor = fraction(rng, 0, 3), rng.choice([log(n), log(log(n)), sympy.sqrt(log(n))])
    difference = (1 + tiny(rng) * factor) / n**power
    return rate(difference, factor / n**power, n), rate(difference, n**-power, n)


def taylor_remainder(rng):
    p, order = fraction(rng, 1, 5), rng.randint(2, 4)
    remainder = exp(p * x) - sum((p * x) ** j / factorial(j) for j in range(order))
    return rate(remainder, x**order, x, to=0), rate(remainder, x ** (order + tiny(rng, 2)), x, to=0)


def rate_on_part_of_a_domain(rng):
    centre = fraction(rng, 0, 1)
    return (rate(n ** (side * tiny(rng, 6) - (a - centre) ** 2), 1, n, {a: UNIT}) for side in (-1, 1))


def oscillating_rate(rng):
    wave, power = rng.choice([sin(n), 1 + (-1) ** n, n / 3 - floor(n / 3)]), rng.randint(1, 3)
    difference = wave / n**power + 1 / n ** (power + 1)
    return rate(difference, n**-power, n), rate(difference, n ** -(power + fraction(rng, 0, 1)), n)


def late_plateau(rng):
    size = 10 ** rng.randint(3, 300)
    return rate(n / (n + size), 1, n), rate(1 + n / size, 1, n)


def tangent_line(rng):
    touch = fraction(rng, -2, 2)
    line = exp(touch) * (1 + x - touch)
    return (inequality(line + lift, exp(x), {x: (-3, 3)}) for lift in (0, tiny(rng, 24)))


def weighted_means(rng):
    weight = fraction(rng, 0, 1)
    geometric, where = x**weight * y ** (1 - weight), {x: (0, 5), y: (0, 5)}
    return (
        inequality(geometric, (weight + shift) * x + (1 - weight - shift) * y, where) for shift in (0, tiny(rng, 5))
    )


def pinsker(rng):
    p = Rational(1, 2)
    entropy, scale = x * log(x / p) + (1 - x) * log((1 - x) / (1 - p)), fraction(rng, 1, 9)
    return (inequality(scale * (2 + more) * (x - p) ** 2, scale * entropy, {x: UNIT}) for more in (0, tiny(rng, 7)))


def narrow_dip(rng):
    distance = (x - fraction(rng, 0, 1)) ** 2 + (y - x * fraction(rng, 0, 1)) ** 2
    dip = exp(-(10 ** rng.randint(3, 10)) * distance)
    return (inequality((1 + side * tiny(rng, 4)) * dip, 1, {x: UNIT, y: UNIT}) for side in (-1, 1))


def one_integer(rng):
    special = rng.randint(45, 3000)
    parabola = sympy.expand((n - special) ** 2)
    return (inequality(floor_value, parabola, {n: (1, oo)}) for floor_value in (0, Rational(1, 2)))


def bernoulli_inequality(rng):
    gap = tiny(rng, 3)
    return (inequality(1 + a * x, (1 + x) ** a, {x: (0, fraction(rng, 1, 9)), a: (low, 4)}) for low in (1, 1 - gap))


def remote_failure(rng):
    bound = fraction(rng, 3, 7)
    return inequality(log(log(x)), bound + log(x) / 20, {x: (3, oo)}), inequality(log(log(x)), bound, {x: (3, oo)})


def stirling_bounds(rng):
    start = rng.randint(1, 30)
    stirling = (n + Rational(1, 2)) * log(n) - n + log(2 * pi) / 2
    return (
        inequality(sympy.loggamma(n + 1), stirling + 1 / (c * n), {n: (start, oo)}) for c in (12, 12 + tiny(rng, 4))
    )


FAMILIES = [
    *(geometric_series, hurwitz_series, poisson_series, sum_that_may_be_empty, product_that_may_be_empty),
    *(binomial_sum, divergent_series),
    *(gamma_integral, beta_integral, peak_on_a_background, integral_with_a_kink, integral_with_a_logarithm),
    integral_past_its_domain,
    *(compound_interest, limit_at_zero, limit_of_a_damped_wave, limit_along_integers_only, slow_limit),
    *(logarithm_against_a_power, missing_logarithm, taylor_remainder, rate_on_part_of_a_domain, oscillating_rate),
    late_plateau,
    *(tangent_line, weighted_means, pinsker, narrow_dip, one_integer, bernoulli_inequality, remote_failure),
    stirling_bounds,
]  # fmt: skip
LEAST_DECIDED = {limit_along_integers_only: DRAWS}
"""Of every other family at least 14 claims in 16 must be decided. A limit that does not exist stays undecided."""


def test_there_are_enough_claims():
    assert 2 * DRAWS * len(FAMILIES) >= 500


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_no_verdict_is_wrong(family):
    rng = random.Random(family.__name__)
    undecided = []
    for _ in range(DRAWS):
        for check, is_true in zip(family(rng), (True, False), strict=True):
            report = check()
            if report.status == "undecided":
                undecided.append(report)
            else:
                assert bool(report) == is_true, report
    assert 2 * DRAWS - len(undecided) >= LEAST_DECIDED.get(family, 2 * DRAWS - 2), undecided
