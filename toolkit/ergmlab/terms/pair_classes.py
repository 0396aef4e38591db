"""The pairs of vertices in classes whose members have the same row in the terms' tables by pair.

With a few categorical attributes there are only a few classes, however many vertices there are. A sum over all pairs
is then a short sum over classes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import Indices, Integers, blocks, rows_of
from ergmlab.terms.term import Term
from ergmlab.terms.vertices import Vertices


class PairClasses(NamedTuple):
    """One pair low < high from each of some classes, and the number of pairs in its class."""

    low: Indices
    high: Indices
    sizes: Integers


def joint_kinds(terms: Sequence[Term], vertices: Vertices, *others: Indices) -> Indices:
    """Number the kinds of vertex, from 0, that the terms or any of the `others` labellings tell apart."""
    kinds = np.zeros(vertices.n, np.intp)
    for own in (*(term.vertex_kinds(vertices) for term in terms), *others):
        kinds = np.unique(kinds * (own.max() + 1) + own, return_inverse=True)[1]
    return kinds


def pair_classes(kinds: Indices, batch_size: int = 1 << 18) -> Iterator[PairClasses]:
    """Yield a class for every two kinds, or one kind twice, that has a pair. About `batch_size` come at a time."""
    members = np.bincount(kinds)
    in_order = np.argsort(kinds, kind="stable")
    last = in_order[np.cumsum(members) - 1]
    first = in_order[np.cumsum(members) - members]
    all_kinds = np.arange(len(members))
    n_partners = len(members) - all_kinds  # each kind is paired with itself and with the later ones
    for rows in blocks(n_partners, batch_size):
        one = np.repeat(all_kinds[rows], n_partners[rows])
        other = rows_of(all_kinds[rows], n_partners[rows])
        sizes = np.where(one == other, members[one] * (members[one] - 1) // 2, members[one] * members[other])
        ends = first[one[sizes > 0]], last[other[sizes > 0]]
        yield PairClasses(np.minimum(*ends), np.maximum(*ends), sizes[sizes > 0])
