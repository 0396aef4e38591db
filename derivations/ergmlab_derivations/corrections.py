"""The page of corrections. ``python -m ergmlab_derivations.corrections``, in a checkout's root, rewrites it."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from ergmlab.claims.claim import Claim
from ergmlab_derivations.ledger.catalogue import PAPERS, all_claims, paper_of

PAGE = Path("docs", "corrections.md")

_OPENING = """\
# Corrections to the two papers

<!-- Generated from the ledger by `python -m ergmlab_derivations.corrections`. Edit the claims, not this page. -->

Before you rely on a result of either paper, look for it here. These are the results that are false as printed, or that
hold after a correction. To see a printed form fail and the right one pass, give its id to `ergmlab verify`:

```
ergmlab verify maxent:theorem-3.5
```

Each fault is listed once, with the later results that it carries over to. A loose wording, or a gap in the proof of a
true result, is not listed: it is a note on that result's entry. [The ledger](ledger.md) explains the verdicts, and
[From the papers to the calls](papers.md) gives the notation."""
_VERDICTS = {"false": "false as printed", "corrected": "holds after a correction"}
_MARKUP = re.compile(
    r"""
    [*\\`$]               # emphasis, an escape, code or mathematics
    | <(?=[A-Za-z/!?])    # an HTML tag
    | (?<=\])\(           # the address of a link
    | (?<![^\W_])_        # an underscore that could open emphasis, unlike the one in beta_1
    """,
    re.VERBOSE,
)


def corrections_page() -> str:
    """Return, in Markdown, every corrected or false result of both papers with its correction."""
    claims = all_claims()
    blocks = [_OPENING]
    for paper, title in PAPERS.items():
        blocks.append(f"## {title}")
        blocks += [_entry(claim, claims) for claim in claims if paper_of(claim) == paper and claim.verdict in _VERDICTS]
    return "\n\n".join(blocks) + "\n"


def _entry(claim: Claim, claims: list[Claim]) -> str:
    parts = {"Statement": claim.statement, "Assumptions": claim.assumptions, "Correction": claim.note}
    lines = [f"### `{claim.id}`: {_VERDICTS[claim.verdict]}", ""]
    lines += [f"- **{label}.** {_as_text(text)}" for label, text in parts.items() if text]
    if heirs := [f"`{other.id}`" for other in claims if claim.id in other.inherits]:
        lines.append(f"- **Carries over to.** {', '.join(heirs)}.")
    return "\n".join(lines)


def _as_text(text: str) -> str:
    """Put text on one line, with a backslash before whatever Markdown would read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


if __name__ == "__main__":
    if not PAGE.parent.is_dir():
        sys.exit(f"There is no folder {PAGE.parent} here. Run this in the root of a checkout of ergmlab.")
    PAGE.write_text(corrections_page(), encoding="utf-8")
