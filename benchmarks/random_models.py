"""Hold free_energy against a 50-digit brute-force search on seeded random models, a third of them near a transition.

The search shares nothing with the library: it has its own cgfs in mpmath, scans a fine grid of tilts and polishes every
change of sign. Run it as ``python benchmarks/random_models.py [number of models]``.
"""

import random
import sys
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
from mpmath import mp

from ergmlab.limits.free_energy import free_energy
from ergmlab.measures import continuous, discrete
from ergmlab.models.ergm import ERGM
from timing import print_table

DIGITS = 50


def atoms(values, weights, total):
    def cgf(t):
        terms = [w * mp.exp(t * x) for x, w in zip(values, weights, strict=True)]
        return mp.log(sum(terms) / total), mp.fdot(terms, values) / sum(terms)

    return cgf


def beta(a, b):
    def cgf(t):
        mass = mp.hyp1f1(a, a + b, t)
        return mp.log(mass), a * mp.hyp1f1(a + 1, a + b + 1, t) / (a + b) / mass

    return cgf


def truncated(t):
    mass = mp.ncdf(1 - t) - mp.ncdf(-t) if t > 0 else mp.ncdf(t) - mp.ncdf(t - 1)
    return t**2 / 2 + mp.log(mass / (mp.ncdf(1) - 0.5)), t + (mp.npdf(t) - mp.npdf(1 - t)) / mass


@cache
def quartic_weights():
    return [mp.exp(-((mp.mpf(k) / 32) ** 4)) for k in range(-160, 161)]


def quartic(t):
    """The trapezoid rule, which converges faster than any power on an entire integrand."""
    weights = quartic_weights()
    total, slope = mp.polyval(weights, mp.exp(t / 32), derivative=True)
    return mp.log(total / mp.fsum(weights)) - 5 * t, slope * mp.exp(t / 32) / total / 32 - 5


def density_base():
    import sympy

    from ergmlab.measures.from_density import FromDensity

    x = sympy.Symbol("x")
    return FromDensity(x * (1 - x), x, (0, 1))


WIDE = np.sinh(np.linspace(-4.5, 4.51, 700))
BELOW = np.geomspace(60, 1e-3, 700)
# name: the base, its cgf and tilted mean, and a grid of tilts
BASES = {
    "counting": (lambda: None, atoms([0, 1], [1, 1], 1), WIDE),
    "Bernoulli": (lambda: discrete.Bernoulli("3/10"), atoms([0, 1], [7, 3], 10), WIDE),
    "Binomial": (lambda: discrete.Binomial(3, "1/4"), atoms([0, 1, 2, 3], [27, 27, 9, 1], 64), WIDE),
    "Discrete": (lambda: discrete.Discrete([-1, 0, 1], [0.1, 0.8, 0.1]), atoms([-1, 0, 1], [1, 8, 1], 10), WIDE),
    "Uniform": (lambda: continuous.Uniform(0, 1), beta(1, 1), WIDE),
    "Beta": (lambda: continuous.Beta(2, 3), beta(2, 3), WIDE),
    "TruncatedNormal": (lambda: continuous.TruncatedNormal(0, 1, 0, 1), truncated, WIDE),
    "Normal": (lambda: continuous.Normal(1, 2), lambda t: (t + 2 * t**2, 1 + 4 * t), WIDE),
    "Quartic": (continuous.Quartic, quartic, WIDE[::2]),
    "Poisson": (lambda: discrete.Poisson(2), lambda t: (2 * mp.expm1(t), 2 * mp.exp(t)), WIDE[WIDE < 6]),
    "Geometric": (
        lambda: discrete.Geometric("1/2"),
        lambda t: (-mp.log(2 - mp.exp(t)), mp.exp(t) / (2 - mp.exp(t))),
        np.log(2) - BELOW,
    ),
    "Exponential": (lambda: continuous.Exponential(1), lambda t: (-mp.log(1 - t), 1 / (1 - t)), 1 - BELOW),
    "Gamma": (lambda: continuous.Gamma(3, 2), lambda t: (-3 * mp.log(1 - t / 2), 3 / (2 - t)), 2 - BELOW),
    "Laplace": (continuous.Laplace, lambda t: (-mp.log(1 - t**2), 2 * t / (1 - t**2)), np.tanh(np.arcsinh(WIDE))),
    "FromDensity": (density_base, beta(2, 2), WIDE),
}


@cache
def prepared(name):
    build, cgf, tilts = BASES[name]
    return build(), np.array([float(cgf(mp.mpf(t))[1]) for t in tilts])


