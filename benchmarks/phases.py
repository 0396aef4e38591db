"""Phase diagrams against a per-point SciPy search, and certified critical points and transitions."""

import timing  # isort: skip

import math
import subprocess
import sys
import time

import numpy as np
from scipy import optimize, special

from ergmlab.limits.phases.diagram import phase_diagram
from ergmlab.measures.continuous import Beta

SIDE, SAMPLED, GRID = 1000, 2000, 400


def coin_cgf(theta):
    return np.logaddexp(0, theta)


def beta_cgf(theta):
    return np.log(special.hyp1f1(2, 4, theta))


def beta_mean(theta):
    return special.hyp1f1(3, 5, theta) / special.hyp1f1(2, 4, theta) / 2


def scipy_point(cgf, mean, beta1, beta2):
    """Scan the tilts that can be stationary for edge + triangle, polish each maximum, and keep the highest."""

    def excess(theta):
        return 2 * beta1 + 6 * beta2 * mean(theta) ** 2 - theta

    tilts = np.linspace(2 * beta1 - 1, 2 * beta1 + 6 * beta2 + 1, GRID)
    rises = excess(tilts) > 0
    best = -math.inf, math.nan
    for i in np.flatnonzero(rises[:-1] & ~rises[1:]):
        theta = optimize.brentq(excess, tilts[i], tilts[i + 1], xtol=1e-13)
        u = mean(theta)
        best = max(best, (beta1 * u + beta2 * u**3 - (theta * u - cgf(theta)) / 2, u))
    return best


def fresh(expression):
    """Time a call in a new process, with its imports, but with numba's kernels already on disk."""
    start = time.perf_counter()
    imports = "; ".join(
        f"from ergmlab.{module} import *"
        for module in (
            "limits.phases.diagram",
            "limits.phases.transition",
            "limits.phases.critical_points",
            "measures.continuous",
        )
    )
    subprocess.run([sys.executable, "-c", f"{imports}; {expression}"], check=True)
    return time.perf_counter() - start


def diagram_row(base, cgf, mean, reach):
    beta1, beta2 = np.linspace(-reach, 1, SIDE), np.linspace(0, reach, SIDE)
    diagram = phase_diagram("triangle", beta1, beta2, base)
    ours = timing.best_time(lambda: phase_diagram("triangle", beta1, beta2, base))
    rows, columns = np.random.default_rng(0).integers(SIDE, size=(2, SAMPLED))
    found = []
    points = list(zip(beta1[rows].tolist(), beta2[columns].tolist(), strict=True))
    theirs = timing.best_time(lambda: found.append([scipy_point(cgf, mean, *point) for point in points]), repeats=3)
    theirs *= SIDE**2 / SAMPLED
    gap = np.abs(np.array(found[0]) - np.column_stack([diagram.value[rows, columns], diagram.u[rows, columns]])).max()
    call = f"phase_diagram('triangle', np.linspace(-{reach}, 1, {SIDE}), np.linspace(0, {reach}, {SIDE}), {base})"
    return base or "counting", ours, fresh(call), theirs, f"{theirs / ours:,.0f}x", gap


if __name__ == "__main__":
    print(f"Edge + triangle on {SIDE} x {SIDE} points. SciPy's time is scaled up from {SAMPLED:,} of them.\n")
    timing.print_table(
        ["base", "ergmlab (s)", "new process (s)", "SciPy (s)", "ratio", "largest difference"],
        [diagram_row(None, coin_cgf, special.expit, 3), diagram_row(Beta(2, 2), beta_cgf, beta_mean, 8)],
    )
    calls = [f"critical_points('triangle', {base}, 100)" for base in (None, "Uniform(0, 1)", "Beta(2, 2)", "Quartic()")]
    calls += [f"transition('triangle', beta1=-4, base={base}, digits=100)" for base in (None, "Beta(2, 2)")]
    timing.print_table(["call", "new process, imports included (s)"], [(f"`{call}`", fresh(call)) for call in calls])
