"""Time tail probabilities, critical values and p-values, and show the width of their bounds.

Each row runs in a fresh interpreter after the imports, so no cache carries over. No peer computes these.
"""

import subprocess
import sys
import time
from multiprocessing import get_context

from timing import best_time, print_table

LAWS = [("Poisson", "4/3"), ("Poisson", "1/1000"), ("Poisson", "1000000"), ("Geometric", "1/10")]


def measure(job: str, name: str, parameter: str, n: int) -> tuple[float, float, str]:
    """Return the seconds that one call takes, the relative width of its bounds, and its method."""
    import ergmlab as el
    from ergmlab.exact.tails.probability import tail_probability
    from ergmlab.exact.tails.pvalue import exact_pvalue
    from ergmlab.inference.critical.critical_value import critical_value

    law = getattr(el, name)(parameter)
    samples = law.sample((20, n), rng=1).tolist() if job == "p-value" else []
    start = time.perf_counter()
    if job == "tail probability":
        results = [tail_probability(law, n, 1.645 / (n * law.variance) ** 0.5)]
    elif job == "critical value":
        results = [critical_value(law, n)]
    else:
        results = [exact_pvalue(law, sample, law.mean, "greater") for sample in samples]
    seconds = (time.perf_counter() - start) / len(results)
    width = max((result.bounds[1] - result.bounds[0]) / abs(result.value) for result in results)
    return seconds, width, results[-1].method


def main() -> None:
    cases = [
        *(("tail probability", *law, n) for law in LAWS for n in (10, 100, 1000)),
        *(("critical value", *law, n) for law in LAWS for n in (100, 1000, 10_000)),
        *(("critical value", *LAWS[0], n) for n in (10, 20, 1_000_000)),
        *(("p-value", *LAWS[0], n) for n in (5, 20, 200)),
    ]
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        outcomes = pool.starmap(measure, cases, chunksize=1)
    rows = [
        (job, f"{name}({p})", f"{n:,}", *outcome) for (job, name, p, n), outcome in zip(cases, outcomes, strict=True)
    ]
    print_table(["job", "law", "n", "seconds", "relative width", "method"], rows)
    command = [sys.executable, "-c", "import ergmlab as el; print(el.critical_value(el.Poisson('4/3'), 10))"]
    cold = best_time(lambda: subprocess.run(command, check=True, capture_output=True))
    print_table(["job", "seconds"], [("critical value at n = 10 from the shell, imports included", cold)])


if __name__ == "__main__":
    main()
