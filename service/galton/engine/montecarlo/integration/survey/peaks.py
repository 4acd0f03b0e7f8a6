"""Climbing to the peaks of a term, by searches along lines that try every scale."""

from dataclasses import dataclass

import numpy as np

from galton.engine.expressions import Program
from galton.engine.montecarlo.integration.integrand import Integrand, Points
from galton.engine.montecarlo.integration.survey.ladders import LADDER, divergence
from galton.engine.montecarlo.integration.survey.terms import Term
from galton.engine.shapes import Floats, Mask, Matrix

MOST_DIMENSIONS_IN_DETAIL = 32
_MOST_PEAKS_OF_A_TERM, _FAR_CLIMBS = 10, 2
_MOST_SWEEPS, _MOST_ZOOMS = 12, 12
_ZOOM = np.linspace(0, 1, 65)
_FLAT = 1e-3
"""A difference in the logarithm that does not matter."""
_SHALLOWEST_VALLEY, _SHALLOWEST_BY_A_POLE = 1.0, 0.1  # a pole rises from low foothills
_FAR = 1e290
_LEAST_SLOPE = _LEAST_CORRELATION = 0.1
_LONGEST_RIDGE = 1e9
_LONG_MOVE = 1e3


@dataclass(frozen=True)
class Peak:
    centre: Floats
    frame: Matrix
    """Its columns are the peak's own axes, each as long as the peak is wide that way."""
    term: Term
    is_pole: bool = False

    @property
    def is_upright(self) -> bool:
        return bool(np.count_nonzero(self.frame) == self.centre.size)

    @property
    def middles(self) -> list[tuple[float, float]]:
        """Its centre and width in each variable."""
        return list(zip(self.centre.tolist(), np.abs(self.frame).max(axis=1).tolist(), strict=True))

    def is_like(self, other: Peak) -> bool:
        return self.term == other.term and np.abs(np.linalg.solve(self.frame, other.centre - self.centre)).max() < 1


