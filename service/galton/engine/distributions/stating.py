"""The parameters of a family, from the parameters, moments or quantiles that users state."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from galton.engine.distributions.families.matching import line
from galton.engine.distributions.family import Family
from galton.engine.distributions.spec import DistributionSpec, KnownQuantile, Moments
from galton.engine.errors import Refusal, listed, pointer_to, quoted

_TOLERANCE = 1e-7
_PLACING = ("location", "scale")


def stated_parameters(family: Family, spec: DistributionSpec) -> tuple[float, ...]:
    given = spec.parameters or {}
    for name, value in given.items():
        if isinstance(value, str):
            detail = f"Parameter {quoted(name)} must be a number. Only an input of a simulation may have an expression."
            raise Refusal(detail, pointer=pointer_to("parameters", name))
    if spec.moments is None and spec.quantiles is None:
        return checked(family, given)
    if spec.moments is not None and spec.quantiles is not None:
        raise Refusal("Give `moments` or `quantiles`, not both.", pointer="#/quantiles")
    standard = _standard_member(family, given) if given else None
    if spec.moments is not None:
        return _meeting_moments(family, spec.moments, standard)
    return _meeting_quantiles(family, spec.quantiles or [], standard)


def checked(family: Family, given: Mapping[str, Any]) -> tuple[Any, ...]:
    """Named parameters in the family's order. Each may be an array, with one value for each draw."""
    named = {**family.defaults, **given}
    if named.keys() != family.parameters.keys():
        raise _wrong_names(family, named)
    for name, domain in family.parameters.items():
        _require(domain.holds(named[name]), name, domain.words, named[name])
    parameters = tuple(named[name] for name in family.parameters)
    for rule in family.constraints:
        _require(rule.holds(*parameters), rule.parameter, rule.words, named[rule.parameter])
    return parameters


def _wrong_names(family: Family, named: Mapping[str, Any]) -> Refusal:
    takes = f"The {family.name} family takes {listed(family.parameters)}"
    missing = [name for name in family.parameters if name not in named]
    if unknown := sorted(named.keys() - family.parameters.keys()):
        advice = f"Give {listed(missing)} instead." if missing else "Leave it out."
        if family.from_moments and unknown[0] in Moments.model_fields:
            advice = "A mean and sd go in `moments`."
        return Refusal(f"{takes}, not {quoted(unknown[0])}. {advice}", pointer=pointer_to("parameters", unknown[0]))
    return Refusal(f"{takes}. Give {listed(missing)} in `parameters`.", pointer="#/parameters")


def _require(holds: Any, name: str, words: str, value: Any) -> None:
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        failing = np.broadcast_to(value, np.shape(holds)).flat[np.argmin(holds)]
        where = " in one draw" if np.ndim(holds) else ""
        detail = f"`{name}` must be {words}, but it is {failing:.15g}{where}."
        raise Refusal(detail, pointer=pointer_to("parameters", name))


def _standard_member(family: Family, shapes: Mapping[str, Any]) -> tuple[float, ...]:
    """The member with the given shape, which moments or quantiles then shift and stretch."""
    if not family.parameters.keys() > set(_PLACING) or not shapes.keys().isdisjoint(_PLACING):
        detail = "State the distribution in one way: by `parameters`, by `moments` or by `quantiles`."
        raise Refusal(detail, pointer="#/parameters")
    return checked(family, {**shapes, "location": 0.0, "scale": 1.0})


def _placed(family: Family, standard: tuple[float, ...], location: float, scale: float) -> tuple[float, ...]:
    named = dict(zip(family.parameters, standard, strict=True)) | {"location": location, "scale": scale}
    return tuple(named.values())


def _or_give_the_shape(family: Family) -> str:
    shapes = [name for name in family.parameters if name not in _PLACING]
    placeable = family.parameters.keys() > set(_PLACING)
    return f" With {listed(shapes)} in `parameters`, the moments or two quantiles do." if placeable else ""


def _meeting_moments(family: Family, moments: Moments, standard: tuple[float, ...] | None) -> tuple[float, ...]:
    if not (standard or family.from_moments):
        advice = _or_give_the_shape(family) or " State it by its `parameters`."
        raise Refusal(f"A mean and sd do not fix a {family.name} distribution.{advice}", pointer="#/moments")
    if moments.sd is None and len(family.parameters) > 1:
        raise Refusal(f"A {family.name} distribution needs `sd` as well as `mean`.", pointer="#/moments/sd")
    mean, sd = np.float64(moments.mean), np.float64(moments.sd or np.nan)
    if standard:
        scale = sd / family.sd(*standard)
        found = _placed(family, standard, mean - scale * family.mean(*standard), scale)
    elif family.from_moments:
        found = family.from_moments(mean, sd)
    unmet = f"No {family.name} distribution has a mean of {mean:g}" + (f" and an sd of {sd:g}." if moments.sd else ".")
    if not family.admits(*found):
        raise Refusal(f"{unmet} Change them, or choose another family.", pointer="#/moments")
    own_mean, own_sd = family.mean(*found), family.sd(*found)
    if not _agree(own_mean, mean, own_sd, mean) or (moments.sd and not _agree(own_sd, sd, sd, mean)):
        raise Refusal(f"{unmet} One has {own_mean:.12g} and {own_sd:.12g}.", pointer="#/moments")
    return tuple(map(float, found))


def _meeting_quantiles(
    family: Family, quantiles: Sequence[KnownQuantile], standard: tuple[float, ...] | None
) -> tuple[float, ...]:
    if not family.from_quantiles:
        detail = f"Quantiles do not fix a {family.name} distribution. State it by its `parameters` or `moments`."
        raise Refusal(detail, pointer="#/quantiles")
    if len(quantiles) != (needed := 2 if standard else len(family.parameters)):
        detail = f"It takes exactly {needed} `quantiles` to fix this {family.name} distribution, not {len(quantiles)}."
        raise Refusal(detail + ("" if standard else _or_give_the_shape(family)), pointer="#/quantiles")
    p, x = np.array(sorted((one.p, one.x) for one in quantiles)).T
    if (np.diff(p) == 0).any() or (np.diff(x) <= 0).any():
        raise Refusal("Each quantile needs its own `p`, and a larger `p` a larger `x`.", pointer="#/quantiles")
    if standard:
        found = _placed(family, standard, *line(family.quantile(p, *standard), x))
    else:
        found = family.from_quantiles(p, x)
    gap = np.diff(x).min() if needed > 1 else abs(x[0])
    if not (family.admits(*found) and family.cdf(x[0], *found) > 0 and _agree(family.quantile(p, *found), x, gap, x)):
        detail = f"No {family.name} distribution has these quantiles. Change them, or choose another family."
        raise Refusal(detail, pointer="#/quantiles")
    return tuple(map(float, found))


def _agree(found: Any, wanted: Any, spread: Any, size: Any) -> bool:
    return bool(np.all(np.abs(found - wanted) <= _TOLERANCE * spread + 1e-12 * np.abs(size)))
