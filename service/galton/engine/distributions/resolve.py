"""From a distribution as stated to one that can be computed with."""

from dataclasses import replace

import numpy as np

from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.empirical import Empirical
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.mixture import Mixture
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.stating import stated_parameters
from galton.engine.distributions.truncated import Truncated
from galton.engine.errors import Refusal, pointer_to, quoted, suggestion, within
from galton.engine.job import checkpoint
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.shapes import Floats, Range

# Further out, the logs of the tails have too few digits left to be subtracted.
LEAST_LOG_MASS = -1e9

_FIELDS_OF_A_FAMILY = ("parameters", "moments", "quantiles")
_FIELDS = {"empirical": ("values", "weights"), "mixture": ("components", "weights")}


def family_named(name: str, pointer: str = "#/family") -> Family:
    if name in _FIELDS:
        raise Refusal(f"The {name} family has no parameters to fit. Name one that has.", pointer=pointer)
    if name not in FAMILIES:
        raise Refusal(f"There is no family {quoted(name)}. {suggestion(name, FAMILIES)}", pointer=pointer)
    return FAMILIES[name]


def resolve(spec: DistributionSpec) -> Distribution:
    check_form(spec)
    whole: Distribution
    if spec.family == "empirical":
        whole = _empirical(spec)
    elif spec.family == "mixture":
        whole = _mixture(spec)
    else:
        whole = Member(FAMILIES[spec.family], stated_parameters(FAMILIES[spec.family], spec))
    if spec.truncate is None:
        return whole
    require_mass(whole.log_probability(*np.array(spec.truncate.ends)))
    return _truncated(whole, *spec.truncate.ends)


def check_form(spec: DistributionSpec) -> None:
    """Refuse an unknown family, fields that its kind does not take, and a mixture past the limits."""
    if spec.family not in FAMILIES and spec.family not in _FIELDS:
        advice = suggestion(spec.family, [*FAMILIES, *_FIELDS])
        raise Refusal(f"There is no family {quoted(spec.family)}. {advice}", pointer="#/family")
    takes = _FIELDS.get(spec.family, _FIELDS_OF_A_FAMILY)
    if stray := sorted(spec.model_fields_set - {"family", "truncate", *takes}):
        detail = f"The {spec.family} family is stated by `{'`, `'.join(takes)}`. Leave out `{stray[0]}`."
        raise Refusal(detail, pointer=pointer_to(stray[0]))
    if spec.family in _FIELDS and ((listing := getattr(spec, takes[0])) is None or not len(listing)):
        raise Refusal(f"The {spec.family} family needs one or more `{takes[0]}`.", pointer=pointer_to(takes[0]))
    level, depth, count = spec.components, 0, 0
    while level:
        depth, count = depth + 1, count + len(level)
        require_at_most(depth, LIMITS.mixture_depth, "levels of mixtures", "#/components")
        require_at_most(count, LIMITS.mixture_components, "components", "#/components")
        level = [inner for component in level for inner in component.components or ()]


def require_mass(log_mass: Floats) -> None:
    if not np.all(log_mass > LEAST_LOG_MASS):
        detail = "The distribution has no probability in the range of `truncate`, or too little to compute. Widen it."
        raise Refusal(detail, pointer="#/truncate")


def weights_of(spec: DistributionSpec, count: int) -> Floats:
    """Checked, and scaled by a power of two so that their sum neither overflows nor rounds differently."""
    if (weights := spec.weights) is None:
        return np.ones(count)
    if weights.size != count:
        detail = f"There are {weights.size:,} `weights` for {count:,} `{_FIELDS[spec.family][0]}`. Give one for each."
        raise Refusal(detail, pointer="#/weights")
    if weights.min() < 0 or weights.max() == 0:
        raise Refusal("`weights` must not be negative, and at least one must be above 0.", pointer="#/weights")
    return np.ldexp(weights, -np.frexp(weights.max())[1])


def _empirical(spec: DistributionSpec) -> Empirical:
    assert spec.values is not None
    if spec.weights is None:
        values, counts = np.unique(spec.values, return_counts=True)
        return Empirical(values, counts.astype(float), spec)
    values, which = np.unique(spec.values, return_inverse=True)
    weights = np.bincount(which, weights_of(spec, which.size)).astype(float)
    return Empirical(values[weights > 0], weights[weights > 0], spec)


def _mixture(spec: DistributionSpec) -> Mixture:
    components = []
    for index, component in enumerate(spec.components or ()):
        checkpoint()
        with within("components", index):
            components.append(resolve(component))
    stated = spec.model_copy(update={"components": [component.spec() for component in components]})
    return _mixed(components, weights_of(spec, len(components)), stated)


def _mixed(components: list[Distribution], weights: Floats, stated: DistributionSpec) -> Mixture:
    parts: list[tuple[Distribution, float]] = []
    for component, share in zip(components, (weights / weights.sum()).tolist(), strict=True):
        if isinstance(component, Mixture):
            parts += zip(component.components, (share * inner for inner in component.shares), strict=True)
        else:
            parts.append((component, share))
    kept, shares = zip(*(part for part in parts if part[1] > 0), strict=True)
    return Mixture(kept, shares, stated)


def _truncated(whole: Distribution, low: float, high: float) -> Distribution:
    """A truncated mixture is a mixture of truncated components, and a truncated list is a shorter list."""
    if isinstance(whole, Member):
        return Truncated(whole, low, high)
    if isinstance(whole, Truncated):
        return replace(whole, low=max(low, whole.low), high=min(high, whole.high))
    stated = whole.spec().model_copy(update={"truncate": Range.between(low, high)})
    if isinstance(whole, Empirical):
        inside = (low <= whole.values) & (whole.values <= high)
        return Empirical(whole.values[inside], whole.weights[inside], stated)
    assert isinstance(whole, Mixture)
    logs = np.log(whole.shares) + [one.log_probability(*np.array([low, high])) for one in whole.components]
    return _mixed([_truncated(one, low, high) for one in whole.components], np.exp(logs - logs.max()), stated)
