"""Whole tests beside SciPy's resampling tests: on the mean, which is SciPy's cheapest statistic, and equal effort."""

from timing import best_time, print_table  # isort: skip

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import ergmlab as el

SIZES = ((20, 9999), (1000, 9999), (100_000, 199))
"""Sample sizes, each with its number of resamples."""


def compare(label: str, ours: Callable[[str], Any], peer: Callable[[], Any], n_resamples: int) -> tuple[object, ...]:
    np.testing.assert_allclose(ours("mean").pvalue, peer().pvalue, atol=5 / n_resamples**0.5)
    by_mean, by_multiplier, theirs = map(best_time, (lambda: ours("mean"), lambda: ours("multiplier"), peer))
    return label, by_mean, by_multiplier, theirs, theirs / by_mean


def rows(n: int, n_resamples: int, rng: np.random.Generator) -> list[tuple[object, ...]]:
    a, b = rng.poisson(4 / 3, (2, n))
    effort: dict[str, Any] = {"n_resamples": n_resamples, "alternative": "greater"}
    batched = effort | {"vectorized": True, "batch": 2_000_000 // n}

    def gap(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return x.mean(axis) - y.mean(axis)

    return [
        compare(
            f"gof_test, {n:,} Poisson counts",
            lambda statistic: el.gof_test(a, el.Poisson("4/3"), statistic=statistic, rng=rng, **effort),
            lambda: stats.monte_carlo_test(a, lambda size: rng.poisson(4 / 3, size), np.mean, **batched),
            n_resamples,
        ),
        compare(
            f"two_sample_test, {n:,} counts each",
            lambda statistic: el.two_sample_test(a, b, statistic=statistic, rng=rng, **effort),
            lambda: stats.permutation_test((a, b), gap, rng=rng, **batched),
            n_resamples,
        ),
    ]


def main() -> None:
    rng = np.random.default_rng(0)
    header = ["test", "ergmlab, mean (s)", "ergmlab, multiplier (s)", "SciPy, mean (s)", "ratio on the mean"]
    print_table(header, [row for size in SIZES for row in rows(*size, rng)])


if __name__ == "__main__":
    main()
