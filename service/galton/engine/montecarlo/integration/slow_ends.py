"""The ends of a line at which the integrand is so nearly 1/x that much of its mass lies beyond what doubles reach."""

import math

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.montecarlo.integration.integrand import Integrand

_SLOWEST, _FASTEST = 1e-9, 0.25
"""How quickly the mass may fall, as a power of the distance. Sampling copes with a quicker fall."""
_MOST_DOUBT = 1e-3
_FROM_ZERO, _FROM_OTHERS = 2.0 ** np.array([-100, -500, -1010]), 2.0 ** np.array([-32, -38, -44])


def trim_slow_ends(integrand: Integrand) -> tuple[Integrand, Estimate]:
    """Cut off each end at which the integrand is a pure power, and give the integral over those."""
    ends, mass, error = [integrand.low[0], integrand.high[0]], 0.0, 0.0
    for side, (end, inward) in enumerate(zip(ends.copy(), (1, -1), strict=True)):
        if integrand.dimensions > 1 or (math.isfinite(end) and math.isfinite(integrand([end]))):
            continue
        if math.isinf(end):
            foot, places = 0, -inward / _FROM_ZERO
        else:
            foot, places = end, end + inward * (abs(end) * _FROM_OTHERS if end else _FROM_ZERO)
        distances = np.abs(places - foot)
        masses = integrand([places]) * distances
        early, late = np.log(masses[:-1] / masses[1:]) / np.abs(np.diff(np.log(distances)))
        doubt = abs(early / late - 1)
        if _SLOWEST < late < _FASTEST and doubt < _MOST_DOUBT and ends[0] < places[0] < ends[1]:
            beyond, ends[side] = masses[0] / late, places[0]
            integrand, mass, error = integrand.between(*ends), mass + beyond, error + abs(beyond) * doubt
    return integrand, Estimate(float(mass), float(error))
