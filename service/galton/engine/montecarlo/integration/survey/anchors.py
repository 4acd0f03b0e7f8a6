"""The places on a line where an integrand may be steep, and ladders of knots around them."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from galton.engine.expressions import Program
from galton.engine.expressions.operations import COMPARISONS, Value
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.integration.survey.ladders import LADDER, steady
from galton.engine.shapes import Floats, Matrix

_GRID = np.linspace(0, 1, 128)
_ZOOM, _MOST_ZOOMS = np.linspace(0, 1, 129), 12
_NEARBY = 1 + 2.0 ** np.arange(-50, -4)
_MOST_DIPS_OF_A_PART = 32
_SAME_PLACE, _SAME_VALUE = 1e-13, 1 + 1e-9
_VANISHING = {"cos", "log", "log10", "log2", "sin"}


class Axis:
    """One variable of an integrand, while the others stay at a base point."""

    def __init__(self, integrand: Integrand, index: int) -> None:
        self.integrand, self.index, self.name = integrand, index, integrand.names[index]
        self.low, self.high = float(integrand.low[index]), float(integrand.high[index])
        self._origin = min(max(0.0, self.low), self.high)
        self.landmarks = np.unique([end for end in (self.low, self._origin, self.high) if np.isfinite(end)])

    def through(self, base: Matrix | list[Value], x: Floats) -> list[Value]:
        return [*base[: self.index], x, *base[self.index + 1 :]]

    def anchors(self, base: Floats) -> Floats:
        """The finite bounds, zero, and every place where a part of the expression comes closest to zero.

        Poles, jumps and the centres of peaks all lie at such places, which show from afar however narrow the peak.
        """
        fixed = self.landmarks
        found = np.unique(self.dips(base, self.knots(fixed)))
        found = found[np.diff(found, prepend=-np.inf) > _SAME_PLACE * np.abs(found)]
        found = found[(np.abs(found[:, None] - fixed) > _SAME_PLACE * np.abs(fixed)).all(axis=1)]
        if found.size:  # dips in rounding noise are no features
            found = found[steady(self.integrand.sizes(self.through(base, found[:, None] * _NEARBY))).any(axis=1)]
        return np.union1d(fixed, found)

    def knots(self, anchors: Floats) -> Floats:
        grid = (anchors[0] * (1 - _GRID) + anchors[-1] * _GRID).clip(anchors[0], anchors[-1])
        return np.unique(np.concatenate([anchors, grid, *(rungs for _, rungs, _ in self.approaches(anchors))]))

    def approaches(self, anchors: Floats) -> Iterator[tuple[float, Floats, float]]:
        """Ladders that lead to each infinite bound, and to each anchor from either side: the foot, rungs and end."""
        for end in (self.low, self.high):
            if np.isinf(end):
                yield self._origin, _rungs(self._origin, end), end
        for left, right in pairwise([self.low, *anchors.tolist(), self.high]):
            for anchor, other in ((left, right), (right, left)):
                if left < right and np.isfinite(anchor):
                    yield anchor, _rungs(anchor, other)[::-1], anchor

    def dips(self, base: Floats, knots: Floats) -> Floats:
        """The local minima of the watched parts' sizes, to the last digit. Of too many, those by the most mass."""
        evaluate = partial(self.integrand.evaluate, self._watched())
        parts = np.abs(evaluate(self.through(base, knots)))
        before, middle, after = parts[:, :-2], parts[:, 1:-1], parts[:, 2:]
        dips = (middle <= np.minimum(before, after)) & (np.maximum(before, after) > middle * _SAME_VALUE)
        places = np.flatnonzero(dips.any(axis=0))
        places = places[np.argsort((knots[places] - knots[places + 2]) / middle[-1, places], kind="stable")]
        part, rank = np.nonzero(dips[:, places] & (dips[:, places].cumsum(axis=1) <= _MOST_DIPS_OF_A_PART))
        left, found, right = (knots[places[rank] + offset] for offset in range(3))
        least, each = middle[part, places[rank]], np.arange(part.size)
        for _ in range(_MOST_ZOOMS if least.any() else 0):
            x = left[:, None] + (right - left)[:, None] * _ZOOM
            every = evaluate(self.through(base, x))
            sizes = np.fmin(np.abs([every[one][row] for row, one in enumerate(part.tolist())]), np.inf)
            best = sizes.argmin(axis=1)
            found, least = np.where(sizes[each, best] < least, [x[each, best], sizes[each, best]], [found, least])
            left, right = x[each, np.maximum(best - 1, 0)], x[each, np.minimum(best + 1, _ZOOM.size - 1)]
            if ((least == 0) | (sizes.max(axis=1) <= least * _SAME_VALUE)).all():
                break
        return found

    def _watched(self) -> Program:
        """The parts of the expression that can pass through zero as this variable moves, and then 1 over the whole."""
        tape = self.integrand.tape
        moving, watched = {tape.input(self.name)}, []
        for index, step in self.integrand.steps.items():
            if moving.isdisjoint(step.arguments):
                continue
            moving.add(index)
            if step.operation in COMPARISONS or step.operation in ("min", "max"):
                watched.append(tape.apply("-", *step.arguments))
            elif step.operation == "tan":
                watched.append(tape.apply("cos", *step.arguments))
            elif step.operation in _VANISHING:
                watched.append(index)
            if step.operation not in ("+", "-"):
                watched += [one for one in step.arguments if one in moving and tape.steps[one].operation in ("+", "-")]
        return Program(tape, [*dict.fromkeys(watched), tape.apply("/", tape.number(1), self.integrand.value)])


def _rungs(foot: float, towards: float) -> Floats:
    """Points ever farther from the foot, up to halfway."""
    first, last = np.searchsorted(LADDER, [abs(foot) * 2.0**-51, abs(towards / 2 - foot / 2)])
    return foot + np.sign(towards - foot) * LADDER[first:last]
