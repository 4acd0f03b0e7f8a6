"""Links between a linear predictor and a mean.

Likelihoods are written in `log(mean)` and `log(1 - mean)`, which keep their digits where the mean rounds to 0 or 1.
Both are NaN where the predictor gives no valid mean.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from galton.engine.shapes import Floats

LinkName = Literal["logit", "probit", "cloglog", "log", "identity", "inverse"]

_LARGEST_EXPONENT = 600.0
_ONE, _ZERO = np.ones(()), np.zeros(())


class Jet(NamedTuple):
    """A function of the linear predictor, with its first two derivatives."""

    value: Floats
    slope: Floats
    bend: Floats


Transform = Callable[[Floats], Floats]
Expansion = Callable[[Floats], Jet]


@dataclass(frozen=True)
class Link:
    predictor: Transform
    mean: Transform
    log_mean: Expansion
    log_complement: Expansion

    def span(self, largest_mean: float) -> Floats:
        """The least and the greatest predictor that give a mean from 0 to `largest_mean`."""
        return np.sort(self.predictor(np.array([0.0, largest_mean])))


def _log_logistic(predictor: Floats) -> Jet:
    odds = np.exp(-np.abs(predictor))
    value = np.minimum(predictor, 0) - np.log1p(odds)
    return Jet(value, np.exp(value - predictor), -odds / (1 + odds) ** 2)


def _log_normal_cdf(predictor: Floats) -> Jet:
    hazard = math.sqrt(2 / math.pi) / special.erfcx(-predictor / math.sqrt(2))
    return Jet(special.log_ndtr(predictor), hazard, -hazard * (predictor + hazard))


def _log_gompertz_cdf(predictor: Floats) -> Jet:
    hazard = np.exp(np.clip(predictor, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    slope = hazard / np.expm1(hazard)
    value = np.where(hazard < 1, predictor - hazard - np.log(slope), np.log1p(-np.exp(-hazard)))
    return Jet(value, slope, slope * (1 - hazard - slope))


def _log_gompertz_sf(predictor: Floats) -> Jet:
    value = -np.exp(np.minimum(predictor, _LARGEST_EXPONENT))
    return Jet(value, value, value)


def _log_of_one_less_exp(predictor: Floats) -> Jet:
    odds = 1 / np.expm1(-predictor)
    return Jet(-np.log1p(np.where(predictor < 0, odds, np.nan)), -odds, -odds * (1 + odds))


def _log(predictor: Floats) -> Jet:
    return Jet(np.log(predictor), 1 / predictor, -1 / predictor**2)


def _log_reciprocal(predictor: Floats) -> Jet:
    return Jet(-np.log(predictor), -1 / predictor, 1 / predictor**2)


def _mirrored(expansion: Expansion, about: float = 0) -> Expansion:
    def mirror(predictor: Floats) -> Jet:
        value, slope, bend = expansion(2 * about - predictor)
        return Jet(value, -slope, bend)

    return mirror


LINKS: dict[LinkName, Link] = {
    "logit": Link(special.logit, special.expit, _log_logistic, _mirrored(_log_logistic)),
    "probit": Link(special.ndtri, special.ndtr, _log_normal_cdf, _mirrored(_log_normal_cdf)),
    "cloglog": Link(
        lambda mean: np.log(-np.log1p(-mean)),
        lambda predictor: -np.expm1(-np.exp(predictor)),
        _log_gompertz_cdf,
        _log_gompertz_sf,
    ),
    "log": Link(np.log, np.exp, lambda predictor: Jet(predictor, _ONE, _ZERO), _log_of_one_less_exp),
    "identity": Link(np.positive, np.positive, _log, _mirrored(_log, about=0.5)),
    "inverse": Link(np.reciprocal, np.reciprocal, _log_reciprocal, lambda predictor: _log(1 - 1 / predictor)),
}
