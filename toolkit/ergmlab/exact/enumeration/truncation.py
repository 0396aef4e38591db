"""Where to cut off a Poisson or geometric base, and how much of Z_n that leaves out.

Weights are not negative, so a term with a negative coefficient is at most its maps onto single edges. The exponent is
then at most a sum of g(x) over the pairs, with g concave, and the graphs with a weight past the cut weigh no more than
they would with independent weights P(x) exp(g(x)). These are log-concave, so a geometric series bounds their tail.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from flint import arb

from ergmlab._base.arguments import Exact, has_symbols
from ergmlab._numerics.balls import to_ball
from ergmlab.exact.enumeration.statistic_table import MAX_BASE_ATOMS
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Discrete, Geometric, Poisson
from ergmlab.measures.parameters import sign_of, symbolic


def can_truncate(terms: Mapping[Motif, Exact], base: Measure | None) -> bool:
    return (
        isinstance(base, Poisson | Geometric)
        and not (base.is_symbolic or has_symbols(*terms.values()))
        and all(motif.n_edges == 1 or sign_of(beta) == -1 for motif, beta in terms.items())
    )


def truncation(
    terms: Mapping[Motif, Exact], n_vertices: int, base: Poisson | Geometric, bits: int
) -> tuple[Discrete, arb, arb] | None:
    """Return the base given that it is below a cut, the log chance that all weights are, and a bound on the rest.

    The rest is about 2^-bits of Z_n. Return None if no cut within the limit on values achieves that.
    """
    n_pairs, edge = math.comb(n_vertices, 2), as_motif("edge")
    powers = [
        (
            to_ball(beta) * homomorphism_expansion(motif).get(edge, 0) / n_vertices ** (motif.n_vertices - 2),
            motif.n_edges,
        )
        for motif, beta in terms.items()
    ]
    bounds = [
        mass * sum((coefficient * int(x) ** power for coefficient, power in powers), arb(0)).exp()
        for x, mass in base.atoms(0, MAX_BASE_ATOMS + 2)
    ]
    kept = arb(0)
    for cut in range(1, len(bounds) - 1):
        kept += bounds[cut - 1]
        ratio = bounds[cut + 1] / bounds[cut]
        if ratio < 1 and (tail := bounds[cut] / (1 - ratio)) * n_pairs < kept * arb(2) ** -bits:
            masses = [base.density_formula(symbolic(x)) / base.density_formula(symbolic(0)) for x in range(cut)]
            total = sum(masses)
            given = Discrete(range(cut), [mass / total for mass in masses])
            return (
                given,
                n_pairs * (-base.mass_outside(0, cut)).log1p(),
                n_pairs * tail * (kept + tail) ** (n_pairs - 1),
            )
    return None
