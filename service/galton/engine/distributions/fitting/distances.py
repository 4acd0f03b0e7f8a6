"""Goodness-of-fit statistics, for one sample or for a batch."""

import math
from functools import partial
from typing import Any

import numpy as np

from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import NEARLY_UNDERFLOWING, patched
from galton.engine.kernels import In, In2, Out2, vector_kernel
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Matrix

_VALUES_AT_ONCE = 2**16
_NEARLY_CERTAIN = 1 - 1e-6
_LEAST_EXPECTED = 5
_MOST_CELLS = 200


def distances(family: Family, x: Observed, parameters: Parameters) -> Matrix:
    """The ks, cvm and ad statistics: a row of three for each sample."""
    across = [value[..., None] for value in parameters]
    measure = partial(_part_of_distances, family, x, x.cumulative, across)
    first, *others = run(measure, slices(x.size, _VALUES_AT_ONCE))
    for other in others:
        first[:, 0], first[:, 1:] = np.maximum(first[:, 0], other[:, 0]), first[:, 1:] + other[:, 1:]
    return first


def cell_limits(family: Family, parameters: Parameters, n: float) -> Floats:
    """The highest value in each cell but the last. A sample too small for two cells makes do with smaller ones."""
    least = min(_LEAST_EXPECTED, n / 4) / n
    levels = np.linspace(least, 1 - least, min(math.ceil(1 / least), _MOST_CELLS))
    candidates = np.unique(family.quantile(levels, *parameters) - [[0], [1]])
    limits, covered = [], 0.0
    for candidate, share in zip(candidates.tolist(), family.cdf(candidates, *parameters).tolist(), strict=True):
        if covered + least <= share <= 1 - least:
            limits.append(candidate)
            covered = share
    return np.array(limits)


def chi_squared(family: Family, x: Observed, parameters: Parameters, limits: Floats) -> Matrix:
    """Pearson's statistic: a row of one for each sample. NaN if there is only one cell."""
    rows = x.values.reshape(-1, x.size)
    if not limits.size:
        return np.full((len(rows), 1), math.nan)
    seen = np.diff(x.cumulative[[row.searchsorted(limits, "right") for row in rows]], prepend=0, append=x.n)
    shares = family.cdf(limits, *(value[..., None] for value in parameters)).reshape(-1, limits.size)
    expected = x.n * np.diff(shares, prepend=0, append=1)
    return np.where(seen == expected, 0, np.square(seen - expected) / expected).sum(axis=1, keepdims=True)


def _part_of_distances(family: Family, x: Observed, cumulative: Floats, parameters: Parameters, part: slice) -> Any:
    values = x.values[..., part]
    cdf = family.cdf(values, *parameters)
    log_cdf = patched(np.log(cdf), cdf < NEARLY_UNDERFLOWING, family.logcdf, values, *parameters)
    log_sf = patched(np.log(1 - cdf), cdf > _NEARLY_CERTAIN, family.logsf, values, *parameters)
    rows = [np.ascontiguousarray(one.reshape(-1, values.shape[-1])) for one in (cdf, log_cdf, log_sf)]
    sums = np.empty((len(rows[0]), 3))
    _sum_distances(rows[0], rows[1], rows[2], cumulative[part.start : part.stop + 1], x.n, sums)
    return sums


@vector_kernel
def _sum_distances(
    cdf: In2[np.float64],
    log_cdf: In2[np.float64],
    log_sf: In2[np.float64],
    cumulative: In[np.float64],
    n: float,
    sums: Out2[np.float64],
) -> None:
    """The usual sums over ranks, with each run of ties summed in closed form."""
    each = 1 / n
    for row in range(len(cdf)):
        ks = cvm = ad = 0.0
        for index in range(cdf.shape[1]):
            weight = cumulative[index + 1] - cumulative[index]
            middle = (cumulative[index] + weight / 2) * each
            gap = cdf[row, index] - middle
            ks = max(ks, abs(gap) + weight * each / 2)
            cvm += weight * (gap * gap + (weight * each) ** 2 / 12)
            ad -= weight * (1 + 2 * (middle * log_cdf[row, index] + (1 - middle) * log_sf[row, index]))
        sums[row, 0], sums[row, 1], sums[row, 2] = ks, cvm, ad
