"""The classical Lagrange multiplier test of Section 2.2."""

from __future__ import annotations

import ergmlab as el
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.lagrange_multiplier import normal_statistic, s2, triangle_statistic, z
from ergmlab_derivations.derive.small_graphs import all_graphs
from ergmlab_derivations.ledger.evidence import agree

_WHERE = {z: (1, 3), s2: (2, 5)}

# The power of R J^-1 R' in the quadratic form.
_PRINTED = -1
_RIGHT = 1


def _score_test_uses(power: int) -> Finding:
    sample = all_graphs(4)[[7, 11, 23, 38, 52, 56, 62]]  # any graphs will do
    statistic = el.score_test(el.fit(sample, ["edge"]), ["triangle"], "chi-square").statistic
    return agree(statistic, triangle_statistic(sample, power), 1e-10)


CLAIMS = (
    Claim(
        id="maxent:section-2.2",
        statement="Under the null, lambda' (R J^-1 R')^-1 lambda / n tends to chi-square with q degrees of freedom.",
        assumptions="A regular likelihood with information J for one observation, and q constraints with Jacobian R.",
        verdict="corrected",
        note="A misprint in a review of earlier work, which no result of the paper uses. The text rightly gives "
        "(R J^-1 R')^-1 as the covariance of lambda / sqrt(n), so the statistic is lambda' (R J^-1 R') lambda / n. "
        "For N(theta, s2 I) data the printed one is a chi-square over s2^2: at a nominal 5%, its size is 0.624 for "
        "s2 = 1/4 and 4.5e-15 for s2 = 4.",
        checks=(
            formula_check(
                "for normal data the printed statistic is the square of a standard normal",
                Lazy(lambda: normal_statistic(_PRINTED)),
                z**2,
                _WHERE,
                refutes=True,
            ),
            formula_check("the corrected one is", Lazy(lambda: normal_statistic(_RIGHT)), z**2, _WHERE, prove=True),
            Check(
                title="for triangles against edges on 4 vertices, the corrected form is the statistic of score_test",
                route="enumeration",
                claimed=_RIGHT,
                test=_score_test_uses,
                control=_PRINTED,
            ),
        ),
    ),
)
