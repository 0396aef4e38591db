"""Reference values and public data sets for the tests."""

import json
from pathlib import Path

import mpmath
import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not in ../shared/data")

MAXENT = json.loads((Path(__file__).parent / "reference" / "maxent-testing.json").read_text())
WEIGHTED = json.loads((Path(__file__).parent / "reference" / "weighted-ergms.json").read_text())


def assert_digits(value, expected, digits=29):
    """Assert a relative error below 10^-digits. `expected` may be a decimal string."""
    with mpmath.workdps(digits + 20):
        target = mpmath.mpmathify(expected)
        error = abs(mpmath.mpmathify(value) - target) if value != target else 0
        assert error <= abs(target) * mpmath.mpf(10) ** -digits, f"{value} is not {expected} to {digits} digits"


def assert_level(pvalues, alpha=0.05):
    """Assert that a test rejects no more than alpha, with a false-alarm rate of 1e-4."""
    from scipy import stats

    rejections = sum(p <= alpha for p in pvalues)
    assert stats.binom.sf(rejections - 1, len(pvalues), alpha) > 1e-4, f"{rejections} of {len(pvalues)} rejected"
