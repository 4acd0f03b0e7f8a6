"""Draws from a distribution whose parameters differ from draw to draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from galton.engine.distributions.distribution import LEAST_UNIFORM
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.lookup import through_recurrence
from galton.engine.distributions.mixture import shared_out
from galton.engine.distributions.resolve import check_form, require_mass, resolve, weights_of
from galton.engine.distributions.sampling import standard_table
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.special.terms import elementwise
from galton.engine.distributions.stating import checked
from galton.engine.distributions.tails import patched
from galton.engine.distributions.windows import log_between, quantile_between, window_of
from galton.engine.errors import Refusal, within
from galton.engine.shapes import Floats

Path = tuple[str | int, ...]

# Steps of a search from 0.
_QUICKER_THAN_NUMPY = 50
_QUICKER_THAN_QUANTILES = 300


def expressions_in(spec: DistributionSpec) -> list[tuple[Path, str]]:
    """Each parameter that is an expression, after its place in the spec."""
    given = sorted((spec.parameters or {}).items())
    found: list[tuple[Path, str]] = [(("parameters", name), text) for name, text in given if isinstance(text, str)]
    for index, component in enumerate(spec.components or ()):
        found += [(("components", index, *path), text) for path, text in expressions_in(component)]
    return found


def draw_varying(
    spec: DistributionSpec, values: Mapping[str, Any], uniforms: Floats, generator: np.random.Generator | None = None
) -> Floats:
    """One draw for each uniform number, which it may overwrite. `values` has each expression's value, by its text.

    Given a `generator`, families with a slow quantile function draw from that instead of from `uniforms`.
    """
    check_form(spec)
    if not expressions_in(spec):
        return resolve(spec).quantile(uniforms)
    if spec.components:
        return _from_components(spec, values, uniforms, generator)
    if spec.moments or spec.quantiles:
        raise Refusal("With `moments` or `quantiles`, parameters must be numbers.", pointer="#/parameters")
    family, given = FAMILIES[spec.family], spec.parameters or {}
    parameters = checked(family, {name: values[one] if isinstance(one, str) else one for name, one in given.items()})
    if spec.truncate is None:
        return _from_family(family, parameters, uniforms, generator)
    return _from_range(family, parameters, *spec.truncate.ends, uniforms, generator)


def _from_components(
    spec: DistributionSpec, values: Mapping[str, Any], uniforms: Floats, generator: np.random.Generator | None
) -> Floats:
    """A uniform number picks a component, and where it lies in that component's share picks the draw."""
    if spec.truncate is not None:
        detail = "A mixture with expressions cannot be truncated as a whole. Truncate its components."
        raise Refusal(detail, pointer="#/truncate")
    components, draws = spec.components or [], np.empty(uniforms.size)
    for index, rows, inner in shared_out(weights_of(spec, len(components)), uniforms):
        own = {text: _at(rows, values[text]) for _, text in expressions_in(components[index])}
        with within("components", index):
            draws[rows] = draw_varying(components[index], own, inner, generator)
    return draws


def _from_range(
    family: Family,
    parameters: tuple[Any, ...],
    low: float,
    high: float,
    uniforms: Floats,
    generator: np.random.Generator | None,
) -> Floats:
    def by_inversion(uniforms: Floats, *parameters: Any) -> Floats:
        window = window_of(family, low, high, *parameters)
        require_mass(log_mass := log_between(family, *window, *parameters))
        return quantile_between(family, uniforms, 1 - uniforms, *window, log_mass, *parameters)

    if generator is None:
        return by_inversion(uniforms, *parameters)
    # A free draw that lands in the range is as good as any, and much quicker.
    free = _from_family(family, parameters, np.maximum(generator.random(uniforms.size), LEAST_UNIFORM), generator)
    return patched(free, (free < low) | (free > high), by_inversion, uniforms, *parameters)


def _from_family(
    family: Family, parameters: tuple[Any, ...], uniforms: Floats, generator: np.random.Generator | None
) -> Floats:
    if origin := family.tails.origin:
        shapes = origin.shapes(*parameters)
        if not any(map(np.ndim, shapes)):
            return origin.outward(standard_table(origin.tails, *map(float, shapes))(uniforms), *parameters)
    most_steps = _QUICKER_THAN_NUMPY if generator else _QUICKER_THAN_QUANTILES
    if family.recurrence and np.mean(family.mean(*parameters) + 3 * family.sd(*parameters)) < most_steps:
        first, a, b = family.recurrence(*parameters)
        draws = elementwise(through_recurrence, uniforms, np.where(first > 1e-300, first, np.nan), a, b)
    elif generator and family.draw:
        draws = np.asarray(family.draw(generator, *(np.broadcast_to(one, uniforms.shape) for one in parameters)), float)
    else:
        return family.quantile(uniforms, *parameters)
    return patched(draws, np.isnan(draws), family.quantile, uniforms, *parameters)


def _at(rows: Any, value: Any) -> Any:
    return value[rows] if np.ndim(value) else value
