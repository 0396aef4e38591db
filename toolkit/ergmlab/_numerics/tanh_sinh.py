"""The one quadrature rule in floats: fixed nodes and weights, for callers that integrate many functions at once.

The tanh-sinh rule crowds its nodes towards the ends of a panel, so it bears a pole or a corner there.
"""

from __future__ import annotations

import numpy as np

from ergmlab._base.arrays import Floats


def tanh_sinh_rule(low: float, corner: float, high: float, n_nodes: int, *, reach: float = 3) -> tuple[Floats, Floats]:
    """Return nodes and the logs of their weights, with `n_nodes` on each of two panels that meet at `corner`.

    `reach` bounds the rule's variable. At 3 the last nodes are 2e-14 of a panel from its ends, and at 3.2, 2e-17.

    Examples
    --------
    >>> nodes, log_weights = tanh_sinh_rule(-1, 0, 2, 61)
    >>> round(float(np.exp(log_weights) @ abs(nodes)), 10)
    2.5
    """
    steps, spacing = np.linspace(-reach, reach, n_nodes, retstep=True)
    shares = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
    weights = spacing * np.pi * np.cosh(steps) * shares * shares[::-1]
    # Each panel is measured from its outer end, so that the nodes near a pole there keep their digits.
    nodes = np.concatenate([low + (corner - low) * shares, high - (high - corner) * shares])
    return nodes, np.log(np.concatenate([(corner - low) * weights, (high - corner) * weights]))
