"""The ledger: every claim that a module of this package lists in its ``CLAIMS``."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
import re
from collections.abc import Sequence
from pathlib import Path

from ergmlab._base import progress
from ergmlab.claims.claim import Claim, ClaimReport, check_claim
from ergmlab.errors import ErgmlabError, InputError

PAPERS = {
    "maxent": "Maximum entropy based testing in network models: ERGMs and constrained optimization",
    "weighted": "Weighted Exponential Random graph models: Scope and large network limits",
}
"""The title of the paper that each id starts with."""


def all_claims() -> list[Claim]:
    """Return the claims of both papers, in the order of their ids."""
    modules = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    claims = [claim for module in modules for claim in getattr(importlib.import_module(module.name), "CLAIMS", ())]
    if not claims:
        raise ErgmlabError("the ledger holds no claims, so this installation is broken; reinstall ergmlab")
    return sorted(claims, key=lambda claim: re.sub(r"\d+", lambda number: number[0].zfill(3), claim.id))


def select_claims(ids: Sequence[str]) -> list[Claim]:
    """Return the claims with these ids, in any letter case. A paper's name selects all of its claims."""
    claims = all_claims()
    selected: dict[str, Claim] = {}
    for wanted in map(str.lower, ids):
        matches = [claim for claim in claims if wanted in (claim.id.lower(), claim.id.partition(":")[0])]
        if not matches:
            nearest = difflib.get_close_matches(wanted, [claim.id for claim in claims], cutoff=0)
            raise InputError(f"the ledger has no claim {wanted!r}; the nearest are {', '.join(nearest)}")
        selected |= {claim.id: claim for claim in matches}
    return list(selected.values()) if ids else claims


def verify(*ids: str, full: bool = False) -> list[ClaimReport]:
    """Check the claims with these ids, or all of them. `full` adds the heavy simulations."""
    claims = select_claims(ids)
    reports = []
    with progress.task("Checking claims", len(claims)) as advance:
        for claim in claims:
            reports.append(check_claim(claim, full=full))
            advance(1)
    return reports
