"""The ``ergmlab`` command. Each subcommand imports the library only when it runs, so that help is instant."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from ergmlab._base import progress
from ergmlab.cli import counting, critical, fitting, limits, simulating, studying, testing, verifying
from ergmlab.cli.output import printable
from ergmlab.cli.progress import ProgressDisplay
from ergmlab.errors import ErgmlabError, InputError

CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


@click.group(
    commands=[
        counting.count,
        testing.test,
        testing.compare,
        critical.critical_value,
        critical.table,
        limits.limit,
        limits.phase,
        simulating.sample,
        studying.study,
        fitting.fit,
        verifying.verify,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True},
)
@click.version_option(package_name="ergmlab")
def ergmlab() -> None:
    """Exact values, certified limits and calibrated tests for exponential random graph models.

    Exit status: 0 done, 1 a check or a computation failed, 2 bad input.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Any failure is one line on standard error."""
    sys.set_int_max_str_digits(0)  # exact results can be longer than Python prints by default
    try:
        with progress.shown_by(ProgressDisplay()):
            return int(ergmlab.main(arguments, "ergmlab", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message(), BAD_INPUT)
    except ErgmlabError as error:
        return _fail(str(error), BAD_INPUT if isinstance(error, InputError) else CHECK_FAILED)
    except OSError as error:
        return _fail(f"{error.filename or 'standard output'}: {error.strerror or error}", BAD_INPUT)
    except click.Abort as abort:
        return _fail(" ".join(["interrupted.", *getattr(abort.__cause__, "__notes__", ())]), INTERRUPTED)


def _fail(message: str, status: int) -> int:
    click.echo(f"ergmlab: {printable(' '.join(message.split()))}", err=True)
    return status
