"""Loops for the operations that NumPy does one value at a time."""

import math
from typing import Any

import numpy as np

from galton.engine.kernels import In, Out, helper, kernel

_WORTH_A_KERNEL = 256
_LARGEST_ANGLE = 1e6
# Pi/2 in three parts. The first two are short, so their products with a number of quarter turns are exact.
_QUARTER_TURN = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
_SINE_SERIES = tuple((-1) ** (power // 2) / math.factorial(power) for power in range(17, 1, -2))
_COSINE_SERIES = tuple((-1) ** (power // 2) / math.factorial(power) for power in range(16, 0, -2))


def is_long(value: Any) -> bool:
    return type(value) is np.ndarray and value.size >= _WORTH_A_KERNEL and value.dtype == np.float64


def sin(angles: Any) -> Any:
    return _sine(angles, 0) if is_long(angles) else np.sin(angles)


def cos(angles: Any) -> Any:
    return _sine(angles, 1) if is_long(angles) else np.cos(angles)


def select(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition is true, `b` where it is 0, and NaN where it is NaN."""
    shape = np.broadcast_shapes(np.shape(condition), np.shape(a), np.shape(b))
    out = np.empty(shape)
    condition, a, b = (np.ascontiguousarray(np.broadcast_to(one, shape), float).ravel() for one in (condition, a, b))
    _select(condition, a, b, out.ravel())
    return out


def _sine(angles: Any, quarter_turns: int) -> Any:
    flat, out = angles.ravel(), np.empty(angles.shape)
    if _fill_sines(flat, quarter_turns, out.ravel()):
        large = np.abs(angles) >= _LARGEST_ANGLE
        out[large] = (np.cos if quarter_turns else np.sin)(angles[large])
    return out


@helper
def _polynomial(x: float, series: tuple[float, ...]) -> float:
    """Eight coefficients, the highest first, grouped so that the products do not wait for each other."""
    a, b, c, d, e, f, g, h = series
    square = x * x
    return ((a * x + b) * square + (c * x + d)) * (square * square) + ((e * x + f) * square + g * x) + h


@kernel
def _fill_sines(angles: In[np.float64], quarter_turns: int, out: Out[np.float64]) -> int:
    """Taylor series after Cody and Waite's reduction, good to two units in the last place. Counts angles too large."""
    large = 0
    for index in range(angles.size):
        angle = angles[index]
        turns = np.rint(angle * (2 / math.pi))
        x = angle - turns * _QUARTER_TURN[0] - turns * _QUARTER_TURN[1] - turns * _QUARTER_TURN[2]
        square, turns = x * x, turns + quarter_turns
        sine = x + x * square * _polynomial(square, _SINE_SERIES)
        cosine = 1 + square * _polynomial(square, _COSINE_SERIES)
        quadrant = turns - 4 * np.floor(turns / 4)
        value = cosine if (quadrant == 1) | (quadrant == 3) else sine
        out[index] = -value if quadrant >= 2 else value
        large += abs(angle) >= _LARGEST_ANGLE
    return large


@kernel
def _select(condition: In[np.float64], a: In[np.float64], b: In[np.float64], out: Out[np.float64]) -> None:
    for index in range(out.size):
        truth, first, second = condition[index], a[index], b[index]
        chosen = first if truth != 0 else second
        out[index] = truth if math.isnan(truth) else chosen
