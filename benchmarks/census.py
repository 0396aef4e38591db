"""The edge-triangle census beside nauty's, each in a new process with nothing cached. Needs Debian's nauty."""

import json
import math
import re
import subprocess
import sys
from collections import Counter

from timing import best_time, print_table

OURS = """
import json, resource, sys, time
from ergmlab.exact.enumeration.census import census
start = time.perf_counter()
table = census(["edge", "triangle"], int(sys.argv[1]))
seconds = time.perf_counter() - start
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10, list(table.items())]))
"""


def ours(n_vertices: int) -> tuple[float, int, dict[tuple[int, ...], int]]:
    """Return the seconds after imports, the peak memory in MB and the table."""
    run = subprocess.run([sys.executable, "-c", OURS, str(n_vertices)], capture_output=True, check=True)
    seconds, megabytes, rows = json.loads(run.stdout)
    return seconds, megabytes, {tuple(counts): graphs for counts, graphs in rows}


def nauty(n_vertices: int) -> tuple[float, dict[tuple[int, ...], int]]:
    """Run geng and then countg, so that they share one core. A class holds n! / |Aut| labelled graphs."""
    table: Counter[tuple[int, ...]] = Counter()

    def job() -> None:
        listing = subprocess.run(["nauty-geng", "-q", str(n_vertices)], capture_output=True, check=True).stdout
        report = subprocess.run(["nauty-countg", "-q", "--eTa"], input=listing, capture_output=True, check=True).stdout
        table.clear()
        for row in re.findall(rb"(\d+) graphs? : e=(\d+); triang=(\d+); groupsize=(\d+)", report):
            classes, edges, triangles, symmetries = map(int, row)
            table[edges, triangles] += classes * math.factorial(n_vertices) // symmetries

    return best_time(job), table


def main() -> None:
    rows = []
    for n_vertices in (8, 9, 10):
        seconds, megabytes, table = min((ours(n_vertices) for _ in range(3)), key=lambda run: run[0])
        peer_seconds, peer_table = nauty(n_vertices)
        if table != peer_table:
            sys.exit(f"the census on {n_vertices} vertices differs from nauty's")
        rows.append((n_vertices, seconds, peer_seconds, peer_seconds / seconds, megabytes))
    print_table(("vertices", "ergmlab (s)", "nauty (s)", "ratio", "ergmlab's peak memory (MB)"), rows)


if __name__ == "__main__":
    main()
