"""Hit or miss: darts thrown at a box around the curve. Those between it and the axis count, by their side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate, proportion
from galton.engine.montecarlo.driver import Goal, Outcome, accumulate
from galton.engine.montecarlo.integration.channels import Mixture
from galton.engine.shapes import Floats, Ints, Matrix
from galton.engine.streams import Stream

_HEADROOM = 1.1
_MOST_BOXES, _PILOT_DRAWS = 12, 2048


def no_box() -> Refusal:
    return Refusal('The integrand has a pole, so no box holds it. Use `method: "auto"`.', pointer="#/method")


class _Escaped(Exception):
    """The curve left the box. The arguments are the least and greatest values seen."""


@dataclass(frozen=True)
class Darts:
    uniform: Mixture
    bottom: float = 0
    top: float = 0

    def around_points_of(self, mixture: Mixture, seed: int) -> Darts:
        points = next(mixture.blocks(seed + 1, range(max(_PILOT_DRAWS, mixture.least_draws))))
        values = mixture.integrand.finite(points[:, mixture.integrand.contains(points)])
        return self._around(values.min(), values.max())

    def __call__(self, goal: Goal, boxes_left: int = _MOST_BOXES) -> Outcome[Estimate]:
        """Every dart checks the box. If the curve leaves it, all are thrown again at a larger one."""
        area = partial(self._area, goal.confidence)
        try:
            outcome = accumulate(partial(self._count, goal.seed), goal, lambda tally: [area(tally)])
        except _Escaped as escape:
            if boxes_left == 0:
                raise no_box() from None
            return self._around(*escape.args)(goal, boxes_left - 1)
        return Outcome(area(outcome.summary), outcome.n, outcome.stopped)

    def throw(self, seed: int, draws: range) -> Iterator[tuple[Matrix, Floats, Floats]]:
        """Blocks of the darts' places, their heights, and the curve's heights there."""
        stream = Stream(seed, "height", draws.start)
        for points in self.uniform.blocks(seed, draws):
            heights = self.bottom + (self.top - self.bottom) * stream.uniforms(points.shape[1])
            yield points, heights, self.uniform.integrand.finite(points)

    def _around(self, least: float, greatest: float) -> Darts:
        bottom = _HEADROOM * least if least < self.bottom else self.bottom
        return replace(self, bottom=bottom, top=_HEADROOM * greatest if greatest > self.top else self.top)

    def _count(self, seed: int, draws: range) -> Ints:
        above = below = 0
        for _, heights, curve in self.throw(seed, draws):
            if curve.min() < self.bottom or curve.max() > self.top:
                raise _Escaped(curve.min(), curve.max())
            under_curve, over_axis = heights < curve, heights >= 0
            above += int(np.count_nonzero(under_curve & over_axis))
            below += int(np.count_nonzero(~(under_curve | over_axis)))
        return np.array([above, below, len(draws)])

    def _area(self, confidence: float, tally: Ints) -> Estimate:
        """The two shares' intervals, joined by Newcombe's method."""
        *hits, n = tally.tolist()
        possible = zip(hits, (self.top > 0, self.bottom < 0), strict=True)
        up, down = (proportion(count, n, confidence) if can else Estimate(0, 0, 0, 0) for count, can in possible)
        together = up.estimate * down.estimate
        correlation = math.sqrt(together / ((1 - up.estimate) * (1 - down.estimate))) if together else 0

        def joined(a: float, b: float) -> float:
            return math.sqrt(a * a + b * b + 2 * correlation * a * b)

        share = up.estimate - down.estimate
        low = share - joined(up.estimate - up.conf_low, down.conf_high - down.estimate)
        high = share + joined(up.conf_high - up.estimate, down.estimate - down.conf_low)
        integrand = self.uniform.integrand
        box = integrand.factor * integrand.volume * (self.top - self.bottom)
        return Estimate(share, joined(up.std_error, down.std_error), low, high).times(box)
