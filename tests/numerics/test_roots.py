"""The root finder and the precision loop, on functions whose roots are known."""

import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from ergmlab._base.precision import working_precision
from ergmlab._numerics.refinement import Unresolved, doubling, refine
from ergmlab._numerics.roots import enclose_root, locate_root


@given(st.floats(-600, 600), st.sampled_from([64, 300]))
def test_a_root_of_any_size_is_enclosed_tightly(log_root, bits):
    with working_precision(bits):
        low, high = arb(1e-300), arb(1e300)
        root = enclose_root(lambda x: (log_root - x.log(), -1 / x), low, high, direction=-1)
        assert root.overlaps(arb(log_root).exp())
        assert root.rel_accuracy_bits() > bits - 20


def test_a_wrong_slope_costs_time_but_not_truth():
    with working_precision(80):
        assert enclose_root(lambda x: (x**3 - 2, arb(-1)), arb(0), arb(9), direction=1).overlaps(arb(2).root(3))


def test_a_function_that_only_touches_zero_has_no_proved_root():
    with working_precision(80), pytest.raises(Unresolved):
        enclose_root(lambda x: ((x - 1) * (x - 1), 2 * (x - 1)), arb(0), arb(3), direction=1)


def test_a_jump_is_located_from_an_infinite_bracket():
    with working_precision(80):
        found = locate_root(lambda x: ((x + 1000.25).sgn(), None), arb.neg_inf(), arb.pos_inf(), direction=1)
        assert abs(found.point + 1000.25) < found.margin < 1e-18


def test_refinement_retries_and_keeps_the_last_value():
    def needs_200_bits():
        if ctx.prec < 200:
            raise Unresolved
        return ctx.prec

    assert refine(needs_200_bits, doubling(64)) == (256, True, 256)
    assert refine(needs_200_bits, doubling(64, 600), until=lambda _: False) == (512, False, 512)
    with pytest.raises(Unresolved):
        refine(needs_200_bits, doubling(64, 128))
