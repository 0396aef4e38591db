"""Run the benchmarks, or those named on the command line, and write their tables into docs/benchmarks.md."""

import ast
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "benchmarks.md"
TITLES = {
    "commands": "Commands",
    "functions": "Other functions",
    "reading": "Reading graphs",
    "counts": "Motif counts",
    "densities": "Weighted densities",
    "formulas": "Formulas",
    "roots": "Multiplier roots",
    "calibrations": "Tests",
    "vector": "Several motifs",
    "nulls": "Conditional nulls",
    "tails": "Tails and critical values",
    "rates": "Rate functions",
    "free_energy": "Free energies",
    "phases": "Phases",
    "beyond_constants": "Beyond constant kernels",
    "constrained_search": "The constrained search",
    "flags": "Flag algebras",
    "census": "The census",
    "samplers": "Samplers",
    "study": "A study",
    "fitting": "Fitting",
    "drafts": "Formulas from drafts",
    "levels": "Sizes of the tests",
    "group_levels": "Sizes of comparisons of groups",
    "interval_coverage": "Coverage of fitted intervals",
    "fitting_coverage": "Coverage with homophily and gwesp",
    "random_models": "Free energies against brute force",
    "kernel_bounds": "Upper bounds against kernels",
}
PACKAGES = ("numpy", "scipy", "numba", "networkx", "igraph", "ergmx")


def introduction() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"""# Benchmarks

`./run python benchmarks/all.py` writes this page; add a script's name to renew only its section. Install the peers
first with `./run pip install --group peers`, and Debian's `nauty`.

Each ratio is the peer's time over ergmlab's, measured side by side in one run, on one thread unless the section says
otherwise. The other core may be busy. The machine has {os.cpu_count()} {platform.machine()} cores, and runs Python
{platform.python_version()} with {versions}.
"""


def section(name: str) -> str:
    script = FOLDER / f"{name}.py"
    print(f"Running {script.name}", file=sys.stderr)
    tables = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=True).stdout
    method = ast.get_docstring(ast.parse(script.read_text()))
    return f"## {TITLES[name]}\n\n`benchmarks/{name}.py`. {method}\n\n{tables.strip()}\n"


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(TITLES):
        sys.exit(f"no benchmark called {', '.join(unknown)}; choose from {', '.join(TITLES)}")
    for name in sys.argv[1:] or TITLES:
        renewed = section(name)
        old = re.split(r"\n(?=## )", PAGE.read_text()) if PAGE.exists() else []
        sections = {text.partition("\n")[0].removeprefix("## "): text for text in [*old, renewed]}
        PAGE.write_text(
            "\n".join([introduction(), *(sections[title] for title in TITLES.values() if title in sections)])
        )


if __name__ == "__main__":
    main()
