"""The size of Test 3.2 as printed, from a million sampled graphs, on one worker and on two."""

from timing import best_time, print_table  # isort: skip

import ergmlab as el

MODEL = el.ErdosRenyi(200, "1/100")


def size(replicates: int, n_jobs: int) -> float:
    return el.study(
        MODEL, MODEL, "triangle", 100, replicates, rng=0, n_jobs=n_jobs, test="3.2", h0="4/3"
    ).rejection_rate


def main() -> None:
    size(10, 1)
    one, two = (best_time(lambda n_jobs=n_jobs: size(10_000, n_jobs), repeats=2, budget=30) for n_jobs in (1, 2))
    row = "10,000 samples of 100 graphs from G(200, 1/100)", size(10_000, 2), one, two, one / two
    print_table(["Test 3.2 as printed", "size", "one worker (s)", "two workers (s)", "ratio"], [row])


if __name__ == "__main__":
    main()
