"""The characteristic function of a law with finitely many atoms, at whole frequencies, with its round-off."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.exact.tails.sums.iid_sum import ROUNDING

FFT_ERROR_PER_STAGE = 32 * ROUNDING
"""Each output of an FFT of length 2^s is taken to be within s times this of the truth, per unit of sum |input|."""
_MOST_ATOMS_FOR_PRODUCT = 600
"""With more atoms, the twenty or so FFTs of a Taylor series are quicker than one matrix product."""


def characteristic(turns: Floats, masses: Floats, count: int) -> tuple[NDArray[np.complex128], float]:
    """Return sum(masses * exp(2 pi i k turns)) for k below `count`, a power of 2, and a bound on its error.

    The bound is for masses that total 1 at most. It leaves out the rounding of the phases, which acts as a relative
    change in `turns` of ``4 * ROUNDING`` at most.
    """
    if len(turns) <= _MOST_ATOMS_FOR_PRODUCT:
        return _by_matrix_product(turns, masses, count)
    return _by_fft(turns, masses, count)


def _by_matrix_product(turns: Floats, masses: Floats, count: int) -> tuple[NDArray[np.complex128], float]:
    """Split k into a multiple of about sqrt(count) and a remainder, so that few exponentials are needed."""
    stride = 1 << (count.bit_length() // 2)
    coarse = np.exp(2j * np.pi * np.outer(np.arange(0, count, stride), turns)) * masses.astype(complex)
    fine = np.exp(2j * np.pi * np.outer(turns, np.arange(stride)))
    return (coarse @ fine).ravel(), (3 * len(turns) + 32) * ROUNDING


def _by_fft(turns: Floats, masses: Floats, count: int) -> tuple[NDArray[np.complex128], float]:
    """Move each atom to a grid, and restore what that changed by a Taylor series with one FFT to a term."""
    length = 2 * count
    nearest = np.rint(turns * length)
    residuals = turns * length - nearest
    cells = np.mod(-nearest, length).astype(np.intp)
    # Moving an atom to the grid turns its phase by at most this, which sets the length of the series.
    largest_phase = np.pi * float(np.abs(residuals).max())
    n_terms = next(m for m in range(1, 30) if largest_phase**m / math.factorial(m) <= ROUNDING)
    step = 2j * np.pi / length * np.arange(count)
    total = np.zeros(count, dtype=np.complex128)
    for m in reversed(range(n_terms)):  # Horner's rule
        total *= step
        total += np.fft.rfft(np.bincount(cells, masses * residuals**m / math.factorial(m), length))[:count]
    most_in_a_cell = int(np.bincount(cells).max())
    error = FFT_ERROR_PER_STAGE * math.log2(length) + (most_in_a_cell + 8 * n_terms) * ROUNDING
    return total, math.exp(largest_phase) * error
