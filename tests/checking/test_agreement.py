import math

from ergmlab_derivations.ledger.weighted.weighted_statistics import _agreement


def test_a_nan_after_the_first_case_fails_the_check():
    check = _agreement("two cases", 2.0, 3.0, lambda value: [(1, 1), (value, 2)])
    assert check.test(2.0).holds
    assert not check.test(math.nan).holds
