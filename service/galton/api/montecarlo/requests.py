"""What the Monte Carlo requests share."""

from typing import Annotated

from galton.api.fields import Confidence, Request, Seed, whole
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.driver import Goal, Precision

DEFAULT_DRAWS = 100_000

Draws = Annotated[int, *whole(1, LIMITS.draws)]


class SeededRequest(Request):
    seed: Seed
    confidence: Confidence = 0.95


class PrecisionRequest(SeededRequest):
    n: Draws | None = None
    """The number of draws: 100,000 by default. With `precision` it is the most, and 1e12 by default."""
    precision: Precision | None = None
    """Run until every mean's interval has at most this half-width."""

    def goal(self) -> Goal:
        n = self.n or (LIMITS.draws if self.precision else DEFAULT_DRAWS)
        return Goal(n, self.seed, self.confidence, self.precision)
