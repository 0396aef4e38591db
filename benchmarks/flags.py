"""Upper bounds by flag algebras, and inequalities between densities. Times are from a fresh process, imports included.

``--models N`` holds the bounds against the search for kernels on N seeded random models. ``--seven`` adds the bound on
7 vertices, which takes a minute.
"""

from timing import print_table  # isort: skip

import argparse
import subprocess
import sys
import time

import numpy as np

import ergmlab as el
from ergmlab.limits.flags.bounds import flag_bound
from ergmlab.limits.kernels.problem import KernelProblem
from ergmlab.limits.kernels.search import search_model

BOUND = """
from ergmlab.limits.flags.bounds import flag_bound
from ergmlab.limits.kernels.problem import KernelProblem
model = el.ERGM({{"edge": {}, "triangle": {}}})
print(float(flag_bound(KernelProblem.of(model), {}, n_draws={}).bound))
"""
INEQUALITIES = [
    't("triangle") >= t("edge") * (2 * t("edge") - 1)',
    't("C4") >= t("star2") ** 2',
    't("triangle") ** 2 <= t("edge") ** 3',
    't("triangle") >= t("edge") ** 3',
]


def fresh(code: str) -> tuple[str, float]:
    """Return what the code prints in a new process, and the seconds that it takes."""
    start = time.perf_counter()
    command = [sys.executable, "-c", f"import ergmlab as el\n{code}"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return printed.strip(), time.perf_counter() - start


def bounds(levels: list[tuple[int, int]]) -> None:
    rows = []
    for beta in [(1, -10), (3, -5)]:
        best = search_model(el.ERGM({"edge": beta[0], "triangle": beta[1]})).candidates[0].value
        for level in levels:
            bound, seconds = fresh(BOUND.format(*beta, *level))
            rows.append((beta, *level, f"{float(bound):.6f}", float(bound) - best, seconds))
    print_table(["edge, triangle", "vertices", "draws", "bound", "gap", "time (s)"], rows)


def random_models(count: int) -> None:
    rng = np.random.default_rng(0)
    bases = [None, None, el.Bernoulli("1/5"), el.Uniform(0, 1), el.Uniform(-1, 1), el.Binomial(2, "1/3")]
    gaps: dict[tuple[int, int], list[float]] = {(5, 1): [], (4, 2): []}
    for index in range(count):
        names = ["edge", *rng.choice(["star2", "triangle", "C4", "P4", "paw", "diamond", "K4"], 2, replace=False)]
        beta = rng.normal([1, -3, 0], [1, 3, 1]).round(2).tolist()
        model = el.ERGM(dict(zip(names, beta, strict=True)), base=bases[index % len(bases)])
        best = search_model(model).candidates[0].value
        for (n_vertices, n_draws), found in gaps.items():
            found.append(float(flag_bound(KernelProblem.of(model), n_vertices, n_draws=n_draws).bound) - best)
            assert found[-1] > -1e-12, model
    rows = [(*level, min(found), float(np.median(found)), max(found)) for level, found in gaps.items()]
    print_table(["vertices", "draws", "least gap", "median gap", "largest gap"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=12)
    parser.add_argument("--seven", action="store_true")
    arguments = parser.parse_args()
    bounds([(6, 1), (4, 2)] + [(7, 1)] * arguments.seven)
    rows = [(text, *fresh(f"t = el.t\nprint(el.check_inequality({text}).status)")) for text in INEQUALITIES]
    print_table(["inequality", "verdict", "time (s)"], rows)
    random_models(arguments.models)


if __name__ == "__main__":
    main()
