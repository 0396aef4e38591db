"""The functions that have no peer and no section of their own, each on a small input and then a large one.

Each row has a new process, with numba's kernels on disk. The small call pays for the imports.
"""

from timing import best_time, print_table  # isort: skip

from concurrent.futures import ProcessPoolExecutor

import numpy as np

import ergmlab as el


def triangles(n: int | None = None) -> object:
    return el.ERGM({"edge": -0.35, "triangle": 0.25}, n)


def counts(size: int) -> np.ndarray:
    return np.random.default_rng(0).poisson(2, size)


def fitted_edges(n: int) -> object:
    return el.fit(el.sample(el.ErdosRenyi(n, 4 / n), 1, rng=0), formula="edges")


def gamma_integral(digits: int) -> object:
    import sympy

    x, s = sympy.symbols("x s", positive=True)
    integral = sympy.Integral(x**s * sympy.exp(-x), (x, 0, sympy.oo))
    return el.check_formula(integral, sympy.gamma(s + 1), {s: (0, 5)}, digits)


def with_symbol(call: object) -> object:
    import sympy

    return call(sympy, sympy.Symbol("x", positive=True))


# A call, what grows in it, and a small and a large value of that.
JOBS = {
    "check_formula": (gamma_integral, "digits of an integral", 20, 100),
    "check_inequality": (
        lambda k: with_symbol(lambda sp, x: el.check_inequality(1 + k * x, (1 + x) ** k, {x: (0, 9)})),
        "degree",
        3,
        100,
    ),
    "check_rate": (
        lambda k: with_symbol(lambda sp, x: el.check_rate(sp.log(1 + x**-k), x**-k, x)),
        "order",
        1,
        10,
    ),
    "expectation": (
        lambda d: with_symbol(lambda sp, x: el.expectation(sp.cos(x), x, el.Quartic(), d)),
        "digits",
        15,
        300,
    ),
    "count_moments": (lambda motif: el.count_moments(motif, 1000, "1/10"), "motif", "C4", "C8"),
    "poisson_tilted_moment": (lambda k: el.poisson_tilted_moment(k, 2, "4/3", 0.3, 50), "order", 3, 100),
    "multiplier_limit": (lambda d: el.multiplier_limit(el.Poisson(2), 1, d), "digits", None, 10_000),
    "maxent_weights": (lambda n: el.maxent_weights(counts(n), 1), "counts", 100, 1_000_000),
    "maxent_primal": (lambda n: el.maxent_primal(counts(n), 1), "counts", 100, 10_000),
    "printed_test": (lambda n: el.printed_test("3.2", counts(n), h0=2), "counts", 100, 1_000_000),
    "power": (lambda n: el.power(el.Poisson("2.02"), el.Poisson(2), n), "graphs", 10, 10_000),
    "sample_size": (lambda mu: el.sample_size(el.Poisson(mu), el.Poisson(2), statistic="mean"), "truth", 3, "2.02"),
    "count_law": (lambda n: el.count_law("triangle", triangles(n)), "vertices", 6, 10),
    "log_partition": (lambda n: el.log_partition(triangles(n)), "vertices", 6, 10),
    "model_moments": (lambda n: el.model_moments(["edge", "triangle"], triangles(n)), "vertices", 6, 10),
    "population_multiplier": (lambda n: el.population_multiplier("triangle", triangles(n), 1), "vertices", 6, 10),
    "gaussian_two_star_log_partition": (
        lambda d: el.gaussian_two_star_log_partition(10**6, 1, "1/8", digits=d),
        "digits",
        None,
        10_000,
    ),
    "gaussian_two_star_expansion": (lambda k: el.gaussian_two_star_expansion(1, "1/8", k), "order", 2, 100),
    "regime": (lambda d: el.regime(el.ERGM({"edge": -1, "triangle": 1}), d), "digits", None, 1000),
    "first_order_correction": (lambda d: el.first_order_correction(triangles(), d), "digits", None, 1000),
    "transition_distance": (lambda d: el.transition_distance(triangles(), d), "digits", None, 100),
    "phase_curves": (lambda n: el.phase_curves("triangle", [-3, 1], [0, 3], n_points=n), "points", 400, 40_000),
    "sample": (lambda n: el.sample(el.ErdosRenyi(n, 10 / n), 1, rng=0), "vertices of G(n, 10/n)", 100, 1_000_000),
    "estimate_log_partition": (lambda n: el.estimate_log_partition(triangles(n), 0), "vertices", 20, 500),
    "convergence": (lambda n: el.convergence(triangles(), [6, n], rng=0), "vertices", 20, 200),
    "count_cumulant": (
        lambda k: with_symbol(lambda sp, x: el.count_cumulant(["triangle"] * k, x, sp.Symbol("p"))),
        "order",
        4,
        5,
    ),
    "free_energy_series": (
        lambda k: with_symbol(lambda sp, x: el.free_energy_series(triangles(), x, k)),
        "order",
        2,
        5,
    ),
    "fluctuations": (lambda d: el.fluctuations(triangles(), ["edge", "C4"], digits=d), "digits", None, 1000),
    "poisson_distance": (lambda motif: el.poisson_distance(motif, 1000, "1/500"), "motif", "triangle", "C8"),
    "critical_value": (lambda n: el.critical_value(el.ErdosRenyi(n, 2 / n), 10, rng=0), "vertices", 20, 2000),
    "compare": (lambda n: el.compare(counts(n), np.arange(n) % 4, strata=np.arange(n) % 3, rng=0), "graphs", 40, 1000),
    "tail_rate": (lambda d: el.tail_rate("triangle", "1/10", "1/8", digits=d), "digits", None, 50),
    "constrained_entropy": (
        lambda d: el.constrained_entropy({"edge": "0.3", "triangle": "0.06"}, digits=d),
        "digits",
        None,
        50,
    ),
    "goodness_of_fit": (lambda n: el.goodness_of_fit(fitted_edges(n), rng=0), "vertices", 30, 1000),
    "score_test": (
        lambda n: el.score_test(
            el.fit(el.sample(triangles(n), 1, rng=0), ["edge", "triangle"], rng=0), ["star2"], rng=0
        ),
        "vertices",
        16,
        60,
    ),
}


def row(name: str) -> tuple[object, ...]:
    call, growing, small, large = JOBS[name]
    cold, warm = (best_time(lambda size=size: call(size), repeats=1) for size in (small, large))
    return f"`{name}`", growing, small or "floats", cold, large, warm


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = list(pool.map(row, JOBS))
    print_table(["function", "what grows", "small", "first call (s)", "large", "later call (s)"], rows)


if __name__ == "__main__":
    main()
