"""The loops that turn uniform numbers into draws. Each overwrites them in place."""

import math

import numpy as np

from galton.engine.kernels import In, In2, Out, kernel, vector_kernel

OCTAVES = 24
"""A table covers this many halvings of each tail's probability, from 1/2 down."""
CELL_BITS = 7
CELLS = 2**CELL_BITS
"""The cubics in one octave."""
BRANCHES = 16
"""The cubics that replace one which is not accurate enough."""

_SHIFT = np.uint64(52 - CELL_BITS)
_FIRST_CELL = np.uint64((1022 - OCTAVES) * CELLS - 1)
_WITHIN_CELL = np.uint64(2 ** (52 - CELL_BITS) - 1)
_UNDER_A_HALF = math.nextafter(0.5, 0)
_BATCH = 256
_MOST_STEPS = 1000


@vector_kernel
def through_cubics(
    uniforms: Out[np.float64], rows: In2[np.float64], low: float, high: float, missed: Out[np.int64]
) -> int:
    """The bits of the smaller tail's probability are the number of its cell, and the position in it.

    Rows alternate between the lower and the upper tail, after one pair for all that lies beyond the table.
    A row that starts with NaN goes on with the first row of its branches, or with 0 if it has none.
    Those uniforms are left as they are, noted in `missed`, and counted.
    """
    count, cells, positions, flat = 0, np.empty(_BATCH, np.uint64), np.empty(_BATCH), rows.ravel()
    for start in range(0, uniforms.size, _BATCH):
        batch = uniforms[start : start + _BATCH]
        for index in range(batch.size):
            bits = np.float64(min(max(min(batch[index], 1 - batch[index]), 0.0), _UNDER_A_HALF)).view(np.uint64)
            cell = max(bits >> _SHIFT, _FIRST_CELL) - _FIRST_CELL
            cells[index] = np.uint64(8) * cell + np.uint64(4 * (batch[index] > 0.5))
            positions[index] = np.int64(bits & _WITHIN_CELL) * 2.0 ** (CELL_BITS - 52)
        for index in range(batch.size):
            at, t = cells[index], positions[index]
            while math.isnan(flat[at]) and flat[at + np.uint64(1)] > 0:
                branch = math.floor(t * BRANCHES)
                at, t = np.uint64(4 * (flat[at + np.uint64(1)] + branch)), t * BRANCHES - branch
            positions[index] = flat[at] + t * (
                flat[at + np.uint64(1)] + t * (flat[at + np.uint64(2)] + t * flat[at + np.uint64(3)])
            )
        unknown = 0
        for index in range(batch.size):
            x = positions[index]
            unknown += math.isnan(x)
            batch[index] = batch[index] if math.isnan(x) else min(max(x, low), high)
        for index in range(batch.size if unknown else 0):
            missed[count] = start + index
            count += math.isnan(positions[index])
    return count


@kernel
def through_triangle(uniforms: Out[np.float64], low: float, mode: float, high: float) -> None:
    """One square root is quicker than any table."""
    half_width = high / 2 - low / 2
    before, after = (mode / 2 - low / 2) / half_width, (high / 2 - mode / 2) / half_width
    for index in range(uniforms.size):
        u = uniforms[index]
        reach = half_width * math.sqrt(u * before if u < before else (1 - u) * after)
        uniforms[index] = min(low + reach + reach, mode) if u < before else max(high - reach - reach, mode)


@vector_kernel
def through_steps(uniforms: Out[np.float64], values: In[np.float64], cdf: In[np.float64], guide: In[np.uint32]) -> None:
    """`guide` holds the first step to try in each equal part of (0, 1) (Chen and Asau 1974). `cdf` ends above 1."""
    parts = guide.size - 1
    for index in range(uniforms.size):
        u = uniforms[index]
        step = np.uint64(guide[np.uint64(np.int64(u * parts))])
        while u > cdf[step]:
            step += np.uint64(1)
        uniforms[index] = values[step]


@vector_kernel
def through_recurrence(rows: In2[np.float64], counts: Out[np.float64]) -> None:
    """Counts whose masses follow mass(k) = mass(k - 1) * (a + b/k) (Panjer 1981), or NaN if the search is long.

    The rows are the uniforms, mass(0), a and b. A batch takes its steps together, so that they vectorize.
    """
    masses, left, passed = np.empty(64), np.empty(64), np.empty(64)
    for start in range(0, counts.size, 64):
        size = min(64, counts.size - start)
        a, b = rows[2, start : start + size], rows[3, start : start + size]
        for index in range(size):
            masses[index], passed[index] = rows[1, start + index], 0.0
            left[index] = rows[0, start + index] - masses[index]
        for step in range(1, _MOST_STEPS):
            searching, inverse = 0, 1 / step
            for index in range(size):
                searching += left[index] > 0
                passed[index] += left[index] > 0
                masses[index] *= max(a[index] + b[index] * inverse, 0.0)
                left[index] -= masses[index]
            if not searching:
                break
        for index in range(size):
            counts[start + index] = passed[index] if left[index] <= 0 else math.nan
