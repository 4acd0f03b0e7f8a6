"""The elastic net, solved exactly along a path of penalties by an active-set method (Osborne, Presnell, Turlach 2000).

With the signs of the coefficients in use held fixed the objective is a quadratic, which one Newton step minimizes.
A coefficient that reaches zero on the way leaves the set, and a column whose gradient beats its penalty enters.
Unlike coordinate descent, this does not slow down when columns are nearly collinear.
"""

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint
from galton.engine.kernels import In, In2, Out, Out2, helper, vector_kernel
from galton.engine.shapes import Floats, Matrix

# Added to the factored diagonal, so that a column which depends on the others gives a long step, cut short by a zero.
_JITTER = 1e-13
_ROUNDING = 4e-15
_PRODUCTS_PER_CALL = 2e8
_MOST_ROUNDS = 20_000
# Where the counters that outlast a call are kept.
_DONE, _SIZE, _FACTORED, _STALE_ROUNDS, _ROUNDS = range(5)


@vector_kernel
def _dot(left: In[np.float64], right: In[np.float64], count: int) -> float:
    total = 0.0
    for index in range(count):
        total += left[index] * right[index]
    return total


@vector_kernel
def _subtract(target: Out[np.float64], multiple: float, source: In[np.float64], count: int) -> None:
    for index in range(count):
        target[index] -= multiple * source[index]


@helper
def _factor_row(
    columns: In2[np.float64], members: Out[np.int64], factor: Out2[np.float64], at: int, ridge: float
) -> bool:
    """Extend the Cholesky factor by the member `at`. False if that depends on the members before it."""
    column, row, length = columns[members[at]], factor[at], columns.shape[1]
    for other in range(at):
        product = _dot(column, columns[members[other]], length)
        row[other] = (product - _dot(row, factor[other], other)) / factor[other, other]
    pivot = _dot(column, column, length) + ridge - _dot(row, row, at)
    row[at] = np.sqrt(max(pivot, 0.0) + _JITTER)
    return pivot > 1e3 * _JITTER


@helper
def _drop(members: Out[np.int64], factor: Out2[np.float64], pull: Out[np.float64], at: int, size: int) -> None:
    """Take the member `at` out, and restore the factor's triangle by Givens rotations."""
    cosines, sines = np.empty(size), np.empty(size)
    for row in range(at, size - 1):
        members[row], pull[row] = members[row + 1], pull[row + 1]
        old, new = factor[row + 1], factor[row]
        for index in range(at):
            new[index] = old[index]
        carried = old[at]
        for index in range(at, row):
            new[index] = cosines[index] * carried + sines[index] * old[index + 1]
            carried = cosines[index] * old[index + 1] - sines[index] * carried
        new[row] = np.hypot(carried, old[row + 1])
        cosines[row], sines[row] = carried / new[row], old[row + 1] / new[row]


@helper
def _newton_step(factor: Out2[np.float64], pull: Out[np.float64], step: Out[np.float64], size: int) -> None:
    for at in range(size):
        step[at] = (pull[at] - _dot(factor[at], step, at)) / factor[at, at]
    for at in range(size - 1, -1, -1):
        step[at] /= factor[at, at]
        _subtract(step, step[at], factor[at], at)


@helper
def _descend(
    members: Out[np.int64],
    factor: Out2[np.float64],
    pull: Out[np.float64],
    signs: Out[np.float64],
    slopes: Out[np.float64],
    size: int,
) -> int:
    """Step to the minimum with these signs, dropping members that reach zero. Returns how many are left."""
    step = np.empty(size)
    while True:
        _newton_step(factor, pull, step, size)
        share, blocker = 1.0, -1
        for at in range(size):
            if signs[members[at]] * step[at] < 0 and abs(slopes[members[at]]) <= share * abs(step[at]):
                share, blocker = abs(slopes[members[at]] / step[at]), at
        for at in range(size):
            slopes[members[at]] += share * step[at]
            pull[at] *= 1 - share
        if blocker < 0:
            return size
        slopes[members[blocker]] = signs[members[blocker]] = 0.0
        _drop(members, factor, pull, blocker, size)
        size -= 1


@helper
def _gradient(columns: In2[np.float64], y: In[np.float64], slopes: Out[np.float64], out: Out[np.float64]) -> float:
    """Each column's product with the residuals. Returns how much rounding blurs them."""
    residuals, magnitude = y.copy(), 1.0
    for column in range(slopes.size):
        if slopes[column] != 0:
            _subtract(residuals, slopes[column], columns[column], y.size)
            magnitude += abs(slopes[column])
    for column in range(slopes.size):
        out[column] = _dot(columns[column], residuals, y.size)
    return _ROUNDING * magnitude


