"""A family between two points, however far out or close together. Every argument broadcasts.

A window is (low, high]: it holds its upper end and not its lower one.
"""

from functools import partial
from typing import Any

import numpy as np

from galton.engine.distributions.family import Family
from galton.engine.distributions.special.quadrature import weighted_nodes
from galton.engine.distributions.steps import first_whole, just_over, just_under
from galton.engine.distributions.tails import NEARLY_UNDERFLOWING, log_complement, patched
from galton.engine.roots import find_root

_CANCELLING = 1e-3
_FLAT = 0.5


def window_of(family: Family, low: Any, high: Any, *parameters: Any) -> tuple[Any, Any]:
    """The window that holds what the family has from `low` to `high`, both included."""
    least, most = family.support(*parameters)
    low, high = np.maximum(low, least), np.minimum(high, most)
    return (np.ceil(low) - 1, np.floor(high)) if family.kind == "discrete" else (low, high)


def log_between(family: Family, low: Any, high: Any, *parameters: Any) -> Any:
    """The log of a window's probability: a difference in the smaller tail, or an integral where that cancels."""
    up_to_high, beyond_low = family.logcdf(high, *parameters), family.logsf(low, *parameters)
    rest = np.where(up_to_high < beyond_low, family.logcdf(low, *parameters), family.logsf(high, *parameters))
    whole = np.minimum(up_to_high, beyond_low)
    holds_some = (low < high) & (whole > -np.inf)
    logs = np.where(holds_some, whole + log_complement(np.minimum(rest - whole, 0)), -np.inf)
    narrow = holds_some & (whole - rest < _CANCELLING)
    return patched(logs, narrow, partial(_log_integral, family), logs, low, high, *parameters)


def _log_integral(family: Family, difference: Any, low: Any, high: Any, *parameters: Any) -> Any:
    """Keeps the `difference` where the density is too uneven for one Gauss rule."""
    corner = np.clip(family.corner(*parameters), low, high) if family.corner else low
    parts = [(low, corner), (corner, high)] if family.corner else [(low, high)]
    discrete = family.kind == "discrete"
    logs = [weighted_nodes(family.log_density, *part, *parameters, discrete=discrete)[1] for part in parts]
    rise = family.log_density(high, *parameters) - family.log_density(low + discrete, *parameters)
    integral = np.logaddexp.reduce(np.concatenate(logs))
    at_middle = family.log_density(low / 2 + high / 2 + discrete / 2, *parameters) + np.log(high - low)
    return np.where((np.abs(rise) < _FLAT) & (np.abs(integral - at_middle) < _FLAT), integral, difference)


def quantile_between(family: Family, p: Any, q: Any, low: Any, high: Any, log_mass: Any, *parameters: Any) -> Any:
    """The point that has the share `p` of a window below it, and `q` above. `log_mass` is `log_between` its ends."""
    mass = np.exp(log_mass)
    below, above = family.cdf(low, *parameters) + p * mass, family.sf(high, *parameters) + q * mass
    tail = np.minimum(below, above)
    trusted = tail > NEARLY_UNDERFLOWING
    x = np.where(below < above, high, low)
    x = patched(x, trusted & (below < above), family.quantile, below, *parameters)
    x = patched(x, trusted & (below >= above), family.upper_quantile, above, *parameters)
    window = p, q, low, high, log_mass, *parameters
    if family.kind == "discrete":
        guess = np.clip(np.nan_to_num(x, posinf=0, neginf=0), low + 1, high)
        return first_whole(partial(_reached, family), guess, *window)
    x = patched(np.clip(x, low, high), ~trusted, partial(_solved, family), *window)
    near_an_end = trusted & (np.minimum(p, q) * mass < _CANCELLING * tail)
    return patched(x, near_an_end, partial(_polished, family), x, *window)


def _log_share(family: Family, x: Any, p: Any, q: Any, low: Any, high: Any, log_mass: Any, *parameters: Any) -> Any:
    """The log of the window's share on the side of `x` that should be the smaller."""
    x = np.clip(x, low, high)
    return log_between(family, np.where(p <= q, low, x), np.where(p <= q, x, high), *parameters) - log_mass


def _reached(family: Family, x: Any, p: Any, q: Any, *window: Any) -> Any:
    share = _log_share(family, x, p, q, *window)
    return np.where(p <= q, share >= np.log(just_under(p)), share <= np.log(just_over(q)))


def _solved(family: Family, p: Any, q: Any, low: Any, high: Any, *rest: Any) -> Any:
    wanted = np.log(np.minimum(p, q))
    root = find_root(lambda x: _log_share(family, x, p, q, low, high, *rest) - wanted, low, high)
    return np.where(np.isnan(root), np.where(p <= q, low, high), root)


def _polished(family: Family, x: Any, p: Any, q: Any, low: Any, high: Any, log_mass: Any, *parameters: Any) -> Any:
    """Newton's steps, for a point so near an end of the window that the family's tails barely tell them apart."""
    for _ in range(2):
        excess = np.exp(_log_share(family, x, p, q, low, high, log_mass, *parameters)) - np.minimum(p, q)
        step = np.where(p <= q, excess, -excess) * np.exp(log_mass - family.logpdf(x, *parameters))
        x = np.clip(np.where(np.isfinite(step), x - step, x), low, high)
    return x
