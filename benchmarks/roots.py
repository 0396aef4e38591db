"""Multiplier roots beside SciPy's."""

from timing import best_time, print_table  # isort: skip

from fractions import Fraction

import numpy as np
from scipy.optimize import brentq, elementwise

import ergmlab as el


def scipy_roots(samples: np.ndarray, h0: float) -> np.ndarray:
    h = samples - h0

    def balance(lam: np.ndarray, rows: np.ndarray) -> np.ndarray:
        active = h[rows]
        return np.einsum("ij,ij->i", active, np.exp(-lam[:, None] * active))

    if len(h) == 1:
        return np.array([brentq(lambda lam: h[0] @ np.exp(-lam * h[0]), -3 / h.std(), 3 / h.std())])
    reach = 3 / h[:100].std()
    return elementwise.find_root(balance, (-reach, reach), args=(np.arange(len(h)),)).x


def compare(label: str, samples: np.ndarray, h0: Fraction) -> tuple[object, ...]:
    ours, theirs = el.multiplier(samples, h0), scipy_roots(samples, float(h0))
    found = np.isfinite(theirs)
    np.testing.assert_allclose(ours[found], theirs[found], rtol=1e-6, atol=1e-10)
    repeats = 5 if samples.size > 1000 else 500
    ours_time = best_time(lambda: el.multiplier(samples, h0), repeats=repeats)
    peer_time = best_time(lambda: scipy_roots(samples, float(h0)), repeats=repeats)
    return label, ours_time, peer_time, peer_time / ours_time


def main() -> None:
    rng = np.random.default_rng(0)
    rows = [
        compare(f"{batch:,} x {size:,} Poisson(4/3) counts", rng.poisson(4 / 3, (batch, size)), Fraction(4, 3))
        for batch, size in [(10_000, 20), (10_000, 100), (100_000, 100), (1000, 10_000), (1, 100)]
    ]
    rows.append(compare("10,000 x 100 gamma values", rng.gamma(2, 1, (10_000, 100)), Fraction(3, 2)))
    print_table(["multiplier roots", "ergmlab (s)", "SciPy (s)", "ratio"], rows)


if __name__ == "__main__":
    main()
