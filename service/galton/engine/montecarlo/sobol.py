"""Sobol points under nested scrambling, for several independent replicates at once.

Digits are held in reverse, the first in the lowest bit. Sums and products carry only upwards, so they
make each digit depend on those before it, as Owen's scramble does (Laine and Karras, 2011). Unlike a linear
scramble, that leaves errors close to normal, which intervals from replicates rely on.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from galton.engine.kernels import In, In2, Out, helper, kernel
from galton.engine.shapes import Floats, Ints
from galton.engine.streams import Stream

REPLICATES = 32
"""Draw `i` of a replicated design belongs to replicate `i % REPLICATES`."""
MOST_DIMENSIONS = 21_201

_INDEX_BITS = 40
_EXPONENT_OF_ONE = np.uint64(0x3FF << 52)
_ONE_LESS_HALF_A_STEP = 1 - 2.0**-53


class Sobol:
    """One coordinate of the points, from draw `start` on. Like a Stream's, its numbers are never 0 or 1."""

    def __init__(self, seed: int, dimension: int, start: int = 0) -> None:
        self._directions = directions(dimension)
        self._keys = Stream(seed, "sobol", dimension).bits(4 * REPLICATES).reshape(4, REPLICATES)
        self._start = start

    def uniforms(self, n: int) -> Floats:
        """The next `n`, which is a multiple of `REPLICATES` in all calls but the last."""
        out = np.empty(n)
        _fill(self._directions, self._keys, self._start // REPLICATES, out)
        self._start += n
        return out


def balanced_size(n: int) -> int:
    """The least number of draws, `n` or more, that gives every replicate a power of two."""
    return max(REPLICATES, 1 << (n - 1).bit_length())


@cache
def _joe_and_kuo() -> tuple[Ints, Ints]:
    """Their polynomials and first direction numbers, read from SciPy without the slow import of `scipy.stats`."""
    with (files("scipy") / "stats" / "_sobol_direction_numbers.npz").open("rb") as file, np.load(file) as stored:
        return stored["poly"].astype(np.int32), stored["vinit"].astype(np.int32)


@cache
def directions(dimension: int) -> NDArray[np.uint64]:
    """What each bit of a point's Gray code adds to its reversed digits (Bratley and Fox, 1988)."""
    polynomials, firsts = _joe_and_kuo()
    polynomial = int(polynomials[dimension])
    degree = polynomial.bit_length() - 1
    starts = firsts[dimension, :degree].tolist() if degree else [1] * _INDEX_BITS
    numbers = [int(f"{start:0{place + 1}b}"[::-1], 2) for place, start in enumerate(starts)]
    lags = [lag for lag in range(1, degree + 1) if polynomial >> (degree - lag) & 1]
    while len(numbers) < _INDEX_BITS:
        number = numbers[-degree] << degree
        for lag in lags:
            number ^= numbers[-lag]
        numbers.append(number)
    return np.array(numbers, np.uint64)


@helper
def _swapped(bits: np.uint64, width: int, mask: int) -> np.uint64:
    shift, kept = np.uint64(width), np.uint64(mask)
    return ((bits >> shift) & kept) | ((bits & kept) << shift)


@helper
def _as_uniform(digits: np.uint64) -> float:
    digits = _swapped(_swapped(digits, 1, 0x5555555555555555), 2, 0x3333333333333333)
    digits = _swapped(_swapped(digits, 4, 0x0F0F0F0F0F0F0F0F), 8, 0x00FF00FF00FF00FF)
    digits = _swapped(_swapped(digits, 16, 0x0000FFFF0000FFFF), 32, 0x00000000FFFFFFFF)
    return float(np.uint64((digits >> np.uint64(12)) | _EXPONENT_OF_ONE).view(np.float64) - _ONE_LESS_HALF_A_STEP)


@kernel
def _fill(directions: In[np.uint64], keys: In2[np.uint64], index: int, out: Out[np.float64]) -> None:
    point, one = np.uint64(0), np.uint64(1)
    for bit in range(directions.size):
        if (index ^ (index >> 1)) >> bit & 1:
            point ^= directions[bit]
    for start in range(0, out.size, REPLICATES):
        row = out[start : start + REPLICATES]
        for replicate in range(row.size):
            digits = (point + keys[0, replicate]) * (keys[1, replicate] | one)
            digits ^= digits * (keys[2, replicate] << one)
            digits ^= digits * (keys[3, replicate] << one)
            row[replicate] = _as_uniform(digits)
        index, bit = index + 1, 0
        while not index >> bit & 1:
            bit += 1
        point ^= directions[bit]
