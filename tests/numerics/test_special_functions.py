"""Each entry of the table from SymPy to Arb, against SymPy's own numerics, which are mpmath's."""

import pytest
import sympy
from flint import acb, arb

from ergmlab._numerics.ball_formulas import ball_function
from ergmlab._numerics.special_functions import SPECIAL_FUNCTIONS


@pytest.mark.parametrize(("function", "arity"), SPECIAL_FUNCTIONS, ids=lambda part: getattr(part, "__name__", part))
def test_it_agrees_with_sympy_on_real_and_complex_balls(function, arity):
    last = 1.375 if function in (sympy.acosh, sympy.li) else 0.375
    points = [2.0, last][-arity:]
    expected = complex(function(*map(sympy.Rational, points)).evalf(20))
    in_balls = SPECIAL_FUNCTIONS[function, arity]
    for kind in (arb, acb):
        assert complex(in_balls(*map(kind, points))) == pytest.approx(expected, rel=1e-12)
    symbols = sympy.symbols(f"x:{arity}")
    assert float(ball_function(function(*symbols), symbols)(*map(arb, points))) == pytest.approx(expected.real, 1e-12)
