"""Rate functions on a million points against a per-point SciPy solve, and to 100 digits."""

from timing import best_time, print_table  # isort: skip

import math

import numpy as np
import sympy
from scipy import integrate, optimize, special

from ergmlab.measures import continuous as c
from ergmlab.measures import discrete as d
from ergmlab.measures.from_density import FromDensity

N_POINTS = 1_000_000
x = sympy.Symbol("x")


def by_quadrature(log_density, low, high):
    def log_integral(theta):
        return math.log(integrate.quad(lambda t: math.exp(theta * t + log_density(t)), low, high)[0])

    total = log_integral(0)
    return lambda theta: log_integral(theta) - total


def truncated_normal_cgf(theta):
    shift = min(theta, 1 - theta)  # by symmetry, so that both values of Phi are small
    mass = special.ndtr(shift) - special.ndtr(shift - 1)
    return theta**2 / 2 + math.log(mass / 0.3413447460685429)


# A law, the range of the points, the cgf as a SciPy user would write it, and a bound on the tilt.
CASES = [
    (d.Bernoulli(0.3), (0.05, 0.95), lambda t: math.log(0.7 + 0.3 * math.exp(t)), 30),
    (d.Poisson(2), (0.1, 20), lambda t: 2 * math.expm1(t), 10),
    (c.Uniform(0, 1), (0.05, 0.95), lambda t: math.log(special.exprel(t)), 30),
    (c.Beta(2, 3), (0.05, 0.95), lambda t: math.log(special.hyp1f1(2, 5, t)), 100),
    (c.TruncatedNormal(0, 1, 0, 1), (0.05, 0.95), truncated_normal_cgf, 30),
    (c.Quartic(), (-2, 2), by_quadrature(lambda t: -(t**4), -6, 6), 40),
    (FromDensity(1 + x**2, x, (0, 1)), (0.05, 0.95), by_quadrature(lambda t: math.log1p(t * t), 0, 1), 30),
]


def solved(cgf, bound, point):
    options = {"bounds": (-bound, bound), "method": "bounded", "options": {"xatol": 1e-9}}
    return -optimize.minimize_scalar(lambda theta: cgf(theta) - theta * point, **options).fun


def on_arrays(law, interval, cgf, bound):
    points = np.random.default_rng(1).uniform(*interval, N_POINTS)
    cold = best_time(lambda: law.rate(points), repeats=1)
    warm = best_time(lambda: law.rate(points))
    few = points[:100]
    peer = best_time(lambda: [solved(cgf, bound, point) for point in few], budget=1) * N_POINTS / len(few)
    gap = np.abs(law.rate(few) - [solved(cgf, bound, point) for point in few]).max()
    return repr(law), cold, warm, peer, round(peer / cold), round(peer / warm), float(gap)


def main():
    header = ["base", "first call (s)", "later calls (s)", "SciPy, from 100 points (s)", "first x", "later x", "gap"]
    print_table(header, [on_arrays(*case) for case in CASES])
    laws = [case[0] for case in CASES[:-1]]
    laws += [d.Binomial(5, 0.3), d.Geometric(0.3), d.Discrete([-1, 0, 1], [0.1, 0.8, 0.1])]
    laws += [c.Normal(), c.Exponential(2), c.Gamma(3, 2), c.Laplace()]
    rows = [(repr(law), best_time(lambda law=law: law.rate("7/9", digits=100), repeats=1)) for law in laws]
    print_table(["base", "rate to 100 digits (s)"], rows)


if __name__ == "__main__":
    main()
