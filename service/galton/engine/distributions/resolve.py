"""From a distribution as stated to one that can be computed with."""

from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.errors import Refusal, listed, pointer_to, quoted, suggestion


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise Refusal(f"There is no family {quoted(name)}. {suggestion(name, FAMILIES)}", pointer="#/family")
    return FAMILIES[name]


def resolve(spec: DistributionSpec) -> Distribution:
    family = family_named(spec.family)
    given = {**family.defaults, **(spec.parameters or {})}
    if set(given) != set(family.parameters):
        raise Refusal(f"The {family.name} family takes {listed(family.parameters)}.", pointer="#/parameters")
    for name, domain in family.parameters.items():
        if isinstance(given[name], str) or not domain.holds(given[name]):
            raise Refusal(f"`{name}` must be {domain.words}.", pointer=pointer_to("parameters", name))
    return Member(family, tuple(float(given[name]) for name in family.parameters))
