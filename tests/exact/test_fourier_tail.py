"""The steps of the bound on a sum's tail, each against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import acb, arb, ctx, fmpq, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.exact.tails.sums.characteristic import FFT_ERROR_PER_STAGE, characteristic
from ergmlab.exact.tails.sums.conditioning import conditioned_tail
from ergmlab.exact.tails.sums.fourier_tail import fourier_tails, minorant_transform
from ergmlab.exact.tails.sums.iid_sum import ROUNDING, Goal, IidSum
from ergmlab.exact.tails.sums.multisets import multisets

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("decay", [0.01, 0.5, 3, 40])
def test_the_exponential_lies_between_minorant_and_majorant(decay):
    period, x = 4096, np.arange(-400, 400) / 8
    t = np.arange(period) / period
    waves = np.exp(2j * np.pi * np.outer(x, t)) * np.where(t == 0, 1, 2) / period
    minorant, gap = (waves @ minorant_transform(decay, t)[0]).real, (waves @ (1 - t)).real
    exponential = np.exp(-decay * np.abs(x))
    assert (minorant <= exponential * (x > 0) + 1e-12).all()
    assert (minorant + gap >= exponential * (x >= 0) - 1e-12).all()
    assert (minorant + gap)[::8] == pytest.approx((exponential * (x >= 0))[::8], abs=1e-12)


@pytest.mark.parametrize("filled", [1, 7, 1 << 13])
def test_the_fft_stays_far_inside_its_error_model(filled):
    rng, stages = np.random.default_rng(filled), 13
    inputs = np.zeros(1 << stages)
    inputs[rng.choice(len(inputs), filled, replace=False)] = rng.random(filled)
    with ctx.workprec(128):
        exact = acb.dft([acb(x) for x in inputs])
        error = max(float(abs(acb(complex(got)) - true)) for got, true in zip(np.fft.rfft(inputs), exact, strict=False))
    assert 0 < error < FFT_ERROR_PER_STAGE * stages * inputs.sum() / 30


@pytest.mark.parametrize("size", [5, 700])
def test_characteristic_function_is_within_its_bound(size):
    rng = np.random.default_rng(size)
    turns, masses = rng.normal(0, 1e-3, size), rng.dirichlet(np.ones(size))
    values, bound = characteristic(turns, masses, 1 << 12)
    with ctx.workprec(128):
        for k in (0, 1, 63, 64, 1000, 4095):
            exact = sum(mass * acb(2 * k * arb(turn)).exp_pi_i() for turn, mass in zip(turns, masses, strict=True))
            assert abs(acb(complex(values[k])) - exact) < bound + 8 * np.pi * k * ROUNDING * (masses @ abs(turns))
    assert bound < 1e-12


def integer_sum(places, weights, n, least, *, on_integers):
    """Return a sum and, by exact convolution, the chance that the total of its places is `least` or more."""
    law = fmpz_poly()
    for place, weight in zip(places, weights, strict=True):
        law[place] = weight
    exact = fmpq(sum((law**n).coeffs()[least:]), sum(weights) ** n)
    log_masses = np.array([float(arb(fmpq(weight, sum(weights))).log()) for weight in weights])
    values, offset = np.array(places, dtype=float), least - (0 if on_integers else 0.5)
    return IidSum(
        values=values, errors=0 * values, log_masses=log_masses, n=n, offset=offset, on_integers=on_integers
    ), exact


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(
        st.integers(0, 9) | st.integers(0, 300), st.sampled_from([1, 5, 30, 10**6]), min_size=2, max_size=6
    ),
    st.integers(2, 60),
    st.floats(0, 1),
    st.booleans(),
)
def test_every_enclosure_holds_the_exact_convolution(law, n, position, on_integers):
    least = round(n * (min(law) + position * (max(law) - min(law))))
    total, exact = integer_sum(list(law), list(law.values()), n, least, on_integers=on_integers)
    goal = Goal(1e-9 if on_integers else 1e-3, frequencies=1 << 14)
    with ctx.workprec(128):
        assert all(chance.contains(exact) for _, chance in fourier_tails(total, goal))
        assert conditioned_tail(total, goal).contains(exact)


@pytest.mark.parametrize(("size", "n", "least"), [(4, 1000, 2100), (4, 1000, 2850), (700, 12, 7000)])
def test_integer_sums_have_only_round_off(size, n, least):
    total, exact = integer_sum(range(size), range(1, size + 1), n, least, on_integers=True)
    with ctx.workprec(128):
        *_, (_, chance) = fourier_tails(total, Goal(1e-9))
        assert chance.contains(exact)
        assert chance.rad() < exact / 10**8


def test_pruned_multisets_account_for_all_the_mass():
    masses = [Fraction(9, 10), Fraction(1, 1000), Fraction(9, 100), Fraction(9, 1000)]
    logs = tuple(map(math.log, masses))
    assert len(multisets(logs, 12, -math.inf, 10**4).atoms) == math.comb(15, 3)
    assert multisets(logs, 12, -math.inf, 100) is None
    pruned = multisets(logs, 12, math.log(1e-6), 10**4)
    missing = 1 - np.exp(pruned.log_orderings + pruned.sums(np.array(logs))).sum()
    assert 1e-7 < missing <= pruned.left_out < 1e-4
