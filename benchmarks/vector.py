"""Vector multipliers beside a loop over scipy.optimize, and whole tests of several motifs."""

from timing import best_time, print_table  # isort: skip

import numpy as np
from scipy.optimize import root

import ergmlab as el
from ergmlab.inference.maxent.vector_batch import batch_roots

MOTIFS = ["edge", "triangle", "star2", "C4"]


def scipy_root(h: np.ndarray) -> np.ndarray:
    def balance(lam: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weighted = h.T * np.exp(-h @ lam)
        return weighted.sum(axis=1), -weighted @ h

    with np.errstate(all="ignore"):
        return root(balance, np.zeros(h.shape[1]), jac=True).x


def compare_roots(model: el.ErdosRenyi, batch: int, n: int, k: int) -> tuple[object, ...]:
    graphs = el.sample(model, batch * n, rng=0)
    counts = np.column_stack([el.count(motif, graphs) for motif in MOTIFS[:k]])
    h = (counts - counts.mean(axis=0)).reshape(batch, n, k)
    agree = np.isclose(batch_roots(h[:200]), [scipy_root(x) for x in h[:200]], rtol=1e-5, atol=1e-8).all(axis=1)
    ours, theirs = best_time(lambda: batch_roots(h)), best_time(lambda: [scipy_root(x) for x in h])
    return f"{batch:,} samples of {n:,} from {model}, {k} motifs", ours, theirs, theirs / ours, f"{agree.mean():.0%}"


def time_tests(model: el.ErdosRenyi, n: int) -> tuple[object, ...]:
    a, b = (el.sample(model, n, rng=seed) for seed in (1, 2))
    return (
        f"{n} graphs from {model}, 3 motifs, 999 replicates",
        best_time(lambda: el.gof_test(a, model, motifs=MOTIFS[:3], rng=0, n_resamples=999)),
        best_time(lambda: el.two_sample_test(a, b, motifs=MOTIFS[:3], rng=0, n_resamples=999)),
    )


def main() -> None:
    small, dense = el.ErdosRenyi(8, 0.3), el.ErdosRenyi(30, 0.5)
    jobs = [
        (small, 9999, 20, 2),
        (small, 9999, 50, 2),
        (dense, 2000, 50, 4),
        (dense, 2000, 200, 3),
        (small, 999, 1000, 2),
    ]
    header = ["vector roots", "ergmlab (s)", "SciPy loop (s)", "ratio", "same root"]
    print_table(header, [compare_roots(*job) for job in jobs])
    print_table(["whole test", "one sample (s)", "two samples (s)"], [time_tests(small, 50), time_tests(dense, 500)])


if __name__ == "__main__":
    main()
