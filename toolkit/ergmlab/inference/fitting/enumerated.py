"""The exact law of a fit's statistics on small graphs, from the table of the densities that they are written in."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab.exact.enumeration.census import MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import over_common_denominator, statistic_table, table_seconds
from ergmlab.graphs.motifs import Motif
from ergmlab.inference.fitting.data import Data, MotifTerm
from ergmlab.inference.fitting.newton import FiniteFamily
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import is_simple
from ergmlab.sampling.phases.expectations import in_densities


class ExactTable(NamedTuple):
    """Each possible row of statistics, as whole multiples of a unit for each column, and the base's log mass on it."""

    multiples: ExactValues
    units: ExactValues
    log_weights: Floats


def is_enumerable(data: Data) -> bool:
    seconds = (table_seconds(_motifs(data.terms, n, data.measure), [], n, data.measure) for n in data.sizes)
    return sum(seconds) <= MAX_SECONDS


def enumerated_family(data: Data, n: int) -> FiniteFamily:
    return _family(data.terms, n, data.measure)


@lru_cache(maxsize=32)
def exact_table(terms: tuple[MotifTerm, ...], n: int, measure: Measure) -> ExactTable:
    motifs = _motifs(terms, n, measure)
    table = statistic_table(motifs, n, measure)
    columns, units = [], []
    for shares in in_densities(terms, n, is_simple(measure)) or ():
        factors = [shares.get(motif, 0) * unit * n**2 for motif, unit in zip(motifs, table.units, strict=True)]
        whole, denominator = over_common_denominator(factors)
        common = math.gcd(*whole) or 1
        columns.append(table.totals @ np.array([factor // common for factor in whole], table.totals.dtype))
        units.append(Fraction(common, denominator))
    return ExactTable(np.column_stack(columns), np.array(units), table.log_weights)


@lru_cache(maxsize=32)
def _family(terms: tuple[MotifTerm, ...], n: int, measure: Measure) -> FiniteFamily:
    table = exact_table(terms, n, measure)
    return FiniteFamily(table.multiples.astype(float) * table.units.astype(float), table.log_weights)


def _motifs(terms: tuple[MotifTerm, ...], n: int, measure: Measure) -> tuple[Motif, ...]:
    written = in_densities(terms, n, is_simple(measure)) or ()
    return tuple(dict.fromkeys(motif for shares in written for motif in shares))
