"""A simulation's inputs and correlations, as users state them."""

from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from galton.engine.distributions.spec import DistributionSpec
from galton.engine.model import StoredModel
from galton.engine.shapes import Range, Record

Coefficient = Annotated[float, Field(ge=-1, le=1)]

_NO_KIND = (
    "must be a number, a distribution, a `count`, a `grid` or a `model`. "
    "An expression belongs in `outputs`, and a list of values in the family `empirical`"
)


class CountInput(Record):
    """The sum of a number of draws: frequency times severity."""

    count: str | float
    """How many draws are added up: an expression of other inputs, or a number."""
    each: DistributionSpec
    """The distribution of each."""


class GridInput(Record):
    """Evenly spaced values, one for each draw."""

    grid: Range
    """The first and the last."""


class ModelInput(Record):
    """A fit's coefficients as `name.term`, drawn with their uncertainty. A fitted distribution also gives `name`."""

    model: StoredModel
    """The `model` of a fit."""


def _kind_of(given: object) -> str | None:
    if not isinstance(given, dict):
        return None if isinstance(given, str | list) else "a number"
    keys = {key for key, value in given.items() if value is not None}
    kinds = {"count": "a count", "each": "a count", "grid": "a grid", "model": "a model"}
    return next((kind for key, kind in kinds.items() if key in keys), "a distribution")


type Input = Annotated[
    Annotated[float, Tag("a number")]
    | Annotated[DistributionSpec, Tag("a distribution")]
    | Annotated[CountInput, Tag("a count")]
    | Annotated[GridInput, Tag("a grid")]
    | Annotated[ModelInput, Tag("a model")],
    Discriminator(_kind_of, custom_error_type="input_kind", custom_error_message=_NO_KIND),
]


class Correlation(Record):
    """The correlation that the draws of two inputs are to have. Give one of the two kinds."""

    pair: Annotated[list[str], Field(min_length=2, max_length=2)]
    """Two inputs, each a distribution with fixed parameters."""
    spearman: Coefficient | None = None
    """Their rank correlation."""
    pearson: Coefficient | None = None
    """Their linear correlation."""

    @model_validator(mode="after")
    def _check_one_is_given(self) -> Self:
        if (self.spearman is None) == (self.pearson is None):
            raise ValueError("give either `spearman` or `pearson`")
        return self

    @property
    def kind(self) -> str:
        return "pearson" if self.spearman is None else "spearman"

    @property
    def value(self) -> float:
        return getattr(self, self.kind)
