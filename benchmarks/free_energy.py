"""Time one certified free energy, with no cached solution, beside an uncertified SciPy search of the same model."""

import subprocess
import sys

from timing import best_time, print_table  # isort: skip

import numpy as np
from scipy.optimize import minimize_scalar

from ergmlab.limits.dense_multiplier import dense_multiplier_limit
from ergmlab.limits.free_energy import free_energy
from ergmlab.limits.scalar.solver import solve
from ergmlab.measures import continuous, cumulants, discrete
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM

STARS = {"edge": -1, "star2": 0.5, "star3": 0.1, "star4": -0.01}
MODELS = {
    "edge-triangle, one phase": ERGM({"edge": -0.2, "triangle": 0.2}),
    "edge-triangle, metastable": ERGM({"edge": -0.8, "triangle": 0.9}),
    "edge-triangle, 1e-11 from a tie": ERGM({"edge": -1, "triangle": 1.05849920952}),
    "edge-two-star, exact tie": ERGM({"edge": -2, "star2": 2}),
    "edge-K8": ERGM({"edge": -3, "K8": 3.1}),
    "Binomial, four stars": ERGM(STARS, base=discrete.Binomial(4, 0.25)),
    "Poisson, four stars": ERGM(STARS, base=discrete.Poisson(2)),
    "Geometric, four stars": ERGM(STARS, base=discrete.Geometric(0.5)),
    "Normal, four stars": ERGM(STARS, base=continuous.Normal()),
    "Gamma, four stars": ERGM(STARS, base=continuous.Gamma(3, 2)),
    "Laplace, four stars": ERGM(STARS, base=continuous.Laplace()),
    "Uniform, edge-triangle": ERGM({"edge": -3, "triangle": 4}, base=continuous.Uniform(0, 1)),
    "Quartic, edge-two-star": ERGM({"edge": 0.1, "star2": 2}, base=continuous.Quartic()),
}
COLD = """import ergmlab as el; el.free_energy(el.ERGM({"edge": -0.8, "triangle": 0.9}))"""


def milliseconds(job):
    def fresh():
        solve.cache_clear()
        cumulants._at_point.cache_clear()
        job()

    return 1000 * best_time(fresh)


def bounded_search():
    """What a user would try first. It reports success at the wrong peak."""
    return minimize_scalar(
        lambda u: 0.8 * u - 0.9 * u**3 + (u * np.log(u) + (1 - u) * np.log1p(-u)) / 2, bounds=(0, 1), method="bounded"
    ).x


if __name__ == "__main__":
    print_table(
        ["model", "float (ms)", "100 digits (ms)"],
        [
            (name, *(milliseconds(lambda m=model, d=digits: free_energy(m, d)) for digits in (None, 100)))
            for name, model in MODELS.items()
        ],
    )
    kink = ("triangle", ErdosRenyi(9, 0.1), 0.5)
    trap = MODELS["edge-triangle, metastable"]
    print_table(
        ["job", "ms", "answer"],
        [
            ("maximiser at (-0.8, 0.9)", milliseconds(lambda: free_energy(trap)), free_energy(trap).maximizers[0]),
            ("the same by SciPy's bounded search", milliseconds(bounded_search), float(bounded_search())),
            ("dense multiplier at a kink", milliseconds(lambda: dense_multiplier_limit(*kink)), ""),
            ("first answer in a new process", milliseconds(lambda: subprocess.run([sys.executable, "-c", COLD])), ""),
        ],
    )
