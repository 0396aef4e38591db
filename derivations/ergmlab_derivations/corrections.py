"""The page of corrections. ``python -m ergmlab_derivations.corrections``, in a checkout's root, rewrites it."""

from __future__ import annotations

import re
from pathlib import Path

from ergmlab.claims.claim import Claim
from ergmlab_derivations.ledger.catalogue import PAPERS, all_claims

PAGE = Path("docs", "corrections.md")

_OPENING = """\
# Corrections to the two papers

<!-- Generated from the ledger by `python -m ergmlab_derivations.corrections`. Edit the claims, not this page. -->

These are the results that are false as printed, or that hold after a correction. `ergmlab verify ID` shows the printed
form fail and the right one pass. [The ledger](ledger.md) explains the verdicts."""
_VERDICTS = {"false": "false as printed", "corrected": "holds after a correction"}
_MARKUP = re.compile(r"[*\\`$]|<(?=[A-Za-z/])|(?<=\])\(|(?<![^\W_])_")


def corrections_page() -> str:
    """Return, in Markdown, every corrected or false result of both papers with its correction."""
    claims = [claim for claim in all_claims() if claim.verdict in _VERDICTS]
    blocks = [_OPENING]
    for paper, title in PAPERS.items():
        blocks += [f"## {title}", *(_entry(claim) for claim in claims if claim.id.startswith(f"{paper}:"))]
    return "\n\n".join(blocks) + "\n"


def _entry(claim: Claim) -> str:
    parts = {"Statement": claim.statement, "Assumptions": claim.assumptions, "Correction": claim.note}
    items = (f"- **{label}.** " + _MARKUP.sub(r"\\\g<0>", text) for label, text in parts.items() if text)
    return "\n".join([f"### `{claim.id}`: {_VERDICTS[claim.verdict]}", "", *items])


if __name__ == "__main__":
    PAGE.write_text(corrections_page(), encoding="utf-8")
