"""The families as users look them up, generated from their records."""

from dataclasses import dataclass
from typing import Literal

from galton.engine.distributions.distribution import Member
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.results import Described


@dataclass(frozen=True)
class Parameter(Described):
    name: str
    """Its key in `parameters`."""
    domain: str
    """The values that it may take, in words."""
    default: float | None = None
    """Its value when it is left out."""


@dataclass(frozen=True)
class CatalogueEntry(Described):
    family: str
    """The name to send as `family`."""
    kind: Literal["continuous", "discrete"]
    """Whether it has a density, or a mass at whole numbers."""
    parameters: list[Parameter]
    """Its parameters."""
    formula: str
    """The density or mass inside the support, as an expression in `x` and the parameters."""
    support: str
    """The values that it can take, in words."""
    stated_by: list[str]
    """The fields that can state it alone."""
    example: DistributionSpec
    """A member, ready to be sent."""


@dataclass(frozen=True)
class Catalogue(Described):
    families: list[CatalogueEntry]
    """Every family with parameters. A distribution may also be `empirical`, or a `mixture`."""


def catalogue() -> Catalogue:
    return Catalogue([_entry(family) for family in FAMILIES.values()])


def _entry(family: Family) -> CatalogueEntry:
    ways = {"parameters": True, "moments": family.from_moments, "quantiles": family.from_quantiles}
    return CatalogueEntry(
        family=family.name,
        kind=family.kind,
        parameters=[Parameter(name, _domain(family, name), family.defaults.get(name)) for name in family.parameters],
        formula=family.formula,
        support=family.support_words,
        stated_by=[way for way, works in ways.items() if works],
        example=Member(family, family.example).spec(),
    )


def _domain(family: Family, name: str) -> str:
    ties = [constraint.words for constraint in family.constraints if constraint.parameter == name]
    return ", and ".join([family.parameters[name].words, *ties])
