"""Every claim passes, and every check can fail."""

import dataclasses
import re

import pytest

from ergmlab.claims.claim import run_check
from ergmlab_derivations.ledger import all_claims

CLAIMS = all_claims()
QUICK = [
    pytest.param(check, id=f"{claim.id}-{position}")
    for claim in CLAIMS
    for position, check in enumerate(claim.checks)
    if not check.heavy
]


@pytest.mark.parametrize("check", QUICK)
def test_check_passes_and_its_control_turns_it_red(check):
    evidence = run_check(check)
    assert evidence.passed, evidence.detail
    assert check.control is not None
    opposite = run_check(dataclasses.replace(check, claimed=check.control, refutes=not check.refutes))
    assert opposite.passed, opposite.detail


def test_ids_are_unique_and_well_formed():
    ids = [claim.id for claim in CLAIMS]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"(maxent|weighted):[a-z]+-[\w.-]+", claim_id) for claim_id in ids)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_verdict_has_the_evidence_it_needs(claim):
    quick = {check.refutes for check in claim.checks if not check.heavy}
    needed = {"holds": {False}, "corrected": {False, True}, "false": {False, True}}.get(claim.verdict, set())
    assert needed <= quick
    assert claim.note or claim.verdict == "holds"
