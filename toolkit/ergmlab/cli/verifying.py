"""``ergmlab verify``."""

from __future__ import annotations

from collections import Counter

import click

from ergmlab.cli import options, output


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--full", is_flag=True, help="Run the heavy simulations too.")
@options.as_json
def verify(ids: tuple[str, ...], full: bool, as_json: bool) -> int:
    """Check the numbered results of the two papers.

    With IDS, such as maxent:theorem-3.5, show each statement, the steps of its derivation and its evidence. "Passed"
    means that the evidence supports the verdict, so a false claim passes when its counterexample is reproduced.
    """
    from ergmlab_derivations.ledger import catalogue as ledger

    reports = ledger.verify(*ids, full=full)
    outcomes = Counter(report.passed for report in reports)
    if as_json:
        output.print_json(reports)
    else:
        if not ids:
            words = {True: "yes", False: "NO", None: "-"}
            output.print_table(
                [{"id": r.id, "verdict": r.verdict, "passed": words[r.passed], "route": r.route} for r in reports]
            )
            click.echo()
        for report in reports:
            if ids or report.passed is False:
                output.print_result(report, as_json=False)
                click.echo()
        click.echo(f"{outcomes[True]} passed, {outcomes[False]} failed, {outcomes[None]} that no computation settles")
    return int(outcomes[False] > 0)
