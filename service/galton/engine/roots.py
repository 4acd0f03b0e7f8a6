"""The bracketed root finder: one problem or an array of them, to full precision on any scale.

Steps are inverse quadratic where that is safe (Chandrupatla 1997). Otherwise they halve the bracket, or
its range of exponents when it spans many, so that a root at 1e-300 costs little more than one at 1.
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.kernels import In, Out, Out2, helper, kernel

_LARGEST = sys.float_info.max
_SMALLEST = math.ulp(0.0)
_EPSILON = sys.float_info.epsilon
_HALVINGS_ACROSS_ZERO = 4


def find_root(
    function: Callable[[Any], Any],
    low: Any,
    high: Any,
    *,
    at_low: Any = None,
    at_high: Any = None,
    tolerance: float = 0,
) -> Any:
    """Where `function` changes sign between `low` and `high`. NaN where it does not, or where it is NaN.

    `function` maps a float to a float, or an array to one of the same shape, each element a problem of its own.
    Ends and values may be infinite. `at_low` and `at_high` are its values at the ends, if already known.
    `tolerance` is an absolute error that is good enough.
    """
    low, high = np.maximum(low, -_LARGEST), np.minimum(high, _LARGEST)
    at_low = function(low) if at_low is None else at_low
    at_high = function(high) if at_high is None else at_high
    shape = np.broadcast(low, high, at_low, at_high).shape
    brackets = np.zeros((*shape, 4))
    brackets[..., 0], brackets[..., 1], brackets[..., 2] = low, at_low, math.nan
    points, values = np.full(shape, high, float), np.full(shape, at_high, float)
    zooms = np.where((low == -_LARGEST) | (points == _LARGEST), 0.0, 0.5**0.5**_HALVINGS_ACROSS_ZERO)
    flat = brackets.reshape(-1, 4), zooms.reshape(-1), points.reshape(-1), values.reshape(-1)
    while _advance(*flat, float(tolerance)):
        checkpoint()
        values[...] = function(points.copy()[()])
    return brackets[..., 0][()]


@helper
def _middle(a: float, b: float, zoom: float) -> float:
    """A point between `a` and `b`, which leans towards zero as `zoom` falls."""
    near, far = (a, b) if abs(a) < abs(b) else (b, a)
    if near != 0 and (a < 0) != (b < 0):
        return a / 2 + b / 2 if zoom > 0.5 else 0.0
    if abs(far) < 4 * abs(near):
        return a + (b - a) / 2
    geometric = math.sqrt(max(abs(near), _SMALLEST)) * math.sqrt(abs(far))
    return math.copysign(max(geometric, abs(far) * min(zoom, 0.5)), far)


@helper
def _interpolated(a: float, at_a: float, b: float, at_b: float, c: float, at_c: float) -> float:
    """The root of the inverse parabola through three points, or NaN if it is not monotone."""
    along, risen = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
    if not (risen**2 < along and (1 - risen) ** 2 < 1 - along):
        return math.nan
    if abs(at_b) < abs(at_a):
        a, at_a, b, at_b = b, at_b, a, at_a
    towards_b = at_a / (at_b - at_a) * (at_c / (at_b - at_c))
    towards_c = at_a / (at_c - at_a) * (at_b / (at_c - at_b))
    return a + (b - a) * towards_b + (c - a) * towards_c


@kernel
def _advance(
    brackets: Out2[np.float64],
    zooms: Out[np.float64],
    points: Out[np.float64],
    values: In[np.float64],
    tolerance: float,
) -> int:
    """Narrow each bracket with its new value, choose the next points, and count the problems left.

    A bracket is two ends, each followed by its value; at first it has only one. A solved problem has
    a zoom below 0, and its root in the first place.
    """
    left = 0
    for index in range(points.size):
        if zooms[index] < 0:
            continue
        row, a, at_a = brackets[index], points[index], values[index]
        b, at_b, c, at_c = row[0], row[1], row[2], row[3]
        if not math.isnan(c) and (at_a < 0) == (at_b < 0):
            b, at_b, c, at_c = c, at_c, b, at_b
        best = a if abs(at_a) < abs(at_b) else b
        margin = max(_EPSILON * abs(best), _SMALLEST) + tolerance / 2
        crosses = at_a < 0 < at_b or at_b < 0 < at_a
        if not crosses or abs(a - b) <= 2 * margin:
            row[0] = a if at_a == 0 else best if crosses or at_b == 0 else math.nan
            zooms[index] = -1
            continue
        following = _interpolated(a, at_a, b, at_b, c, at_c)
        if math.isnan(following):
            following = _middle(a, b, zooms[index])
            zooms[index] **= 2
        points[index] = min(max(following, min(a, b) + margin), max(a, b) - margin)
        row[0], row[1], row[2], row[3] = a, at_a, b, at_b
        left += 1
    return left
