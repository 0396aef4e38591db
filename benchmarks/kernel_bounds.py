"""Hold every upper bound on the free energy against the best kernel, on seeded random models with a negative term.

The kernel's value is recomputed from its floats by `density` and the base's rate function, so a wrong enclosure shows
too. Run it as ``python benchmarks/kernel_bounds.py [number of models] [flag_vertices]``.
"""

import math
import sys
from collections import Counter

import numpy as np

import ergmlab as el
from ergmlab.limits.kernels.search import search_model
from timing import print_table

BASES = [None] * 6 + [
    el.Bernoulli("1/5"),
    el.Discrete([0, 1, 2], ["1/2", "1/4", "1/4"]),
    el.Discrete(["1/2", "3/2"], ["2/3", "1/3"]),
    el.Discrete([-1, 1], ["1/2", "1/2"]),
    el.Uniform(0, 1),
]
CYCLES = ["triangle", "triangle", "triangle", "C5"]
OTHERS = ["star2", "C4", "P4", "C5", "K4", "paw", "diamond"]


def draw(seed):
    """Half of the models are in the spectral bound's family. The others have a term of either sign."""
    rng = np.random.default_rng(seed)
    terms = {
        "edge": rng.uniform(-1, 4) * rng.choice([1, 1, 4]),
        str(rng.choice(CYCLES)): -math.exp(rng.uniform(0.5, 3.5)),
    }
    if seed % 2:
        terms[str(rng.choice(OTHERS))] = rng.normal() * 3
    elif rng.random() < 0.4:
        terms[str(rng.choice(OTHERS[:4]))] = -rng.exponential()
    return el.ERGM({name: round(float(beta), 3) for name, beta in terms.items()}, base=BASES[rng.integers(len(BASES))])


def value_of(model, kernel):
    energy = sum(float(beta) * el.density(motif, kernel) for motif, beta in model.terms)
    low, high = map(float, model.measure.support)
    inside = el.StepKernel(kernel.values.clip(low, high), kernel.sizes)
    return energy - inside.rate(model.measure) + math.log(model.measure.total_mass) / 2


def check(seed, flag_vertices=4):
    """Return a model's symmetry and its faults. The search is run even where a rule proves the constant."""
    model = draw(seed)
    limit = el.free_energy(model, flag_vertices=flag_vertices)
    rounding = 1e-10 * (1 + abs(limit.value))
    highest = max(value_of(model, candidate.kernel) for candidate in search_model(model).candidates[:3])
    checks = {
        "a kernel is above the upper bound": highest <= limit.bounds[1] + rounding,
        "the kernel has another value": abs(value_of(model, limit.kernel) - limit.value) <= rounding,
        "the bounds miss the value": limit.bounds[0] <= limit.value <= limit.bounds[1],
    }
    return limit.symmetry, [fault for fault, passed in checks.items() if not passed]


if __name__ == "__main__":
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    results = [check(seed, *map(int, sys.argv[2:])) for seed in range(total)]
    counts = Counter(symmetry for symmetry, _ in results)
    found = [(seed, fault) for seed, (_, faults) in enumerate(results) for fault in faults]
    print_table(["models", *counts, "faults"], [(total, *counts.values(), len(found))])
    sys.exit(f"faults: {found}" if found else 0)
