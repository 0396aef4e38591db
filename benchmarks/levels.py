"""Simulated sizes of the tests at a nominal 5%.

Each cell has 2,000 samples. To save time the tests use 39 to 399 resamples: the level of a Monte Carlo or
permutation test does not depend on that number. A sample with no p-value does not reject.
"""

from timing import print_table  # isort: skip

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

import ergmlab as el

SIZES = (5, 20, 50, 200)
REPLICATES = 2000
MODELS = {"G(50, 2/50)": el.ErdosRenyi(50, "1/25"), "G(20, 1/2)": el.ErdosRenyi(20, "1/2")}
LAWS = {
    "Poisson(4/3)": el.Poisson("4/3"),
    "Poisson(1/6)": el.Poisson("1/6"),
    "Poisson(9/2)": el.Poisson("9/2"),
    "triangles in G(8, 0.3)": el.count_law("triangle", el.ErdosRenyi(8, "3/10")),
    "4-cycles in G(8, 0.3)": el.count_law("C4", el.ErdosRenyi(8, "3/10")),
}
RARE = "98% Poisson(4), 2% equal to 40"


def size(test: Callable[[np.ndarray], object], samples: Iterable[np.ndarray]) -> str:
    return f"{np.mean([(test(sample).pvalue or 1) <= 0.05 for sample in samples]):.1%}"


def model_rows(name: str, model: el.ErdosRenyi, rng: np.random.Generator) -> list[list[str]]:
    pairs = [el.count("triangle", el.sample(model, 2 * REPLICATES * n, rng=rng)).reshape(-1, 2, n) for n in SIZES]
    tests = {
        "model": lambda pair: el.gof_test(pair[0], model, n_resamples=39, rng=rng),
        "two samples": lambda pair: el.two_sample_test(*pair, method="monte-carlo", n_resamples=199, rng=rng),
    }
    return [[f"{kind}, triangles in {name}", *(size(test, batch) for batch in pairs)] for kind, test in tests.items()]


def mean_only_row(name: str, law: el.Discrete, tail: str, rng: np.random.Generator) -> list[str]:
    def test(counts: np.ndarray) -> object:
        return el.gof_test(counts, law.mean, alternative=tail, n_resamples=399, rng=rng)

    return [f"h0 only, {tail}, {name}", *(size(test, law.sample((REPLICATES, n), rng)) for n in SIZES)]


def rare_value_row(rng: np.random.Generator) -> list[str]:
    """A sample often misses the rare value, and then looks like any sample with too low a mean."""

    def counts(n: int) -> np.ndarray:
        return np.where(rng.random((REPLICATES, n)) < 0.02, 40, rng.poisson(4, (REPLICATES, n)))

    def test(sample: np.ndarray) -> object:
        return el.gof_test(sample, "4.72", n_resamples=399, rng=rng)

    return [f"h0 only, two-sided, {RARE}", *(size(test, counts(n)) for n in SIZES)]


def equal_mean_rows(rng: np.random.Generator) -> list[list[str]]:
    """Two samples whose laws differ but whose means do not. The first sample has n values."""

    def shares(n_vertices: int, n: int) -> Iterable[el.GraphSample]:
        return (el.sample(el.ErdosRenyi(n_vertices, 0.3), n, rng=rng) for _ in range(REPLICATES))

    def normal(sd: int, n: int) -> np.ndarray:
        return np.rint(rng.normal(0, sd, (REPLICATES, n)))

    def test(pair: tuple[np.ndarray, np.ndarray]) -> object:
        sizes = "equal" if isinstance(pair[0], np.ndarray) else "normalize"
        return el.two_sample_test(*pair, method="monte-carlo", n_resamples=199, sizes=sizes, rng=rng)

    cases = {
        "n against 3n, spreads 3 to 1": lambda n: zip(normal(30, n), normal(10, 3 * n), strict=True),
        "triangle shares in G(10, 0.3) and G(40, 0.3)": lambda n: zip(shares(10, n), shares(40, n), strict=True),
    }
    return [[f"equal means, {name}", *(size(test, pairs(n)) for n in SIZES)] for name, pairs in cases.items()]


def designs(n: int, rng: np.random.Generator) -> dict[str, dict[str, object]]:
    """Return one sample of each design, as the arguments of `compare`. There are n graphs in a typical group."""
    two, three, four = (np.repeat(range(k), n) for k in (2, 3, 4))
    stratum = np.where(np.arange(2 * n) % 5 == 0, 1 - two, two)
    age = rng.normal(40 + 10 * two, 10)
    uneven = np.repeat(range(4), [n, n, 2 * n, 2 * n])
    subject = np.tile(range(n), 3)
    return {
        "four equal groups": {"data": rng.poisson(4, 4 * n), "groups": four},
        "four equal means, the small groups with twice the spread": {
            "data": rng.normal(0, np.where(uneven < 2, 2, 1)),
            "groups": uneven,
        },
        "80% of each group in its own stratum": {
            "data": rng.poisson(4 + 20 * stratum),
            "groups": two,
            "strata": stratum,
        },
        "a covariate whose means differ by one sd": {
            "data": rng.poisson(np.abs(age) / 2),
            "groups": two,
            "adjust": age,
        },
        "three conditions within subjects, one with three times the spread": {
            "data": rng.normal(0, 5, n)[subject] + rng.normal(0, np.where(three == 0, 3, 1)),
            "groups": three,
            "subjects": subject,
        },
        "G(40, 0.15) against G(40, 0.3), relative to SameEdges": {
            "data": [el.sample(el.ErdosRenyi(40, p), n, rng=rng) for p in (0.15, 0.3)],
            "groups": two,
            "relative_to": el.SameEdges(),
        },
    }


def compare_rows(rng: np.random.Generator) -> list[list[str]]:
    """The test of all groups in each design, and the chance that any equal pair is called different."""
    rates: dict[str, list[str]] = defaultdict(list)
    for n in SIZES:
        rejections = defaultdict(list)
        for _ in range(REPLICATES):
            for name, arguments in designs(n, rng).items():
                result = el.compare(**arguments, method="monte-carlo", n_resamples=239, rng=rng)
                rejections[name].append(result.pvalue <= 0.05)
            groups = np.repeat(range(4), [n, n, n, 3 * n])
            values = np.where(groups < 3, rng.normal(0, 5, 6 * n), rng.normal(20, 1, 6 * n))
            pairs = el.compare(values, groups, method="monte-carlo", n_resamples=239, rng=rng).pairs
            errs = any(pair.pvalue <= 0.05 for labels, pair in pairs.items() if 3 not in labels)
            rejections["any pair of three equal groups, beside a fourth that differs"].append(errs)
        for name, own in rejections.items():
            rates[name].append(f"{np.mean(own):.1%}")
    return [[f"compare, {name}", *own] for name, own in rates.items()]


def main() -> None:
    rng = np.random.default_rng(0)
    rows = [row for name, model in MODELS.items() for row in model_rows(name, model, rng)]
    rows += [mean_only_row(name, law, tail, rng) for name, law in LAWS.items() for tail in ("greater", "less")]
    rows += [rare_value_row(rng), *equal_mean_rows(rng), *compare_rows(rng)]
    stderr = math.sqrt(0.05 * 0.95 / REPLICATES)
    print_table([f"size (standard error {stderr:.1%})", *(f"n = {n}" for n in SIZES)], rows)


if __name__ == "__main__":
    main()
