"""Cheap proofs that an integrand has no pole or narrow peak to look for."""

import math

from galton.engine.montecarlo.enclosures import STEEP, Interval, image
from galton.engine.montecarlo.integration.integrand import Integrand

# An exponential or a step whose argument spans more, or a divisor that varies more, can hide a peak.
_WIDEST_ARGUMENT, _WIDEST_RATIO, _HIGHEST_POWER = 50, 1e4, 16


def surely_converges(integrand: Integrand) -> bool:
    return integrand.is_bounded and all(map(math.isfinite, integrand.enclosures[integrand.root]))


def may_be_steep(integrand: Integrand) -> bool:
    enclosures, steps = integrand.enclosures, [step for step in integrand.steps.values() if step.arguments]
    return any(_is_steep(step.operation, *(enclosures[one] for one in step.arguments)) for step in steps)


def has_high_power(integrand: Integrand) -> bool:
    """Whether a steep power may overflow or underflow in a place where the whole does not."""
    powers = [integrand.tape.constant(one.arguments[1]) for one in integrand.steps.values() if one.operation == "^"]
    return any(abs(power or 0) > _HIGHEST_POWER for power in powers) and may_be_steep(integrand)


def _is_steep(operation: str, first: Interval, second: Interval = (0, 0), *_: Interval) -> bool:
    if operation == "/" or (operation == "^" and not 0 <= second[0] <= second[1] <= _HIGHEST_POWER):
        least, most = image("abs", second if operation == "/" else first)
        power = 1 if operation == "/" else image("abs", second)[1]
        return not (least > 0 and power * math.log(most / least) <= math.log(_WIDEST_RATIO))
    return operation in STEEP and not first[1] - first[0] <= _WIDEST_ARGUMENT
