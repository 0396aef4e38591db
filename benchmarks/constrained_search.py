"""Time the constrained search over step kernels against a plain multistart of SLSQP with numerical gradients.

The plain search shares nothing with the library. It moves the values and sizes themselves, within their bounds, from 36
random starts for each of 2, 3 and 4 blocks. Run it as ``python benchmarks/constrained_search.py [number of points]``.
"""

import math
import sys
import time
from fractions import Fraction

import numpy as np
from scipy import optimize, special

from ergmlab.graphs.motifs import EDGE, TRIANGLE
from ergmlab.limits.kernels.problem import Constraint, KernelProblem
from ergmlab.limits.kernels.search import search_kernels
from timing import print_table

STARTS = 36
POINTS = [
    ("0.5", "0.1"),
    ("0.3", "0.01"),
    ("0.3", "0.06"),
    ("0.7", "0.3"),
    ("0.6", "0.2"),
    ("0.6", "0.15"),
    ("0.4", "0.066"),
    ("0.75", "0.41"),
    ("0.8", "0.6"),
    ("0.15", "0.02"),
    ("0.55", "0.08"),
    ("0.65", "0.22"),
]


def plain_multistart(edge, triangle):
    rng = np.random.default_rng(0)
    return max(plain_climb(edge, triangle, blocks, rng) for blocks in (2, 3, 4) for _ in range(STARTS))


def plain_climb(edge, triangle, blocks, rng):
    upper = np.triu_indices(blocks)

    def kernel(x):
        values = np.zeros((blocks, blocks))
        values[upper] = values.T[upper] = x[:-blocks]
        return values, x[-blocks:]

    def entropy(x):
        values, sizes = kernel(x)
        return sizes @ (special.entr(values) + special.entr(1 - values)) @ sizes / 2

    def misses(x):
        values, sizes = kernel(x)
        step = values * sizes
        return [sizes.sum() - 1, sizes @ values @ sizes - edge, np.trace(step @ step @ step) - triangle]

    start = np.append(rng.random(len(upper[0])), rng.dirichlet(np.ones(blocks)))
    found = optimize.minimize(
        lambda x: -entropy(x),
        start,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints={"type": "eq", "fun": misses},
        options={"ftol": 1e-11, "maxiter": 200},
    )
    return -found.fun if np.abs(misses(found.x)).max() < 1e-10 else -math.inf


def library(edge, triangle):
    constraints = [Constraint({(EDGE,): 1}, "==", edge), Constraint({(TRIANGLE,): 1}, "==", triangle)]
    search = search_kernels(KernelProblem({}, constraints=constraints), tilt=math.log(edge / (1 - edge)))
    return float(search.enclosed().value)


def timed(search, *densities):
    start = time.process_time()
    return search(*densities), time.process_time() - start


if __name__ == "__main__":
    library(Fraction(1, 2), Fraction(1, 9))  # loads SciPy's parts
    rows = []
    for edge, triangle in POINTS[: int(sys.argv[1]) if len(sys.argv) > 1 else None]:
        ours, our_time = timed(library, Fraction(edge), Fraction(triangle))
        plain, plain_time = timed(plain_multistart, float(edge), float(triangle))
        rows.append((edge, triangle, ours, plain, our_time, plain_time))
    print_table(
        ["edge", "triangle", "entropy", "plain", "seconds", "plain", "ratio"],
        [(e, t, f"{a:.9f}", f"{b:.9f}", f"{c:.3f}", f"{d:.2f}", f"{d / c:.0f}") for e, t, a, b, c, d in rows],
    )
    worse = [row[:2] for row in rows if row[2] < row[3] - 1e-8]
    sys.exit(f"the plain search did better at {worse}" if worse else 0)
