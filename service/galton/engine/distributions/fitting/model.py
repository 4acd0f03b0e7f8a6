"""The stored form of a distribution fit, from which a simulation draws parameters and new observations."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.chart import Chart, Coordinate
from galton.engine.distributions.fitting.intervals.region import Outline
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.resolve import family_named
from galton.engine.distributions.sampling import draw_member
from galton.engine.errors import Refusal
from galton.engine.model import Model
from galton.engine.shapes import Floats, Matrix, Record


class Term(Record):
    """An estimated parameter. Its coordinate is 0 at `origin`: a shift, the log of its distance from the one bound
    that it has, or its logit between two."""

    name: str
    origin: float
    low: float | None = None
    high: float | None = None
    is_share: bool = False
    """Whether all this describes its share of the way from the parameter before it to the one after."""

    def coordinate(self, family: Family) -> Coordinate:
        index, whole = list(family.parameters).index(self.name), family.parameters[self.name].whole
        return Coordinate(index, self.low, self.high, self.origin, whole=whole, is_share=self.is_share)


class Spread(Record):
    """Coordinates are `axes @ distance`, and distances are tabulated by the normal scores `mixing @ independent`."""

    terms: list[Term]
    axes: Matrix
    scores: Floats
    distances: Matrix
    mixing: Matrix

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        size = len(self.terms)
        if not self.axes.shape == self.mixing.shape == (size, size) or self.distances.shape != (size, self.scores.size):
            raise ValueError("`axes`, `mixing` and `distances` do not match `terms` and `scores`")
        if self.scores.size < 2 or not np.all(np.diff(self.scores) > 0):
            raise ValueError("`scores` must rise")
        return self

    @classmethod
    def of(cls, outline: Outline, names: Sequence[str]) -> Self:
        coordinates = outline.chart.coordinates
        terms = [
            Term.model_construct(
                name=names[one.index],
                origin=float(one.origin),
                low=None if one.low is None else float(one.low),
                high=None if one.high is None else float(one.high),
                is_share=one.is_share,
            )
            for one in coordinates
        ]
        units = np.array([[one.unit if one.low is None and one.high is None else 1] for one in coordinates])
        return cls.model_construct(
            terms=terms,
            axes=outline.axes * units,
            scores=outline.scores,
            distances=outline.distances,
            mixing=outline.mixing,
        )

    def positions(self, uniforms: Matrix) -> Matrix:
        """Straight lines join the table's entries, and carry on beyond its ends."""
        scores = np.einsum("ij,jk->ik", self.mixing, draw_member(uniforms, "normal", 0.0, 1.0))
        piece = np.searchsorted(self.scores[1:-1], scores)
        rows, slopes = np.arange(len(self.terms))[:, None], np.diff(self.distances) / np.diff(self.scores)
        distances = self.distances[rows, piece] + slopes[rows, piece] * (scores - self.scores[piece])
        return np.einsum("ij,jk->ik", self.axes, distances)


class DistributionModel(Model):
    kind: Literal["distribution"] = "distribution"
    family: str
    parameters: dict[str, float]
    """The estimates, and the fixed values."""
    estimated: list[str]
    spread: Spread | None = None
    """Absent if nothing was estimated, or if the data were too few to say how well."""

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        family = self._family
        if self.parameters.keys() != family.parameters.keys() or not family.admits(*self._estimates):
            raise ValueError(f"`parameters` are not those of a {family.name} distribution")
        if self.estimated != [name for name in family.parameters if name in self.estimated]:
            raise ValueError("`estimated` must name parameters, in order")
        if self.spread and [term.name for term in self.spread.terms] != self.estimated:
            raise ValueError("the terms of `spread` must be those in `estimated`")
        if self.spread and any(term.is_share and term.name != family.fitting.between for term in self.spread.terms):
            raise ValueError("only a mode can be a share")
        return self

    def drawn_terms(self) -> Sequence[str]:
        return [*self.parameters, ""]

    def draw_dimensions(self) -> int:
        if self.estimated and not self.spread:
            raise Refusal("This fit has no intervals, so its uncertainty cannot be drawn. Use its `distribution`.")
        return len(self.estimated) + 1

    def draw(self, uniforms: Matrix) -> Mapping[str, Floats]:
        family = self._family
        parameters = self._draw_parameters(self.spread, uniforms[1:]) if self.spread else self._estimates
        drawn = {
            name: np.full(uniforms.shape[1], value) for name, value in zip(family.parameters, parameters, strict=True)
        }
        return {**drawn, "": family.quantile(uniforms[0], *parameters)}

    def _draw_parameters(self, spread: Spread, uniforms: Matrix) -> Parameters:
        """A draw that is no member, as when it has overflowed, gives way to the estimates."""
        family = self._family
        coordinates = [term.coordinate(family) for term in spread.terms]
        parameters = Chart(self._estimates, coordinates)(spread.positions(uniforms))
        valid = family.admits(*parameters)
        return [np.where(valid, *choices) for choices in zip(parameters, self._estimates, strict=True)]

    @property
    def _family(self) -> Family:
        return family_named(self.family)

    @property
    def _estimates(self) -> Parameters:
        return [np.float64(self.parameters[name]) for name in self._family.parameters]
