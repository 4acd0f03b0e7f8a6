"""Making a method ready for an integrand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.job import reserve
from galton.engine.montecarlo.driver import Goal, Outcome
from galton.engine.montecarlo.integration.blind_spot import BlindSpot
from galton.engine.montecarlo.integration.channels import Mixture, Product
from galton.engine.montecarlo.integration.darts import Darts, no_box
from galton.engine.montecarlo.integration.gentleness import has_high_power, may_be_steep, surely_converges
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.integration.logarithms import MAY_OVERFLOW
from galton.engine.montecarlo.integration.riemann import Riemann
from galton.engine.montecarlo.integration.sampling import Sampling
from galton.engine.montecarlo.integration.slow_ends import trim_slow_ends
from galton.engine.montecarlo.integration.survey import MOST_DIMENSIONS_IN_DETAIL, survey
from galton.engine.streams import Stream

UsedMethod = Literal["sobol", "mean", "hit_or_miss", "adaptive", "riemann"]
Method = Literal["auto", UsedMethod]

_PILOT_DRAWS = 512
_MOST_PEAK_TO_MEAN = 128
_LEAST_VOLUME = 2.0**-1022
_BYTES_PER_VARIABLE, _MOST_BYTES = 2**23, 2**27


@dataclass(frozen=True)
class Plan:
    integrand: Integrand
    method: UsedMethod
    run: Callable[[Goal], Outcome[Estimate]]
    blind_spot: BlindSpot | None = None
    """What the method may miss, if it is not the one that suits the integrand."""


def make_plan(integrand: Integrand, method: Method, seed: int) -> Plan:
    """An integrand whose steps may leave the range of doubles is taken through logarithms."""
    if not has_high_power(integrand):
        try:
            return _plan(integrand, method, seed)
        except Refusal as refusal:
            if refusal.code not in ("divergent", "not_finite") or not integrand.operations & MAY_OVERFLOW:
                raise
    return _plan(integrand.in_logarithms(), method, seed)


def _plan(integrand: Integrand, method: Method, seed: int) -> Plan:
    if method in ("hit_or_miss", "riemann") and not integrand.is_bounded:
        raise Refusal(f'`{method}` needs finite bounds. Use `method: "auto"`.', pointer="#/method")
    used = "sobol" if method == "auto" else method
    reserve(min(_BYTES_PER_VARIABLE * (integrand.dimensions + 1), _MOST_BYTES), "the points of the integral")
    if integrand.is_empty:
        return Plan(integrand, used, _nothing)
    if min(integrand.volume, integrand.factor) < _LEAST_VOLUME:
        raise Refusal("The volume within the bounds is too small for a double. Rescale them.", "not_finite", "#/bounds")
    if method != "adaptive" and (plain := _even_if_gentle(integrand, seed)):
        return Plan(integrand, used, _runner(used, plain, plain, seed))
    if integrand.enclosures[integrand.root] == (0, 0):
        return Plan(integrand, used, _nothing)
    sampled, beyond = trim_slow_ends(integrand) if method in ("auto", "adaptive") else (integrand, None)
    found = survey(sampled, seed)
    best = Sampling(found.mixture, unseen=found.unseen, heaviest=found.heaviest, beyond=beyond)
    if method in ("auto", "adaptive"):
        return Plan(integrand, "adaptive", best)
    if method == "hit_or_miss" and found.has_pole:
        raise no_box()
    blind_spot = BlindSpot.of(found.plain, found.mixture, seed)
    mixture, in_doubt = Mixture(integrand, [found.plain]), not surely_converges(integrand)
    plain = Sampling(mixture, unseen=found.unseen, blind_spot=blind_spot, distrusts_tails=in_doubt)
    return Plan(integrand, used, _runner(used, plain, best, seed), blind_spot)


def _nothing(goal: Goal) -> Outcome[Estimate]:
    return Outcome(Estimate(0.0, 0.0, 0.0, 0.0), 0, "precision" if goal.precision else "n")


def _even_if_gentle(integrand: Integrand, seed: int) -> Sampling | None:
    """Evenly spread points, if they are sure to see all that there is of the integrand."""
    low, high = integrand.enclosures[integrand.root]
    if not (integrand.is_bounded and 0 < max(-low, high) < np.inf):
        return None
    if integrand.dimensions <= MOST_DIMENSIONS_IN_DETAIL and may_be_steep(integrand):
        return None
    uniform = Product(integrand, [None] * integrand.dimensions)
    values = integrand.finite(uniform.sample(Stream(seed, "pilot"), _PILOT_DRAWS))
    if max(-low, high) > _MOST_PEAK_TO_MEAN * np.abs(values).mean():
        return None
    return Sampling(Mixture(integrand, [uniform]), span=(high - low) * integrand.volume)


def _runner(method: UsedMethod, plain: Sampling, best: Sampling, seed: int) -> Callable[[Goal], Outcome[Estimate]]:
    random = replace(plain.mixture, method="random")
    match method:
        case "mean":
            return replace(plain, mixture=random)
        case "riemann":
            return Riemann(random.integrand, best)
        case "hit_or_miss":
            return Darts(random).around_points_of(best.mixture, seed)
    return plain
