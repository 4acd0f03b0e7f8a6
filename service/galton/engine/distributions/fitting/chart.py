"""Coordinates for the estimated parameters: unbounded, free of units, and 0 at an origin of choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.recipe import Parameters


@dataclass(frozen=True)
class Coordinate:
    """A shift when the parameter has no bound, the log of its distance from one, or a logit between two."""

    index: int
    low: Any
    high: Any
    origin: Any
    unit: Any = 1.0
    whole: bool = False
    is_share: bool = False
    """Whether the value is the share of the way from the parameter before to the one after."""

    def value(self, position: Any) -> Any:
        if self.high is None:
            if self.low is None:
                return self.origin + self.unit * position
            return self.low + (self.origin - self.low) * np.exp(position)
        if self.low is None:
            return self.high - (self.high - self.origin) * np.exp(position)
        return self.low + (self.high - self.low) * special.expit(position + self._straightened(self.origin))

    def position(self, value: Any) -> Any:
        """The inverse of `value`, for a parameter that has a lower bound."""
        return self._straightened(value) - self._straightened(self.origin)

    def log_slope(self, position: Any) -> Any:
        """The log of the derivative of `value`, up to a constant."""
        if self.low is None and self.high is None:
            return 0.0
        if self.low is None or self.high is None:
            return position
        value = self.value(position)
        return np.log(value - self.low) + np.log(self.high - value)

    def _straightened(self, value: Any) -> Any:
        return np.log(value - self.low) - (0 if self.high is None else np.log(self.high - value))


@dataclass(frozen=True)
class Chart:
    held: Parameters
    """All the parameters. Only those without a coordinate are read."""
    coordinates: Sequence[Coordinate]

    def __call__(self, positions: Any) -> Parameters:
        """The parameters at these positions, which have one coordinate in each row."""
        parameters = list(self.held)
        for row, coordinate in enumerate(self.coordinates):
            value = coordinate.value(positions[row])
            parameters[coordinate.index] = np.rint(value) if coordinate.whole else value
        for index in (one.index for one in self.coordinates if one.is_share):
            before, share, after = parameters[index - 1 : index + 2]
            parameters[index] = np.minimum(before + share * (after - before), after)
        return parameters

    def log_volume(self, positions: Any, parameters: Parameters) -> Any:
        """The log of the Jacobian, up to a constant."""
        logs = [one.log_slope(positions[row]) for row, one in enumerate(self.coordinates)]
        ranges = [parameters[one.index + 1] - parameters[one.index - 1] for one in self.coordinates if one.is_share]
        return sum([*logs, *map(np.log, ranges)])

    def moved(self, positions: Any) -> Chart:
        """The same chart with its origin at these positions."""
        moved = [replace(one, origin=one.value(positions[row])) for row, one in enumerate(self.coordinates)]
        return Chart(self.held, moved)

    def row(self, row: int) -> Chart:
        """One of the charts that were made for several starts."""

        def pick(value: Any) -> Any:
            return value[row, 0] if np.ndim(value) else value

        picked = [replace(one, origin=pick(one.origin), unit=pick(one.unit)) for one in self.coordinates]
        return Chart(self.held, picked)