@helper
def _shortfalls(
    gradient: In[np.float64],
    slopes: In[np.float64],
    signs: In[np.float64],
    lasso: In[np.float64],
    ridge: In[np.float64],
    alpha: float,
    tolerance: float,
    excess: Out[np.float64],
) -> tuple[float, float]:
    """How far the members are from the conditions for a minimum, and how far the others. `excess` has theirs."""
    inside = outside = 0.0
    for column in range(signs.size):
        threshold, left = alpha * lasso[column], gradient[column]
        if signs[column] == 0:
            excess[column] = abs(left) - threshold * (1 + tolerance)
            outside = max(outside, excess[column])
        else:
            excess[column] = 0.0
            left -= alpha * ridge[column] * slopes[column] + threshold * signs[column]
            inside = max(inside, abs(left) - threshold * tolerance)
    return inside, outside


@vector_kernel
def _follow(
    columns: In2[np.float64],
    y: In[np.float64],
    lasso: In[np.float64],
    ridge: In[np.float64],
    alphas: In[np.float64],
    tolerance: float,
    counters: Out[np.int64],
    members: Out[np.int64],
    factor: Out2[np.float64],
    signs: Out[np.float64],
    path: Out2[np.float64],
) -> None:
    """Fill rows of `path` until it is complete or the work of one call is spent."""
    gradient, pull, excess = np.empty(signs.size), np.empty(signs.size), np.empty(signs.size)
    blur, spent = _gradient(columns, y, path[counters[_DONE]], gradient), 0.0
    while spent < _PRODUCTS_PER_CALL and counters[_DONE] < alphas.size:
        alpha, slopes, size = alphas[counters[_DONE]], path[counters[_DONE]], counters[_SIZE]
        inside, outside = _shortfalls(gradient, slopes, signs, lasso, ridge, alpha, tolerance, excess)
        if max(inside, outside) <= blur:
            counters[_DONE], counters[_ROUNDS] = counters[_DONE] + 1, 0
            if counters[_DONE] < alphas.size:
                _subtract(path[counters[_DONE]], -1.0, slopes, slopes.size)
            continue

        # A factor made for a larger ridge still leads downhill. It is renewed once its slowness has cost as much.
        if counters[_STALE_ROUNDS] > 2 + size // 4:
            counters[_FACTORED] = counters[_STALE_ROUNDS] = 0
        if counters[_FACTORED] < size:
            _factor_row(columns, members, factor, counters[_FACTORED], alpha * ridge[members[counters[_FACTORED]]])
            counters[_FACTORED] += 1
            spent += size * y.size
            continue

        # The worst outsiders enter together, but none that is no worse off than a member, as its duplicate would be.
        least = max(blur, outside / 8, 2 * inside)
        for column in range(signs.size):
            if excess[column] > least and size < members.size and spent < 2 * _PRODUCTS_PER_CALL:
                members[size], spent = column, spent + size * y.size
                if _factor_row(columns, members, factor, size, alpha * ridge[column]) or size == counters[_SIZE]:
                    signs[column], size = np.sign(gradient[column]), size + 1
        for at in range(size):
            column = members[at]
            pull[at] = gradient[column] - alpha * (lasso[column] * signs[column] + ridge[column] * slopes[column])
        counters[_SIZE] = counters[_FACTORED] = _descend(members, factor, pull, signs, slopes, size)
        blur = _gradient(columns, y, slopes, gradient)
        spent += columns.size + (1 + size - counters[_SIZE]) * size**2
        counters[_STALE_ROUNDS] += ridge[members[0]] > 0
        counters[_ROUNDS] += 1


def elastic_net_path(
    columns: Matrix, y: Floats, lasso: Floats, ridge: Floats, alphas: Floats, tolerance: float
) -> Matrix:
    """Minimize `|y - b @ columns|^2 / 2 + alpha * (lasso @ |b| + ridge @ b^2 / 2)` for each of the falling `alphas`.

    `y` and the columns have length at most 1. Gradients match their penalties to within the relative `tolerance`.
    """
    p = len(columns)
    most = p if ridge.any() else min(p, 2 * y.size + 2)
    counters, path = np.zeros(5, np.int64), np.zeros((alphas.size, p))
    members, factor, signs = np.zeros(most, np.int64), np.empty((most, most)), np.zeros(p)
    while counters[_DONE] < alphas.size:
        checkpoint()
        if counters[_ROUNDS] > _MOST_ROUNDS:
            raise Refusal("The penalized fit did not converge. Try a larger `alpha`.", "not_converged")
        _follow(columns, y, lasso, ridge, alphas, tolerance, counters, members, factor, signs, path)
    return path
