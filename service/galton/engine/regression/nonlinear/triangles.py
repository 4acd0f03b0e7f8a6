"""Many small least-squares problems at once. LAPACK's overhead for each would be most of the work."""

import math

import numpy as np

from galton.engine.kernels import In, In2, In3, Out2, Out3, vector_kernel

_DEPENDENT = 2e-15
_NEGLIGIBLE = 1e-307


@vector_kernel
def _triangulate(columns: Out2[np.float64], triangle: Out2[np.float64]) -> None:
    """R of the QR factorisation by modified Gram-Schmidt, into zeros. Its corner is infinite if any input is."""
    count, n = columns.shape
    for index in range(count):
        column, size, before, after = columns[index], 0.0, 0.0, 0.0
        for row in range(n):
            size += abs(column[row])
        if not math.isfinite(size):
            triangle[count - 1, count - 1] = math.inf
            return
        shrink = 1 / size if size > _NEGLIGIBLE else 0.0
        for row in range(n):
            column[row] *= shrink
            before += column[row] ** 2
        for earlier in range(index):
            unit, overlap = columns[earlier], 0.0
            for row in range(n):
                overlap += unit[row] * column[row]
            for row in range(n):
                column[row] -= overlap * unit[row]
            triangle[earlier, index] = overlap * size
        for row in range(n):
            after += column[row] ** 2
        is_new = index == count - 1 or after > _DEPENDENT**2 * before
        triangle[index, index] = math.sqrt(after) * size if is_new else 0.0
        stretch = 1 / math.sqrt(after) if is_new else 0.0
        for row in range(n):
            column[row] *= stretch


@vector_kernel
def triangulate(stacks: Out3[np.float64], weights: In[np.float64], triangles: Out3[np.float64]) -> None:
    """Fill the zeros of `triangles` with R of each stack of columns, whose rows are multiplied by `weights`."""
    for index in range(stacks.shape[0]):
        for column in range(stacks.shape[1]):
            for row in range(weights.size):
                stacks[index, column, row] *= weights[row]
        _triangulate(stacks[index], triangles[index])


@vector_kernel
def _solve_free(
    triangle: In2[np.float64], damping: In[np.float64], sides: In[np.float64], step: Out2[np.float64]
) -> None:
    """Solve for the entries of `step[0]` whose side is 0. `step[1]` is then the damped problem's residual."""
    p = damping.size
    columns, small = np.zeros((p + 1, 2 * p)), np.zeros((p + 1, p + 1))
    for row in range(p):
        columns[p, row] = triangle[row, p]
    for index in range(p):
        into, factor = (index, 1.0) if sides[index] == 0 else (p, -step[0, index])
        for row in range(index + 1):
            columns[into, row] += factor * triangle[row, index]
        columns[into, p + index] += factor * damping[index]
    _triangulate(columns, small)
    for index in range(p - 1, -1, -1):
        if sides[index] == 0:
            left = small[index, p]
            for later in range(index + 1, p):
                left -= small[index, later] * step[0, later]
            step[0, index] = left / small[index, index] if small[index, index] > 0 else 0.0
    for row in range(p):
        step[1, row] = triangle[row, p]
        for index in range(row, p):
            step[1, row] -= triangle[row, index] * step[0, index]


@vector_kernel
def solve(
    triangles: In3[np.float64],
    damping: In2[np.float64],
    low: In2[np.float64],
    high: In2[np.float64],
    steps: Out2[np.float64],
    sums: Out2[np.float64],
) -> None:
    """The damped least-squares step within bounds for each triangle, whose last column is the target.

    The three `sums` of squares are of the target, of what the step leaves of it, and of the change it makes.
    """
    p = steps.shape[1]
    step, sides = np.zeros((2, p)), np.zeros(p)
    for problem in range(triangles.shape[0]):
        triangle = triangles[problem]
        least, most, feasible = low[problem], high[problem], steps[problem]
        for index in range(p):
            sides[index], feasible[index] = 0, min(max(0.0, least[index]), most[index])
        for _ in range(6 * p + 1):  # an active set: hold one entry at its bound, or let one go (Stark and Parker 1995)
            _solve_free(triangle, damping[problem], sides, step)
            changed, share = -1, 1.0
            for index in range(p):
                wanted = step[0, index]
                allowed = min(max(wanted, least[index]), most[index])
                reached = (allowed - feasible[index]) / (wanted - feasible[index])
                if allowed != wanted and reached <= share:
                    changed = index
                    share = reached
            for index in range(p):
                feasible[index] += share * (step[0, index] - feasible[index])
            if changed >= 0:
                sides[changed] = -1 if step[0, changed] < least[changed] else 1
                step[0, changed] = feasible[changed] = least[changed] if sides[changed] < 0 else most[changed]
                continue
            for index in range(p):
                pull = -(damping[problem, index] ** 2) * step[0, index]
                for row in range(index + 1):
                    pull += triangle[row, index] * step[1, row]
                if pull * sides[index] < 0 and least[index] < most[index]:
                    changed = index
            if changed < 0:
                break
            sides[changed] = 0
        sums[0, problem] = sums[1, problem] = triangle[p, p] ** 2
        sums[2, problem] = 0
        for index in range(p):
            steps[problem, index] = step[0, index]
            sums[0, problem] += triangle[index, p] ** 2
            sums[1, problem] += step[1, index] ** 2
            sums[2, problem] += (triangle[index, p] - step[1, index]) ** 2
