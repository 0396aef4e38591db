"""The edge and triangle densities that kernels with values in [0, 1] can have.

The triangle density is at most e^(3/2), by Kruskal and Katona. The least is Razborov's curve ("On the minimal density
of triangles in graphs"). It is 0 up to e = 1/2, and then a chain of concave arcs between the Turán points: arc k joins
the complete kernel of k equal classes, at e = 1 - 1/k, to that of k + 1.
"""

from __future__ import annotations

import math
from fractions import Fraction

from flint import arb

from ergmlab._numerics.balls import to_ball


def arc_of(edge: Fraction) -> int:
    """Return the k for which 1 - 1/k <= edge < 1 - 1/(k + 1). The edge density is below 1."""
    return math.floor(1 / (1 - edge))


def turan_point(n_classes: int) -> tuple[Fraction, Fraction]:
    """Return the edge and triangle densities of the complete kernel of equal classes."""
    edge = 1 - Fraction(1, n_classes)
    return edge, edge * (2 * edge - 1)


def squared_imbalance(edge: Fraction) -> Fraction:
    """Return r^2, where the kernel of fewest triangles has k classes of size (k + r) / (k (k + 1)), and a rest."""
    k = arc_of(edge)
    return k * (k - edge * (k + 1))


def least_triangle_density(edge: Fraction) -> arb:
    """Enclose Razborov's curve."""
    if edge == 1:
        return arb(1)
    k = arc_of(edge)
    r = to_ball(squared_imbalance(edge)).sqrt()
    return (k - 1) * (k - 2 * r) * (k + r) ** 2 / (k * (k + 1)) ** 2


def has_kernel(edge: Fraction, triangle: Fraction) -> bool:
    """Decide exactly whether some kernel has both densities."""
    if not (0 <= edge <= 1 and triangle >= 0 and triangle**2 <= edge**3):
        return False
    return triangle == 1 if edge == 1 else side_of_curve(edge, triangle) >= 0


def side_of_curve(edge: Fraction, triangle: Fraction) -> int:
    """Return, exactly, the sign of a triangle density less Razborov's curve. The edge density is below 1."""
    k = arc_of(edge)
    r_squared = squared_imbalance(edge)
    # Multiplied out, the curve is (k - 1) (k^3 - 3 k r^2 - 2 r^3) / (k (k + 1))^2. Only r^3 can be irrational.
    shortfall = (k - 1) * (k**3 - 3 * k * r_squared) - triangle * (k * (k + 1)) ** 2
    excess = 4 * (k - 1) ** 2 * r_squared**3 - shortfall * abs(shortfall)
    return (excess > 0) - (excess < 0)
