"""Whole commands from the shell: the first run on a fresh install, with nothing compiled, and later ones."""

from timing import best_time, print_table  # isort: skip

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

MICE = Path(__file__).resolve().parents[2] / "shared" / "data" / "mice"
COMMANDS = [
    "--help",
    'sample --model "G(22,1/10)" -n 12 --seed 1 -o graphs.csv --force',
    "count graphs.csv --motif triangle",
    "count graphs.csv --motif C5",
    'test graphs.csv --null "G(22,1/10)"',
    'critical-value --null "Poisson(4/3)" -n 10',
    'critical-value --null "G(6,1/2)" -n 10 --statistic mean',
    'critical-value --null "Poisson(4/3)" -n 10000',
    'table --null "Poisson(4/3)" -n 10,100 --alpha 0.05,0.01',
    "limit --term edge=-1 --term triangle=1",
    "phase --motif triangle --plot phases.png",
    'sample --model "ERGM(edge=-0.35,triangle=0.25,n=30)" -n 100 -o ergm.csv --force',
    'study --null "G(50,1/25)" -n 20',
    "fit graphs.csv --motif edge --motif triangle",
    "test graphs.csv --null SameDegrees",
    "profile graphs.csv --null SameEdges",
    'statistics graphs.csv --formula "edges + gwesp(0.25, fixed=TRUE)"',
    'fit graphs.csv --formula "edges + gwesp(0.25, fixed=TRUE)"',
    "entropy --density edge=0.3 --density triangle=0.06",
    "tail-rate --motif triangle --p 0.1 --density 0.027",
    "verify",
]


def times(command: str, folder: str) -> tuple[float, float]:
    arguments = [str(Path(sys.executable).with_name("ergmlab")), *shlex.split(command)]
    # Users run commands on every core, unlike the other benchmarks.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as cache:
        environment["NUMBA_CACHE_DIR"] = cache

        def run() -> None:
            subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)

        return best_time(run, repeats=1), best_time(run, repeats=2)


def main() -> None:
    commands = list(COMMANDS)
    with tempfile.TemporaryDirectory() as folder:
        if MICE.is_dir():
            Path(folder, "mice").symlink_to(MICE)
            commands.insert(5, "compare mice --groups mice/participants.csv --between B6 BTBR")
            design = (
                "compare mice --groups mice/participants.csv --column genotype --strata sex --relative-to SameEdges"
            )
            commands[6:6] = [design, f"{design} --weighted"]
        rows = [(f"`ergmlab {command}`", *times(command, folder)) for command in commands]
    print_table(["command", "first run (s)", "later (s)"], rows)


if __name__ == "__main__":
    main()
