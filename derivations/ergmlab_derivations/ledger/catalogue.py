"""The ledger: every claim that a module anywhere under `ergmlab_derivations` lists in its ``CLAIMS``."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
import re
from collections.abc import Sequence

import ergmlab_derivations
from ergmlab._base import progress
from ergmlab._base.precision import precision_held
from ergmlab.claims.claim import Claim, tuple_of
from ergmlab.claims.report import ClaimReport, check_claim
from ergmlab.errors import ErgmlabError, InputError

PAPERS = {
    "maxent": "Maximum entropy based testing in network models: ERGMs and constrained optimization",
    "weighted": "Weighted Exponential Random graph models: Scope and large network limits",
}
"""The title of the paper that each id starts with."""


def all_claims() -> list[Claim]:
    """Return every claim, in the order of their ids."""
    claims: list[Claim] = []
    for module in pkgutil.walk_packages(ergmlab_derivations.__path__, "ergmlab_derivations."):
        listed = getattr(importlib.import_module(module.name), "CLAIMS", ())
        claims += tuple_of(Claim, listed, f"CLAIMS in {module.name}")
    if not claims:
        raise ErgmlabError("the ledger holds no claims, so this installation is broken; reinstall ergmlab")
    # Padding the numbers puts theorem-3.9 before theorem-3.10.
    return sorted(claims, key=lambda claim: re.sub(r"\d+", lambda number: number[0].zfill(3), claim.id))


def select_claims(ids: Sequence[str]) -> list[Claim]:
    """Return the claims with these ids, in any letter case, or all if none is given. A paper's name selects its own."""
    claims = all_claims()
    if not ids:
        return claims
    selected: dict[str, Claim] = {}
    for wanted in ids:
        if not isinstance(wanted, str):
            raise InputError(f"an id is text, such as 'maxent:theorem-3.5', got {wanted!r:.60}")
        matches = [claim for claim in claims if wanted.lower() in (claim.id.lower(), paper_of(claim).lower())]
        if not matches:
            nearest = difflib.get_close_matches(wanted.lower(), [claim.id for claim in claims], cutoff=0)
            raise InputError(f"the ledger has no claim {wanted!r}; the nearest are {', '.join(nearest)}")
        selected |= {claim.id: claim for claim in matches}
    return list(selected.values())


def paper_of(claim: Claim) -> str:
    return claim.id.partition(":")[0]


def verify(*ids: str, full: bool = False) -> list[ClaimReport]:
    """Check entries of the ledger, as ``ergmlab verify`` does.

    Parameters
    ----------
    *ids : str
        Ids such as "maxent:theorem-3.5", or "maxent" or "weighted" for a whole paper. Every entry if none is given.
    full : bool
        Run the heavy checks too.

    Returns
    -------
    list of ClaimReport

    Raises
    ------
    InputError
        If an id is not in the ledger. The message lists the nearest ones.

    Examples
    --------
    >>> from ergmlab_derivations import ledger
    >>> (report,) = ledger.verify("maxent:lemma-D.2")
    >>> report.verdict, report.passed
    ('holds', True)
    """
    claims = select_claims(ids)
    reports = []
    with progress.task("Checking claims", len(claims)) as advance:
        for claim in claims:
            with precision_held():  # the checks compute with mpmath and SymPy
                reports.append(check_claim(claim, full=full))
            advance(1)
    return reports
