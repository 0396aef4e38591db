import json

import pytest

from ergmlab.cli.main import main


@pytest.fixture
def run(capsys):
    """Run a command that must succeed, and return what it printed: parsed, if it is JSON."""

    def succeed(*arguments):
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return json.loads(captured.out, parse_constant=pytest.fail) if "--json" in arguments else captured.out

    return succeed


@pytest.fixture
def refusal(capsys):
    """Run a command that must be refused, and return its one line of error."""

    def refuse(*arguments):
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert (status, captured.out, captured.err.count("\n")) == (2, "", 1)
        return captured.err

    return refuse