class Climber:
    def __init__(self, integrand: Integrand, term: Term) -> None:
        self._integrand, self._term = integrand, term
        self._program = Program(integrand.tape, [term.height])

    def peaks(self, starts: Matrix) -> list[Peak]:
        """Climb from the highest start, and then from any that a valley parts from the peaks found (Ursem, 1999)."""
        starts, found = starts[:, np.argsort(-self._heights(starts), kind="stable")], list[Peak]()
        waiting = np.ones(starts.shape[1], bool)
        for climbs in range(_MOST_PEAKS_OF_A_TERM if len(starts) <= MOST_DIMENSIONS_IN_DETAIL else 1):
            if not waiting.any() and len(found) < 2:
                break
            # Several peaks may be one curved ridge. The last climbs look for its far reaches, from the lowest starts.
            left = _MOST_PEAKS_OF_A_TERM - climbs
            chosen = waiting.argmax() if waiting.any() and left > _FAR_CLIMBS else -left
            peak, waiting[chosen] = self._climb(starts[:, chosen]), False
            if np.abs(peak.centre).max() < _FAR and not any(map(peak.is_like, found)):
                found.append(peak)
            waiting[waiting] = self._behind_a_valley(starts[:, waiting], peak)
        return found

    def _behind_a_valley(self, starts: Matrix, peak: Peak) -> Mask:
        path = self._heights(starts[:, :, None] + (peak.centre[:, None] - starts)[:, :, None] * _ZOOM[::2])
        rim = np.minimum(np.maximum.accumulate(path, axis=1), np.maximum.accumulate(path[:, ::-1], axis=1)[:, ::-1])
        return _is_below(path, rim, _SHALLOWEST_BY_A_POLE if peak.is_pole else _SHALLOWEST_VALLEY).sum(axis=1) > 0

    def _heights(self, points: Points) -> Floats:
        return np.fmax(self._integrand.evaluate(self._program, points)[0], -np.inf)

    def _along(self, centre: Floats, direction: Floats, steps: Floats) -> Floats:
        return self._heights([x + steps * slope if slope else x for x, slope in zip(centre, direction, strict=True)])

    def _climb(self, centre: Floats) -> Peak:
        frame, height = np.eye(centre.size), -np.inf
        for _ in range(_MOST_SWEEPS):
            for direction in frame.T:
                centre = self._best_along(centre, direction)
            before, height = height, float(self._heights(centre))
            widths = np.array([self._width_along(centre, direction, height) for direction in frame.T])
            if not (widths > 0).all():  # a pole has no width
                return Peak(centre, np.eye(centre.size), self._term, is_pole=True)
            frame = frame * widths
            self._require_no_endless_ridge(centre, frame)
            if (turned := self._uncorrelated(centre, frame)) is not None:
                frame = turned
            elif not height > before + _FLAT or self._is_level(centre, frame):
                break
        return Peak(centre, frame, self._term)

    def _is_level(self, centre: Floats, frame: Matrix) -> bool:
        ahead, behind = self._heights(centre[:, None, None] + np.stack([frame, -frame], axis=1) / 2)
        return bool(np.abs(ahead - behind).max() < _LEAST_SLOPE)

    def _require_no_endless_ridge(self, centre: Floats, frame: Matrix) -> None:
        balanced = frame / np.abs(frame).max(axis=1, keepdims=True)
        if self._integrand.is_bounded or not np.isfinite(balanced).all() or np.linalg.cond(balanced) < _LONGEST_RIDGE:
            return
        ridge = frame[:, np.abs(frame).max(axis=0).argmax()]
        for direction in (ridge, -ridge):
            bounds = np.where(direction > 0, self._integrand.high, self._integrand.low)
            endless = np.isinf(bounds[np.abs(direction) > np.abs(ridge).max() / _LONGEST_RIDGE]).all()
            if endless and abs(self._integrand(centre + direction / _LONG_MOVE)) > 0:
                raise divergence(f"along a ridge through {self._integrand.place(centre)}")

    def _steps(self, centre: Floats, direction: Floats) -> Floats:
        """Multiples of the direction that stay in bounds and move the point, at every scale and to every zero."""
        moves = direction != 0
        x, slope = centre[moves], direction[moves]
        ends = np.sort([(self._integrand.low[moves] - x) / slope, (self._integrand.high[moves] - x) / slope], axis=0)
        least, most = max(ends[0].max(), -LADDER[-1]), min(ends[1].min(), LADDER[-1])
        first, back, forth = np.searchsorted(LADDER, [np.abs(x / slope).min() * 2.0**-53, -least, most])
        steps = [np.zeros(1), -LADDER[first:back], LADDER[first:forth], -x / slope, least + (most - least) * _ZOOM]
        return np.unique(np.concatenate(steps).clip(least, most))

    def _best_along(self, centre: Floats, direction: Floats) -> Floats:
        """The middle of the highest stretch before any valley. A long move must gain, or ridges would lead astray."""
        steps, step, top = self._steps(centre, direction), 0.0, -np.inf
        for zoom in range(_MOST_ZOOMS):
            heights = self._along(centre, direction, steps) - _FLAT * (np.abs(steps) > _LONG_MOVE)
            if zoom == 0:
                here = np.searchsorted(steps, 0)
                for side in (heights[here:], heights[here::-1]):
                    side[np.logical_or.accumulate(_is_below(side, np.maximum.accumulate(side)))] = -np.inf
            first = int(heights.argmax())
            last = first + int(np.append(heights[first:] < heights[first], True).argmax()) - 1
            if heights[first] > top:
                step, top = steps[first] / 2 + steps[last] / 2, heights[first]
            left, right = max(first - 1, 0), min(last + 1, steps.size - 1)
            if last - first > 1 or not heights[first] - min(heights[left], heights[right]) > _FLAT or top == np.inf:
                break
            steps = steps[left] + (steps[right] - steps[left]) * _ZOOM
        return (centre + step * direction).clip(self._integrand.low, self._integrand.high)

    def _width_along(self, centre: Floats, direction: Floats, height: float) -> float:
        """Where the logarithm has fallen by a half, as a normal's has at one standard deviation."""
        steps = self._steps(centre, direction)
        falls, distances = height - self._along(centre, direction, steps), np.abs(steps)
        if not (fallen := (falls > 0.5) & (falls < np.inf)).any():
            return 0 if height == np.inf else distances.max() if distances.max() < _FAR else 1
        nearest = np.where(fallen, distances, np.inf).argmin()
        width = distances[nearest] / min(np.sqrt(2 * falls[nearest]), 4)
        resolved = height < np.inf and (np.abs(width * direction) > 2.0**-48 * np.abs(centre)).any()
        return width if resolved else 0

    def _uncorrelated(self, centre: Floats, frame: Matrix) -> Matrix | None:
        """The frame turned to the curvature's axes, if it is off them. There, searches do not undo each other."""
        if centre.size > MOST_DIMENSIONS_IN_DETAIL:
            return None
        first, second, at = frame[:, :, None] / 2, frame[:, None, :] / 2, centre[:, None, None]
        corners = [at + first - second, at - first + second, at + first + second, at - first - second]
        across, back, forward, backward = self._heights(np.stack(corners, axis=1))
        curvature = across + back - forward - backward
        scales = np.sqrt(np.diag(curvature))
        correlations = curvature / np.outer(scales, scales)
        if not np.isfinite(correlations).all() or np.abs(np.triu(correlations, 1)).max() < _LEAST_CORRELATION:
            return None
        values, vectors = np.linalg.eigh(curvature)
        return frame @ vectors / np.sqrt(np.abs(values).clip(1e-6 * np.abs(values).max()))


def _is_below(heights: Floats, rim: Floats, depth: float = _SHALLOWEST_VALLEY) -> Mask:
    """By enough to be a valley, and by more than rounding."""
    return heights < rim - depth - 1e-9 * np.abs(rim)
