"""What the laws with atoms share: their atoms and tail masses in ball arithmetic."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import Exact
from ergmlab._base.arrays import Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.precision import working_precision
from ergmlab.errors import InputError, LimitError
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import exact_sum, is_infinite, symbolic, tidy, whole_if_possible

_MAX_TRUNCATED_ATOMS = 2000


class DiscreteMeasure(Measure):
    """A law whose atoms are numbered from 0, in increasing order of value."""

    @property
    def n_atoms(self) -> int | None:
        """The number of atoms, or None if there are infinitely many."""
        raise NotImplementedError

    def atoms(self, start: int, stop: int) -> list[tuple[Fraction, arb]]:
        """Return the value and probability of the atoms numbered start to stop - 1, at flint's current precision."""
        raise NotImplementedError

    def exact_atoms(self) -> tuple[list[Any], list[Exact]]:
        """Return all the values and their exact probabilities, if there are finitely many."""
        if self.n_atoms != 1:
            raise InputError(f"{self} has infinitely many atoms; truncate it first")
        return [self.support[0]], [Fraction(1)]

    def mass_outside(self, start: int, stop: int) -> arb:
        """Enclose the mass of all other atoms than those of `atoms`, to full relative accuracy."""
        raise NotImplementedError


class LogConcaveCounts(DiscreteMeasure):
    """A log-concave law on consecutive integers."""

    _is_elementary = True

    @property
    def n_atoms(self) -> int | None:
        low, high = self.support
        return None if high == math.inf else int(high - low) + 1

    def _mass(self, k: int) -> arb:
        raise NotImplementedError

    def _ratios(self) -> Any:
        """Return the function k -> P(k + 1) / P(k)."""
        raise NotImplementedError

    def atoms(self, start: int, stop: int) -> list[tuple[Fraction, arb]]:
        start, stop = max(start, 0), min(stop, self.n_atoms or stop)
        if self.n_atoms == 1:
            return [(Fraction(self.support[0]), arb(1))][start : max(stop, 0)]
        found: list[tuple[Fraction, arb]] = []
        with working_precision(ctx.prec + 64 + stop.bit_length()):
            ratio = self._ratios()
            for k in range(start, stop):
                found.append((Fraction(k), found[-1][1] * ratio(k - 1) if found else self._mass(k)))
        return found

    def mass_outside(self, start: int, stop: int) -> arb:
        if start >= stop:
            return arb(1)
        if self.n_atoms == 1:
            return arb(0 if start <= 0 < stop else 1)
        return self._tail(start - 1, -1) + self._tail(stop, 1)

    def _tail(self, k: int, step: int) -> arb:
        """Enclose the mass from k onwards in the direction of `step`."""
        low, high = self.support
        if k * step > (high if step > 0 else -low):
            return arb(0)
        if (k + step - float(self.mean)) * step < 0:
            return 1 - self._tail(k - step, -step)
        negligible = arb(2) ** -ctx.prec
        with working_precision(ctx.prec + 64 + k.bit_length()):
            k = min(max(k, low), high)
            ratio, term, total = self._ratios(), self._mass(k), arb(0)
            while True:
                total += term
                if not low <= k + step <= high:
                    return total
                shrink = ratio(k) if step > 0 else 1 / ratio(k - 1)
                term, k = term * shrink, k + step
                # The ratios only fall from here on, so a geometric series bounds the rest.
                if shrink < 1 and (rest := term / (1 - shrink)) < total * negligible:
                    return total + rest.union(arb(0))

    @cached_property
    def end_masses(self) -> tuple[Exact, Exact]:
        if self.is_constant:
            return Fraction(1), Fraction(1)
        low, high = (0 if is_infinite(end) else self.density_formula(symbolic(end)) for end in self.support)
        return tidy(low), tidy(high)

    def _has_atom(self, side: int) -> bool:
        return self.is_bounded_on(side)

    def _log_density(self, x: Floats) -> Any:
        return np.where(x == np.floor(x), self._log_mass(x), -math.inf)

    def _log_mass(self, k: Floats) -> Any:
        raise NotImplementedError

    def _truncate(self, level: Exact) -> Measure:
        from ergmlab.measures.discrete import Discrete

        if math.ceil(level) > _MAX_TRUNCATED_ATOMS:
            raise LimitError(f"a truncated law holds at most {_MAX_TRUNCATED_ATOMS:,} exact atoms; lower the level")
        masses = [tidy(self.density_formula(symbolic(k))) for k in range(math.ceil(level))]
        return Discrete.of_exact((*range(len(masses)), whole_if_possible(level)), (*masses, 1 - exact_sum(masses)))
