"""Time the proofs, the gaps and the diagram of the repulsive edge-triangle model, each in a new process.

The times include loading the library. Run it as ``python benchmarks/beyond_constants.py``.
"""

import subprocess
import sys
import time

from timing import print_table

LIMIT = "r = el.free_energy(el.ERGM({{'edge': {}, 'triangle': {}}})); print(r.symmetry, r.bounds[1] - r.bounds[0])"
DIAGRAM = (
    "import numpy as np; d = el.phase_diagram('triangle', np.linspace(-3, 8, 200), np.linspace(-20, 0, 200));"
    "print(*(f'{n} {name}' for name, n in zip(*np.unique(d.symmetry, return_counts=True))), sep=', ')"
)
JOBS = {
    **{f"free_energy at {at}": (LIMIT.format(*at), 5) for at in [(1, -2.9), (0, -5), (2, -2.6), (1, -10), (3, -5)]},
    "the jump to 30 digits": ("print(el.transition('triangle', beta1=1, digits=30).beta2)", 5),
    "200 x 200 diagram": (DIAGRAM, 30),
}

if __name__ == "__main__":
    rows = []
    for name, (code, target) in JOBS.items():
        start = time.perf_counter()
        answer = subprocess.check_output([sys.executable, "-c", f"import ergmlab as el; {code}"], text=True)
        rows.append((name, answer.strip(), f"{time.perf_counter() - start:.2f}", target))
    print_table(["job", "answer", "seconds", "target"], rows)
