"""A linear fit's coefficients for the terms as they were written."""

import math
from typing import NamedTuple

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.norms import row_norms
from galton.engine.shapes import Floats, Matrix

_SMALLEST_COEFFICIENT = 1e-305


class InDataUnits(NamedTuple):
    """A dropped column has NaN throughout."""

    estimates: Floats
    unit_root: Matrix
    """The root of their covariance at a residual variance of 1."""
    unit_errors: Floats
    """Their standard errors at that variance."""

    @property
    def directions(self) -> Matrix:
        """Each coefficient as a combination of the effects, of length 1."""
        return self.unit_root / self.unit_errors[:, None]


def in_data_units(model: DesignModel, projection: Projection) -> InDataUnits:
    solution, size = projection.solution, projection.size
    high, low = np.zeros((2, projection.matrix.p, 1 + projection.rank))
    high[:, 0], low[:, 0], high[:, 1:] = solution.estimates, solution.remainders, projection.root
    converted = model.coefficients_of(high, low)
    estimates, unit_root = converted[:, 0], converted[:, 1:]
    unit_errors = row_norms(unit_root)
    values, largest_possible = estimates.tolist(), (unit_errors * size).tolist()
    for place in solution.kept if size else ():
        if not (largest_possible[place] > _SMALLEST_COEFFICIENT and math.isfinite(values[place])):
            detail = f"The coefficient of {quoted(model.terms[place])} is beyond the range of doubles."
            raise Refusal(f"{detail} Change the units of the data, or their origin.", "not_finite", "#/data")
        if abs(values[place]) <= Projection.ARITHMETIC_NOISE * min(largest_possible[place], 1e308):
            estimates[place] = 0
    return InDataUnits(estimates, unit_root, unit_errors)
