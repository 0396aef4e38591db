"""What every base measure offers, to users and to the layers above.

Users call `cgf`, `rate`, `moment`, `density`, `tilt`, `truncate` and `sample`. The layers above also have:

- for proofs, `cgf_balls`, `rate_series`, `is_rigorous`, `cgf_domain`, `domain_balls`, `end_masses` and `tails`;
- for grids, `cgf(array, derivative=k)` and `rate(array)`, which read cached tables, so pass whole arrays;
- for samplers, `log_density` and `sample_tilted`;
- for SymPy, `cgf(symbol)` and `density_formula`.

A side is 0 for the left and 1 for the right. A new law supplies the members that raise NotImplementedError here.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from flint import arb
from numpy.typing import ArrayLike, NDArray

from ergmlab._base.arguments import Exact, Number, Seed, has_symbols, to_digits, to_exact, to_generator, to_integer
from ergmlab._base.caching import cached_property
from ergmlab._base.resources import require_memory
from ergmlab._numerics.balls import certify, to_ball
from ergmlab._numerics.series import Series, expand
from ergmlab.errors import InputError, LimitError
from ergmlab.measures.cumulants import Anchored, cgf_series
from ergmlab.measures.functions import Cgf, Rate, to_order
from ergmlab.measures.legendre import transform_series
from ergmlab.measures.parameters import compare, is_infinite, symbolic, tidy, to_floats, to_positive


@dataclasses.dataclass(frozen=True)
class Tail:
    """How fast a tail falls: -log P(beyond x) is about coefficient * |x|^power.

    Both are infinite on a bounded side. The coefficient is infinite or 0 if a slower factor is left over, as in
    Poisson's x log x. A tail that falls like a power of x has power 0.
    """

    power: Any = math.inf
    coefficient: Any = math.inf

    def exponential_limit(self, power: Any) -> Any:
        """Return the supremum of the c for which exp(c |X|^power) has a finite mean on this side."""
        order = compare(self.power, power)
        return self.coefficient if order == 0 else math.inf if order == 1 else 0


class Measure:
    """A probability law on the real line. Subclasses are frozen dataclasses with exact parameters."""

    is_rigorous: ClassVar[bool] = True
    """False if the radii of `cgf_balls` are a quadrature's estimates of its error, and so prove nothing."""
    is_counting: ClassVar[bool] = False
    """True only of the counting measure on simple graphs."""
    total_mass: ClassVar[int] = 1
    """The mass that a model gives to all the values of one pair together: 1 for a law, 2 for the counting measure."""
    _is_elementary: ClassVar[bool] = False  # the closed form itself gives good enclosures over wide balls
    _formula_holds_at_zero: ClassVar[bool] = True

    @property
    def support(self) -> tuple[Any, Any]:
        """The ends of the support's convex hull: exact numbers, or float infinities."""
        raise NotImplementedError

    @cached_property
    def mean(self) -> Exact:
        """The exact mean: a Fraction if it is rational, else a SymPy expression."""
        return self.moment(1)

    @cached_property
    def variance(self) -> Exact:
        """The exact variance."""
        return self.moment(2, central=True)

    @property
    def end_masses(self) -> tuple[Exact, Exact]:
        """The exact probabilities of the two ends of `support`."""
        return Fraction(0), Fraction(0)

    @property
    def tails(self) -> tuple[Tail, Tail]:
        """The classes of the left and right tails."""
        return Tail(), Tail()

    @property
    def lighter_than_gaussian(self) -> bool:
        """Whether exp(c X^2) has a finite mean for every c: condition (2.4) of the large deviation principle."""
        return all(is_infinite(tail.exponential_limit(2)) for tail in self.tails)

    @cached_property
    def cgf_domain(self) -> tuple[Any, Any]:
        """The ends of the open interval on which the cgf is finite and smooth: exact numbers, or float infinities."""
        left, right = self.tails
        return -left.exponential_limit(1), right.exponential_limit(1)

    def domain_balls(self) -> tuple[arb, arb]:
        """Return `cgf_domain` as balls at flint's current precision."""
        return to_ball(self.cgf_domain[0]), to_ball(self.cgf_domain[1])

    @cached_property
    def is_constant(self) -> bool:
        """Whether all the mass is at one point."""
        return bool(self.support[0] == self.support[1])

    @cached_property
    def is_bounded(self) -> bool:
        return self.is_bounded_on(0) and self.is_bounded_on(1)

    def is_bounded_on(self, side: int) -> bool:
        return not is_infinite(self.support[side])

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether a parameter holds symbols."""
        return any(
            value.is_symbolic if isinstance(value, Measure) else has_symbols(*_flat(value))
            for value in self.__getstate__().values()
        )

    def cgf(self, theta: Any, digits: int | None = None, derivative: int = 0) -> Any:
        """Return the cumulant generating function log E exp(theta X), or a derivative of it.

        Parameters
        ----------
        theta : number, array or SymPy expression
        digits : int, optional
            Return mpf values with this many correct digits. Floats are within 1e-12 relative.
        derivative : int
            1 gives the mean of the tilted law, 2 its variance, and so on.

        Returns
        -------
        float, array, mpf or SymPy expression
            +inf outside the domain (-inf for an odd derivative to the left of it). A formula carries its conditions.

        Examples
        --------
        >>> from ergmlab.measures.continuous import Exponential
        >>> Exponential(1).cgf([0.5, 2]).tolist()
        [0.6931471805599453, inf]
        """
        return Cgf(self, to_order(derivative, "derivative"))(theta, digits)

    def rate(self, x: Any, digits: int | None = None, derivative: int = 0) -> Any:
        """Return Cramér's rate function sup (theta x - cgf(theta)), or a derivative of it.

        Parameters
        ----------
        x : number, array or SymPy expression
        digits : int, optional
            Return mpf values with this many correct digits. Floats are within 1e-12 relative.
        derivative : int
            1 gives the tilt whose mean is x.

        Returns
        -------
        float, array, mpf or SymPy expression
            +inf outside the support's hull, and -log P(X = x) at its ends.

        Examples
        --------
        >>> from ergmlab.measures.continuous import Uniform
        >>> print(Uniform(0, 1).rate("3/4", digits=25))
        0.4086388204027711582138429
        """
        return Rate(self, to_order(derivative, "derivative"))(x, digits)

    def cgf_balls(self, theta: arb, order: int, origin: Any = 0) -> list[arb]:
        """Enclose the cgf of X - origin and its first `order` derivatives, at every tilt in the ball `theta`.

        At an exact tilt the balls have about flint's current precision. Over a wide ball the first derivative is sharp,
        and the others tighten in proportion as the ball shrinks. They are NaN if the ball is not inside `cgf_domain`,
        and a higher derivative may be NaN over a very wide ball: split it. With an end of the support as `origin`, the
        first derivative is the gap to that end, to full relative accuracy however small it is.

        Examples
        --------
        >>> from ergmlab.measures.discrete import Bernoulli
        >>> print(Bernoulli("1/2").cgf_balls(arb(1000), 1, origin=1)[1].str(5, radius=False))
        -5.0760e-435
        """
        self._require_numbers()
        return [term * math.factorial(k) for k, term in enumerate(cgf_series(self, theta, order + 1, origin))]

    def moment(self, k: int, digits: int | None = None, *, central: bool = False) -> Any:
        """Return E X^k, or the moment about the mean: exactly, or to `digits` digits.

        Examples
        --------
        >>> from ergmlab.measures.continuous import Quartic
        >>> Quartic().moment(4)
        Fraction(1, 4)
        """
        k, digits = to_order(k, "k"), to_digits(digits)
        moment = self._moment(k)
        if central:
            moment = sum(math.comb(k, j) * self._moment(j) * (-self._moment(1)) ** (k - j) for j in range(k + 1))
        exact = tidy(moment.expand() if central and has_symbols(moment) else moment)
        return exact if digits is None or has_symbols(exact) else certify(lambda: to_ball(exact), digits, "the moment")

    def density_formula(self, x: Any) -> Any:
        """Return the density, or a discrete law's mass function, in SymPy. It holds on the support only."""
        raise NotImplementedError

    def log_density(self, x: ArrayLike) -> Any:
        """Return the log of the density, or of the mass at an atom, in floats. It is -inf off the support."""
        self._require_numbers()
        points = to_floats(x, "x")
        inside = (float(self.support[0]) <= points) & (points <= float(self.support[1])) & np.isfinite(points)
        values = np.full(points.shape, -math.inf)
        with np.errstate(all="ignore"):
            values[inside] = self._log_density(points[inside])
        return values[()]

    def tilt(self, theta: Number) -> Measure:
        """Return the law with density exp(theta x - cgf(theta)) against this one.

        Examples
        --------
        >>> from ergmlab.measures.continuous import Normal
        >>> Normal(0, 2).tilt("1/2")
        Normal(mean=2, sd=2)
        """
        exact = to_exact(theta, "theta")
        if exact == 0 or self.is_constant:
            return self
        if compare(exact, self.cgf_domain[0]) in (-1, 0) or compare(exact, self.cgf_domain[1]) in (0, 1):
            raise self._outside_domain()
        return self._tilt(exact)

    def truncate(self, level: Number) -> Measure:
        """Return the law of X clipped to [-level, level], as in (3.3): the mass beyond moves to the two ends.

        Examples
        --------
        >>> from ergmlab.measures.discrete import Geometric
        >>> Geometric("1/2").truncate(2)
        Discrete(values=(0, 1, 2), probabilities=(1/2, 1/4, 1/4))
        """
        from ergmlab.measures.discrete import Discrete

        exact = to_positive(level, "level")
        if has_symbols(exact):
            raise InputError(f"level must be a number, but {exact} holds symbols")
        low, high = self.support
        if compare(low, -exact) in (0, 1) and compare(high, exact) in (-1, 0):
            return self
        if compare(low, exact) in (0, 1) or compare(high, -exact) in (-1, 0):
            return Discrete([exact if compare(low, 0) == 1 else -exact], [1])
        return self._truncate(exact)

    def sample(self, size: int | tuple[int, ...], rng: Seed = None) -> NDArray[Any]:
        """Return an array of independent draws. `rng` is a seed or a NumPy Generator.

        Examples
        --------
        >>> from ergmlab.measures.discrete import Poisson
        >>> Poisson(3).sample((2, 5), rng=1).shape
        (2, 5)
        """
        shape = tuple(to_integer(length, "size", minimum=0) for length in _flat(size))
        require_memory(32 * math.prod(shape), "this sample", "draw it in parts")
        return self.draw_tilted(np.zeros(()), shape, rng)

    def sample_tilted(self, theta: ArrayLike, rng: Seed = None) -> NDArray[Any]:
        """Return one draw from the tilted law for each entry of `theta`."""
        self._require_numbers()
        tilts = to_floats(theta, "theta")
        if not (((float(self.cgf_domain[0]) < tilts) & (tilts < float(self.cgf_domain[1]))) | (tilts == 0)).all():
            raise self._outside_domain()
        return self.draw_tilted(tilts, tilts.shape, rng)

    def draw_tilted(self, theta: NDArray[np.float64], shape: tuple[int, ...], rng: Seed) -> NDArray[Any]:
        """Draw an array at tilts that are known to lie in `cgf_domain`: one for each entry, or one for all."""
        self._require_numbers()
        generator = to_generator(rng)
        try:
            with np.errstate(over="ignore", under="ignore", divide="ignore"):
                return np.asarray(self._draw(theta, shape, generator))
        except (ValueError, OverflowError) as error:
            raise LimitError(f"the draws from {self} do not fit in 64 bits ({error}); rescale the law") from None

    def _draw(self, theta: NDArray[np.float64], shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        """Draw from the tilted laws. `theta` has the given shape, or is one number."""
        raise NotImplementedError

    def _log_density(self, x: NDArray[np.float64]) -> Any:
        raise NotImplementedError

    def _cgf_formula(self, theta: Any) -> Any:
        """Return the cgf inside its domain, in SymPy."""
        raise NotImplementedError

    def _rate_formula(self, x: Any) -> Any:
        """Return the rate function inside the support's hull, in SymPy, if it has a closed form."""
        raise NotImplementedError

    @property
    def _has_rate_formula(self) -> bool:
        return type(self)._rate_formula is not Measure._rate_formula

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        """Enclose the cgf's series at flint's current precision. The caller repeats it if too much cancels."""
        return 0, expand(self._compiled_cgf, theta, length)

    def rate_series(self, x: Exact, length: int) -> Series:
        """Enclose the rate function's Taylor coefficients at an exact x inside the support, other than the mean."""
        if not self._has_rate_formula:
            return transform_series(self, x, length)
        return expand(self._compiled_rate, to_ball(x), length)

    @cached_property
    def _compiled_cgf(self) -> Any:
        return _compile(self._cgf_formula)

    @cached_property
    def _compiled_rate(self) -> Any:
        return _compile(self._rate_formula)

    def _cgf_at_end(self, side: int, order: int) -> Exact | None:
        """Return a derivative of the cgf at a finite end of its domain, or None if it is infinite there."""
        return None

    def _has_atom(self, side: int) -> bool:
        return bool(self.end_masses[side] != 0)

    def _moment(self, k: int) -> Any:
        import sympy

        theta = sympy.Dummy(real=True)
        derivatives = accumulate(range(k), lambda formula, _: formula.diff(theta), initial=self._cgf_formula(theta))
        return self._moment_from([formula.subs(theta, 0) for formula in derivatives][1:])

    @staticmethod
    def _moment_from(cumulants: list[Any]) -> Any:
        moments = [symbolic(1)]
        for n in range(len(cumulants)):
            terms = (math.comb(n, j) * cumulants[j] * moments[n - j] for j in range(n + 1))
            moments.append(symbolic(sum(terms)).expand())
        return moments[-1]

    def _cumulant(self, k: int) -> Exact:
        moments, cumulants = [self._moment(n) for n in range(k + 1)], [Fraction(0)]
        for n in range(1, k + 1):
            earlier = sum(math.comb(n - 1, j - 1) * cumulants[j] * moments[n - j] for j in range(1, n))
            cumulants.append(tidy(symbolic(moments[n] - earlier).expand()))
        return cumulants[k]

    def _tilt(self, theta: Exact) -> Measure:
        from ergmlab.measures.transformed import Tilted

        return Tilted(self, theta)

    def _truncate(self, level: Exact) -> Measure:
        from ergmlab.measures.transformed import Clipped

        self._require_numbers()
        return Clipped(self, level)

    def _require_numbers(self) -> None:
        if self.is_symbolic:
            raise InputError(f"this needs numbers, but {self} holds symbols; substitute values for them")

    def _outside_domain(self) -> InputError:
        low, high = self.cgf_domain
        return InputError(f"theta must lie strictly between {low} and {high}, where the cgf of {self} is finite")

    def __getstate__(self) -> dict[str, Any]:
        """Return the parameters alone: compiled formulas do not pickle."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]

    def __repr__(self) -> str:
        shown = (f"{name.lstrip('_')}={_shown(value)}" for name, value in self.__getstate__().items())
        return f"{type(self).__name__}({', '.join(shown)})"


def _flat(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value if len(value) <= 12 else (*value[:5], '...', value[-1])))})"
    is_long = isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) > 10**40
    return to_ball(value).str(15, radius=False) if is_long else str(value)


def _compile(formula_of: Callable[[Any], Any]) -> Any:
    import sympy

    from ergmlab._numerics.formulas import ball_function

    variable = sympy.Dummy(real=True)
    return ball_function(formula_of(variable), (variable,))
