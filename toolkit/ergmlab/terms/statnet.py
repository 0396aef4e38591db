"""statnet's names for counts, and the statistics that statnet means by them.

Several of these names are also read as motifs, but a motif in a model stands for its density. That differs from
statnet's statistic in scale, and for a star or a cycle it holds the counts of smaller motifs too. So wherever names
describe a model, they come here first.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import EDGE, TRIANGLE, TWO_STAR, Motif, MotifLike, as_motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.terms.count import CountSum
from ergmlab.terms.term import Term


@dataclass(frozen=True)
class StatnetCount(CountSum):
    """A sum of counts under the name that statnet prints for it."""

    name: str
    multiples: tuple[tuple[Motif, int], ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def counts(self) -> dict[Motif, int]:
        return dict(self.multiples)


def statnet_term(key: MotifLike) -> StatnetCount:
    """Return the statistic that statnet means by a name. Any other motif stands for its number of copies.

    Examples
    --------
    >>> from ergmlab.terms.statnet import statnet_term
    >>> statnet_term("kstar(1)").counts()  # each end of an edge is the centre of a star with one leaf
    {Motif('edge'): 2}
    """
    name = _spelling(key)
    if re.fullmatch(r"kstar0*1|kstar\(0*1\)", name):
        return StatnetCount("kstar1", ((EDGE, 2),))
    if name == "twopath":
        return StatnetCount(name, ((TWO_STAR, 1),))
    if name in ("threetrail", "threepath"):  # a trail of three edges may close, in three ways on each triangle
        return StatnetCount("threetrail", ((as_motif("P4"), 1), (TRIANGLE, 3)))
    motif = as_motif(key)
    return StatnetCount(statnet_name(motif), ((motif, 1),))


def statnet_terms(keys: Sequence[MotifLike]) -> tuple[StatnetCount, ...] | None:
    """Return statnet's terms if a list is written in statnet's names, and None if it is a list of motifs.

    One name that only statnet uses settles it. ``kstar3`` and ``cycle4`` are motifs' names too, and settle it only if
    every other name is statnet's as well.

    Examples
    --------
    >>> from ergmlab.terms.statnet import statnet_terms
    >>> [str(term) for term in statnet_terms(["edges", "kstar(3)", "K4"])]
    ['edges', 'kstar3', 'K4']
    >>> statnet_terms(["edge", "star3"]) is None
    True
    """
    others = [name for name in map(_spelling, keys) if name not in ("triangle", "triangles")]
    are_all_statnet = bool(others) and all(re.fullmatch(r"(kstar|cycle)\d+", name) for name in others)
    if are_all_statnet or any(map(is_statnet_only, keys)):
        return tuple(map(statnet_term, keys))
    return None


def is_formula(given: object) -> bool:
    """Tell a formula, or a list that holds terms, from motifs. A text that names a motif is not a formula."""
    if isinstance(given, list | tuple):
        return any(map(is_formula, given))
    if isinstance(given, str):
        try:
            as_motif(given)
        except LimitError:
            return False
        except InputError:
            return True
    return isinstance(given, Term) or hasattr(given, "offset_coef")  # importing Formula would load the readers


def is_statnet_only(key: MotifLike) -> bool:
    """Tell whether a name is spelled as in statnet, and as the manual spells no motif."""
    return bool(re.fullmatch(r"edges|kstar1|(kstar|cycle)\(\d+\)|twopath|threetrail|threepath", _spelling(key)))


def same_family_as_densities(terms: Iterable[CountSum]) -> bool:
    """Tell whether, on graphs of one size, these counts give the same models as the densities of their motifs."""
    sums = [term.counts() for term in terms]
    motifs = {motif for counts in sums for motif in counts}
    are_plain_counts = all(list(counts.values()) == [1] for counts in sums)
    return are_plain_counts and all(motifs.issuperset(homomorphism_expansion(motif)) for motif in motifs)


def statnet_name(motif: Motif) -> str:
    """Return statnet's name for the count of a motif, or the motif's own name where statnet has none."""
    if motif == EDGE:
        return "edges"
    return re.sub("^C", "cycle", re.sub("^star", "kstar", motif.name))


def _spelling(key: MotifLike) -> str:
    """Return a name in lower case with no spaces, or nothing for a motif that is not given by name."""
    return "".join(key.lower().split()) if isinstance(key, str) else ""
