"""How often the 95% intervals of a fit cover the truth, with 50 graphs a sample from subcritical models.

`python benchmarks/interval_coverage.py 4000` sets the number of samples, which is 1000 by default.
"""

from timing import print_table  # isort: skip

import math
import sys

import numpy as np

import ergmlab as el

GRAPHS = 50
CASES = [
    (el.ERGM({"edge": -0.35, "triangle": 0.25}, 8), "auto"),
    (el.ERGM({"edge": -0.35, "triangle": 0.25}, 20), "auto"),
    (el.ERGM({"edge": 0.5, "star2": -0.3}, 10, el.Poisson(1)), "auto"),
    (el.ERGM({"edge": 0.3, "star2": 0.1}, 20, el.Normal()), "auto"),
]


def coverage(model: el.ERGM, method: str, replicates: int, rng: np.random.Generator) -> tuple[object, ...]:
    graphs, truth = el.sample(model, GRAPHS * replicates, rng=rng), np.array(model.beta, float)
    covered = []
    for start in range(0, len(graphs), GRAPHS):
        fitted = el.fit(graphs[start : start + GRAPHS], model.motifs, model.base, method, rng, mc_precision=0.1)
        low, high = fitted.confidence_interval().T
        covered.append((low <= truth) & (truth <= high))
    rates = (f"{rate:.1%}" for rate in np.mean(covered, axis=0))
    return model, fitted.method, *rates, f"{math.sqrt(0.95 * 0.05 / replicates):.1%}"


def main() -> None:
    replicates, rng = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(0)
    rows = [coverage(model, method, replicates, rng) for model, method in CASES]
    print_table(["model", "method", "first coefficient", "second coefficient", "standard error"], rows)


if __name__ == "__main__":
    main()