def brute_force(name, powers):
    """Return the value and u of each local maximum, best first, or nothing if the grid is too short for the model."""
    _, cgf, tilts = BASES[name]
    excess = 2 * sum(e * float(c) * prepared(name)[1] ** (e - 1) for e, c in powers.items()) - tilts
    if not excess[0] > 0 > excess[-1]:
        return []

    def residual(t):
        u = cgf(t)[1]
        return 2 * sum(e * mp.convert(c) * u ** (e - 1) for e, c in powers.items()) - t

    peaks = []
    for i in np.flatnonzero((excess[:-1] > 0) & (excess[1:] <= 0)):
        t = mp.findroot(residual, (tilts[i], tilts[i + 1]), solver="anderson", tol=1e-70)
        level, u = cgf(t)
        peaks.append((sum(mp.convert(c) * u**e for e, c in powers.items()) + (level - t * u) / 2, u))
    return sorted(peaks, reverse=True)


def tied_powers(name, rng, powers):
    """Solve for three coefficients at which two random tilts are stationary and tie, then miss the tie slightly."""
    _, cgf, tilts = BASES[name]
    middle = len(tilts) // 2
    ends = [mp.mpf(tilts[middle + way * rng.randrange(len(tilts) // 25, len(tilts) // 4)]) for way in (-1, 1)]
    (first, a), (second, b) = map(cgf, ends)
    top = mp.convert(powers[4])
    rows = [[2 * e * u ** (e - 1) for e in (1, 2, 3)] for u in (a, b)] + [[a**e - b**e for e in (1, 2, 3)]]
    gap = (ends[0] * a - first - ends[1] * b + second) / 2 - top * (a**4 - b**4)
    solved = mp.lu_solve(rows, [ends[0] - 8 * top * a**3, ends[1] - 8 * top * b**3, gap])
    solved[0] += rng.uniform(-1, 1) * 10.0 ** -rng.choice([9, 9, 12, 18, 25])
    return {4: powers[4], **{e: Fraction(mp.nstr(solved[e - 1], 40)) for e in (1, 2, 3)}}


def draw(name, rng, near_transition):
    """Return a model with a proved limit, and its peaks."""
    base = prepared(name)[0]
    while True:
        powers = {e: Fraction(rng.randint(-4000, 4000), 1000) for e in (1, 2, 3)}
        powers[4] = -Fraction(rng.randint(1, 2000), 1000)
        motifs = {1: "edge", 2: "star2", 3: "star3", 4: "star4", 6: "K4", 28: "K8"}
        if near_transition:
            powers = tied_powers(name, rng, powers)
        elif (base is None or base.support == (0, 1)) and rng.random() < 0.5:
            motifs[3] = "triangle"
            powers = {1: powers[1], 3: abs(powers[3]), rng.choice([2, 6, 28]): abs(powers[2]) / 8}
        peaks = brute_force(name, powers)
        if peaks and (not near_transition or (len(peaks) > 1 and peaks[0][0] - peaks[1][0] < 1e-7)):
            return ERGM({motifs[e]: c for e, c in powers.items()}, base=base), peaks


def faults(name, seed):
    """Return what free_energy gets wrong on one seeded model."""
    with mp.workdps(DIGITS):
        model, peaks = draw(name, random.Random(f"{name} {seed}"), near_transition=seed % 3 == 0)
        (value, u), limit = peaks[0], free_energy(model)
        checks = {
            "wrong maximiser": len(limit.maximizers) == 1 and abs(limit.maximizers[0] - u) <= 1e-15 * abs(u),
            "outside the bounds": limit.bounds[0] <= value <= limit.bounds[1],
            "loose bounds": limit.bounds[1] - limit.bounds[0] <= 1e-15 * abs(value),
            "missed a local maximum": len(limit.local_maximizers) >= len(peaks),
        }
    return [fault for fault, passed in checks.items() if not passed]


if __name__ == "__main__":
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    named = [name for name in BASES if name != "FromDensity"]
    # Quadrature is slow, so one model in 200 uses it.
    names = [named[seed // 3 % len(named)] if seed % 200 else "FromDensity" for seed in range(total)]
    found = [(name, seed, fault) for seed, name in enumerate(names) for fault in faults(name, seed)]
    rows = [(name, count, sum(row[0] == name for row in found)) for name, count in Counter(names).items()]
    print_table(["base", "models", "faults"], [*rows, ("all", total, len(found))])
    sys.exit(f"faults: {found}" if found else 0)
