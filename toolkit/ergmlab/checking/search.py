"""The search for a counterexample, and the verdict that it supports."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import mpmath

from ergmlab._base.arguments import Number, to_digits, to_fraction, to_integer
from ergmlab._base.time_limit import TimeLimitReached, time_limit
from ergmlab.checking.comparison import Comparison, Outcome
from ergmlab.checking.domain import Point
from ergmlab.checking.points import Trial, simpler_points, trials
from ergmlab.checking.report import FormulaReport, Status, describe
from ergmlab.checking.sides import Formula
from ergmlab.checking.values import to_mpmath
from ergmlab.errors import InputError

TOO_SLOW = "the time limit was reached"
_ENOUGH_POINTS = 6


@dataclass(frozen=True)
class Effort:
    """The options that every kind of check shares, validated."""

    digits: int
    points: int | None
    seconds: float

    @classmethod
    def of(cls, digits: Number, points: Number | None, seconds: Number) -> Effort:
        limit = math.inf if seconds == math.inf else float(to_fraction(seconds, "seconds"))
        if limit <= 0:
            raise InputError(f"seconds must be positive, got {seconds}")
        return cls(to_digits(digits) or 50, None if points is None else to_integer(points, "points", minimum=1), limit)


@dataclass
class Search:
    """Tries a claim at points. `refutes` says which differences between the sides go against the claim."""

    comparison: Comparison
    relation: str
    effort: Effort
    refutes: Callable[[Outcome], bool]
    tried: list[tuple[Trial, Outcome]] = field(default_factory=list)
    untried: int = 0

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.effort.seconds

    @property
    def held(self) -> list[tuple[Trial, Outcome]]:
        return [(trial, outcome) for trial, outcome in self.tried if outcome.kind in ("equal", "different")]

    @property
    def has_typical(self) -> bool:
        return any(trial.typical for trial, _ in self.tried)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def run(self) -> FormulaReport | None:
        """Return a refutation, if one of the points gives it."""
        sides = (self.comparison.left, self.comparison.right)
        formulas = [side.expression for side in sides if isinstance(side, Formula)]
        cheap = all(side.cheap for side in sides)
        planned = trials(self.comparison.domain, formulas, cheap=cheap, limit=self.effort.points)
        self._deadline = time.monotonic() + self.effort.seconds
        for position, trial in enumerate(planned):
            if self.seconds_left <= 0:
                self.untried = len(planned) - position
                break
            outcome = self.at(trial.point, max(1 / len(planned), 1 / 2 if position < 2 else 1 / 8))
            if self.refutes(outcome):
                return self.refutation(trial.point, outcome)
            self.tried.append((trial, outcome))
        return None

    def at(self, point: Point, share: float = 1 / 8) -> Outcome:
        """Compare at a point, within a share of the time limit."""
        anchor = next((trial.point for trial, seen in self.tried if seen.kind == "equal" or seen.digits > 9), None)
        try:
            with time_limit(self.effort.seconds * share):
                return self.comparison.at(point, anchor)
        except TimeLimitReached:
            if point not in self.comparison.suspects:
                return Outcome("nothing", reason=TOO_SLOW)
        if share < 1:
            return self.at(point, 1)
        return Outcome("close", reason=f"the sides seem to differ{_place(point)}, but {TOO_SLOW}; raise seconds")

    def refutation(self, point: Point, outcome: Outcome) -> FormulaReport:
        """Report a counterexample, after making it as simple as a few more trials can."""
        seen = [trial.point for trial, _ in self.tried]
        while len(seen) < len(self.tried) + 24 and self.seconds_left > self.effort.seconds / 2:
            other = next((p for p in simpler_points(self.comparison.domain, point) if p not in seen), None)
            if other is None:
                break
            seen.append(other)
            if self.refutes(found := self.at(other)):
                point, outcome = other, found
        shown = min(max(20, outcome.digits + 8), self.effort.digits + 8)
        left, right = (mpmath.nan if value is None else to_mpmath(value, shown) for value in outcome.values)
        how = f" after {outcome.digits} digits" if outcome.digits > 3 else ""
        what = f"the sides differ{how}" if self.relation == "=" else "the inequality fails"
        return self.report(
            "refuted",
            what + _place(point) + (f" ({outcome.reason})" if outcome.reason else ""),
            counterexample={symbol: point[symbol] for symbol in self.comparison.domain.symbols},
            claimed_value=left,
            reference_value=right,
        )

    def verdict(self, proof: Callable[[], bool]) -> FormulaReport:
        """Conclude a search that found no counterexample."""
        held, doubt = self.held, self._doubt()
        count = f"{len(held)} point{'s' * (len(held) != 1)}"
        evidence = f"to {self.effort.digits} digits at {count}" if self.relation == "=" else f"at {count}"
        skipped = [(trial, outcome) for trial, outcome in self.tried if outcome.kind not in ("equal", "different")]
        if skipped:
            evidence += f"; {len(skipped)} skipped, such as {_explained(*skipped[0])}"
        if self.untried:
            evidence += f"; no time for {self.untried} more"
        slow_only = all(outcome.reason == TOO_SLOW for trial, outcome in skipped if trial.typical)
        if held and (not doubt or slow_only) and not any(seen.kind == "close" for _, seen in skipped) and proof():
            return self.report("proved", f"by SymPy, and confirmed {evidence}", digits=self.effort.digits)
        if doubt:
            return replace(self.report("undecided", doubt), digits=self._close_digits())
        return self.report("agrees", evidence, digits=self.effort.digits)

    def report(self, status: Status, reason: str, **found: Any) -> FormulaReport:
        return FormulaReport(
            status=status,
            reason=reason,
            claimed=self.comparison.left.shown,
            relation=self.relation,
            reference=self.comparison.right.shown,
            domain=str(self.comparison.domain),
            points=len(self.held),
            skipped=len(self.tried) - len(self.held) + self.untried,
            **found,
        )

    def _close_digits(self) -> int | None:
        close = [(trial.typical, outcome.digits) for trial, outcome in self.tried if outcome.kind == "close"]
        return min([digits for typical, digits in close if typical] or [digits for _, digits in close], default=None)

    def _doubt(self) -> str:
        """Return why the points do not support the claim, or nothing if they do."""
        close = [(trial, outcome) for trial, outcome in self.tried if outcome.kind == "close"]
        for trial, outcome in close:
            if trial.typical or not self.has_typical or outcome.digits < 3 or not self.held:
                shared = outcome.digits and f"the sides share only {self._close_digits()} digits: "
                return f"{shared or ''}{outcome.reason}"
        failed = [(trial, outcome) for trial, outcome in self.tried if outcome.kind == "nothing"]
        for trial, outcome in failed:
            if trial.typical and outcome.reason != TOO_SLOW:
                return f"no value {_explained(trial, outcome)}"
        slow = self.untried or any(outcome.reason == TOO_SLOW for _, outcome in failed)
        if slow and len(self.held) < min(_ENOUGH_POINTS, len(self.tried) + self.untried):
            return f"{TOO_SLOW} after {len(self.held)} points; raise seconds, or lower digits or points"
        lacking = [(trial, outcome) for trial, outcome in failed if outcome.reason != TOO_SLOW]
        if not self.held or len(lacking) > len(self.held) / (1 if self.has_typical else 4):
            return f"no value {_explained(*(lacking or self.tried)[0])}"
        return ""


def _place(point: Point) -> str:
    return f" at {describe(point)}" if point else ""


def _explained(trial: Trial, outcome: Outcome) -> str:
    return f"{_place(trial.point)} ({outcome.reason})".lstrip()
