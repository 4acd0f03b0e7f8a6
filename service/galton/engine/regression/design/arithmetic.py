"""A design's columns, and its residuals, in double-double: each number is the sum of a high and a low part.

The error-free sums and products are those of Ogita, Rump and Oishi (2005).
"""

import math
from typing import Any

import numpy as np
from numba.extending import intrinsic

from galton.engine.kernels import In, In2, Out, Out2, helper, kernel, vector_kernel

_LANES = 64  # sums are kept apart in this many lanes, so that their loop vectorizes


@intrinsic  # type: ignore[untyped-decorator]
def _fused_multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), lambda context, builder, signature, arguments: builder.fma(*arguments)


@helper
def _two_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@helper
def _times(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    product = a * b
    return product, _fused_multiply_add(a, b, -product) + (a * b_low + a_low * b)


@helper
def _plus_product(
    total: float, total_low: float, a: float, a_low: float, b: float, b_low: float
) -> tuple[float, float]:
    product, product_low = _times(a, a_low, b, b_low)
    total, error = _two_sum(total, product)
    return total, total_low + (error + product_low)


@vector_kernel
def survey(values: In[np.float64]) -> tuple[float, float, float, bool]:
    """The least and greatest of finite values, their mean, and whether all are whole numbers."""
    mean, fractions, share = 0.0, 0.0, 1 / values.size
    for row in range(values.size):
        mean += values[row] * share
        fractions += abs(values[row] - np.rint(values[row]))
    low = high = values[0]
    for row in range(values.size):
        low, high = min(low, values[row]), max(high, values[row])
    return low, high, min(max(mean, low), high), fractions == 0


@kernel
def expand(
    values: In2[np.float64],
    parts: In2[np.int64],
    starts: In[np.int64],
    scalings: In2[np.float64],
    high: Out2[np.float64],
    low: Out2[np.float64],
) -> None:
    """Write each column as the product of its parts, as a Layout lists them. If `low` has no rows, doubles will do."""
    for column in range(starts.size - 1):
        out = high[column]
        for row in range(out.size):
            out[row] = 1.0
        out_low = low[column] if len(low) else out[:0]
        for row in range(out_low.size):
            out_low[row] = 0.0
        for part in range(starts[column], starts[column + 1]):
            factor, level = parts[part, 0], parts[part, 1]
            x, multiplier, offset = values[factor], scalings[factor, 0], scalings[factor, 1]
            if level >= 0:
                for row in range(out.size):
                    out[row] *= (x[row] == level) + 0 * x[row]  # a missing level stays NaN
                for row in range(out_low.size):
                    out_low[row] *= x[row] == level
            elif len(low):
                for row in range(out.size):
                    moved, moved_low = _two_sum(x[row] * multiplier, offset)
                    out[row], out_low[row] = _times(out[row], out_low[row], moved, moved_low)
            else:
                for row in range(out.size):
                    out[row] *= x[row] * multiplier + offset


@kernel
def residual_products(
    high: In2[np.float64],
    low: In2[np.float64],
    estimates: In2[np.float64],
    weights: In[np.float64],
    residuals: Out[np.float64],
    products: Out2[np.float64],
) -> float:
    """Turn `residuals` from y into r = y - Xb, write X'Wr to `products`, and return r'Wr.

    `estimates` and `products` have a row of high parts and a row of low ones. No `weights` are weights of 1.
    """
    n = residuals.size
    pull, pull_low = np.empty(n), np.zeros(n)
    for column in range(len(high)):
        x, x_low, b, b_low = high[column], low[column], -estimates[0, column], -estimates[1, column]
        for row in range(n):
            residuals[row], pull_low[row] = _plus_product(residuals[row], pull_low[row], x[row], x_low[row], b, b_low)
    squares = 0.0
    for row in range(n):
        residuals[row], rest = _two_sum(residuals[row], pull_low[row])
        pull[row], pull_low[row] = _times(residuals[row], rest, weights[row] if weights.size else 1.0, 0.0)
        squares += pull[row] * residuals[row]
    sums, sums_low = np.empty(_LANES), np.empty(_LANES)
    for column in range(len(high)):
        for lane in range(_LANES):
            sums[lane] = sums_low[lane] = 0.0
        for start in range(0, n, _LANES):
            x, x_low, r, r_low = high[column, start:], low[column, start:], pull[start:], pull_low[start:]
            for lane in range(min(_LANES, n - start)):
                sums[lane], sums_low[lane] = _plus_product(
                    sums[lane], sums_low[lane], x[lane], x_low[lane], r[lane], r_low[lane]
                )
        total = total_low = 0.0
        for lane in range(_LANES):
            total, total_low = _plus_product(total, total_low, sums[lane], sums_low[lane], 1.0, 0.0)
        products[0, column], products[1, column] = _two_sum(total, total_low)
    return squares


@kernel
def add_to(total: Out2[np.float64], more: In[np.float64]) -> None:
    """`total` has a row of high parts and a row of low ones."""
    for place in range(more.size):
        high, error = _two_sum(total[0, place], more[place])
        total[0, place], total[1, place] = _two_sum(high, total[1, place] + error)


@kernel
def to_data_units(
    shears: In2[np.int64],
    powers: In2[np.int8],
    scalings: In2[np.float64],
    high: Out2[np.float64],
    low: Out2[np.float64],
) -> None:
    """Undo the centring, by adding multiple * offset^power of each shear's source to its target, then the scaling."""
    for one in range(len(shears)):
        target, source = shears[one, 0], shears[one, 1]
        b, b_low = float(shears[one, 4]), 0.0
        for _ in range(shears[one, 3]):
            b, b_low = _times(b, b_low, scalings[shears[one, 2], 1], 0.0)
        for place in range(high.shape[1]):
            total, total_low = _plus_product(
                high[target, place], low[target, place], high[source, place], low[source, place], b, b_low
            )
            high[target, place], low[target, place] = _two_sum(total, total_low)
    for column in range(len(powers)):
        exponent = 0
        for factor in range(len(scalings)):
            if powers[column, factor]:
                exponent += powers[column, factor] * (math.frexp(scalings[factor, 0])[1] - 1)
        for place in range(high.shape[1] if exponent else 0):
            high[column, place] = math.ldexp(high[column, place], exponent)
