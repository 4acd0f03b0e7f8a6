"""What evenly spread points are likely to miss, as measured by points that seek it out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from galton.engine.montecarlo.integration.channels import Mixture, Product
from galton.engine.montecarlo.integration.tuning import Pilot
from galton.engine.shapes import Floats
from galton.engine.streams import Stream

_DRAWS = 2**14


@dataclass(frozen=True)
class BlindSpot:
    chances: Floats
    """How likely a plain point is to fall in each of some growing regions, in which its weight is greatest."""
    masses: Floats
    """The absolute integral over each."""
    excesses: Floats
    """How much of that stands above the weight at the region's border."""

    @classmethod
    def of(cls, plain: Product, best: Mixture, seed: int) -> Self:
        pilot = Pilot.of(best, Stream(seed, "blind spot"), _DRAWS)
        masses = np.abs(best.weights(pilot.points)) / pilot.n
        weights = np.abs(best.integrand(pilot.points)) / plain.density(pilot.points)
        order = np.argsort(-weights)
        chances, masses = np.cumsum((masses / weights)[order]), np.cumsum(masses[order])
        excesses = np.fmax(masses - chances * weights[order], 0)
        return cls(*(np.append(0, one) for one in (chances, masses, excesses)))

    def mass(self, n: int) -> float:
        """The most that can lie where only one of `n` points is expected."""
        return float(np.interp(1 / n, self.chances, self.masses))

    def loss(self, n: int) -> float:
        """What the estimate lacks if that point falls just outside."""
        return float(np.interp(1 / n, self.chances, self.excesses))
