"""Intervals from the integrated likelihood, for when it is far from a parabola or ends at a cliff.

With the weight that is flat in location and in the log of scale, these intervals are exact in a location-scale
family, regular or not (Fisher 1934; Lawless 1972). The integral is a fixed lattice of weighted points, moved and
stretched until it covers the likelihood.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.region import Outline
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import Formula
from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Matrix


class Lattice(NamedTuple):
    """A Korobov lattice, spread out along each axis as Student's t."""

    size: int
    multiplier: int
    df: float
    fewest_effective: float = 0


_PILOT, _USUAL, _LARGE = Lattice(251, 44, 4), Lattice(1021, 467, 4, 200), Lattice(8191, 2424, 1.5, 40)
_FEWEST_FOR_USUAL = 7  # with fewer observations the likelihood is a funnel with very long tails
_HIGHEST_FOR_USUAL, HIGHEST_CONFIDENCE = 0.98, 0.9999
_MOST_PILOTS = 24
_FAIR_SHARE, _GOOD_SHARE = 0.05, 0.4  # of a lattice's points, that its weights are worth
_FARTHEST_DRIFT = 30  # in the log of a parameter
_NEGLIGIBLE = 0.2  # of the mean weight, times the share that an interval leaves out


@dataclass(frozen=True)
class Cloud:
    chart: Chart
    axes: Matrix
    confidence: float
    distances: Matrix
    """Its points, along the axes."""
    parameters: Parameters
    weights: Floats
    slides: bool
    """Whether an interval moves over to take in its estimate, which is always on one side where that is an extreme."""

    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        values, level = formula(at, *self.parameters), self.confidence
        below = np.full(len(at), (1 - level) / 2)
        if self.slides:
            under, over = ((side * (values - estimates[:, None]) > 0) @ self.weights for side in (-1, 1))
            below = np.clip(below, under - level, 1 - over)
        return _quantiles(values, self.weights, below[:, None] + [0, level])

    def outline(self) -> Outline:
        scores = np.array([-2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5])
        levels = np.tile(special.ndtr(scores), (len(self.axes), 1))
        # Distances along the axes suit a narrow ridge. A mode and its ends are better served by a Gaussian copula.
        if any(one.is_share for one in self.chart.coordinates):
            points = self.axes @ self.distances
            return Outline.by_copula(self.chart, scores, _quantiles(points, self.weights, levels), points, self.weights)
        tables = _quantiles(self.distances, self.weights, levels)
        return Outline(self.chart, self.axes, scores, tables, np.eye(len(self.axes)))


def settle_cloud(likelihood: Likelihood, chart: Chart, axes: Matrix, confidence: float, n: float) -> Cloud | None:
    """None if the likelihood stretches out too far to be integrated, or the tails asked for are too thin."""
    if confidence > HIGHEST_CONFIDENCE or not (placed := _place(likelihood, chart, axes)):
        return None
    peak, (chart, axes), recipe = chart, placed, likelihood.family.fitting
    usual_will_do = n >= _FEWEST_FOR_USUAL and confidence <= _HIGHEST_FOR_USUAL
    for lattice in (_USUAL, _USUAL, _LARGE, _LARGE) if usual_will_do else (_LARGE, _LARGE):
        if _has_drifted(peak, chart):
            return None
        distances, log_weights = _weigh(likelihood, chart, axes, lattice)
        if _effective(weights := _normalized(log_weights)) > lattice.fewest_effective:
            kept = weights > _NEGLIGIBLE * (1 - confidence) / weights.size
            distances, weights = distances[:, kept], weights[kept] / weights[kept].sum()
            slides = recipe.takes_its_ends and recipe.lower_end is not None
            return Cloud(chart, axes, confidence, distances, chart(axes @ distances), weights, slides)
        centre, reshaping = _moments(distances, log_weights)
        chart, axes = chart.moved(axes @ centre), axes @ reshaping
    return None


def _has_drifted(peak: Chart, chart: Chart) -> bool:
    """A likelihood that levels off has no integral. The lattice slides along it, and stops only where doubles end."""
    pairs = zip(peak.coordinates, chart.coordinates, strict=True)
    return any(one.low is not None and abs(one.position(moved.origin)) > _FARTHEST_DRIFT for one, moved in pairs)


def _place(likelihood: Likelihood, chart: Chart, axes: Matrix) -> tuple[Chart, Matrix] | None:
    """Move a small lattice to the mean and covariance that it finds, until it stays."""
    for _ in range(_MOST_PILOTS):
        distances, log_weights = _weigh(likelihood, chart, axes, _PILOT)
        centre, reshaping = _moments(distances, log_weights)
        chart, axes = chart.moved(axes @ centre), axes @ reshaping
        share = _effective(_normalized(log_weights)) / _PILOT.size
        is_still = np.abs(centre).max() < 0.5 and np.abs(np.log(reshaping.diagonal())).max() < 0.3
        if share > (_FAIR_SHARE if is_still else _GOOD_SHARE):
            return chart, axes
    return None


def _moments(distances: Matrix, log_weights: Floats) -> tuple[Floats, Matrix]:
    """The mean of weighted points, and a root of their covariance that allows for the lattice's own."""
    if not (possible := np.count_nonzero(np.isfinite(log_weights))):
        return np.zeros(len(distances)), np.diag(np.full(len(distances), 0.25))
    while _effective(weights := _normalized(log_weights)) < min(12, possible / 2):  # too few for a covariance
        log_weights = log_weights / 2
    centre = distances @ weights
    scatter = (distances - centre[:, None]) * np.sqrt(weights)
    return centre, np.linalg.cholesky(0.8 * scatter @ scatter.T + 0.002 * np.eye(len(distances))).astype(float)


def _weigh(likelihood: Likelihood, chart: Chart, axes: Matrix, lattice: Lattice) -> tuple[Matrix, Floats]:
    checkpoint()
    family, (distances, log_density) = likelihood.family, _points(len(axes), lattice)
    positions = axes @ distances
    parameters, domains = chart(positions), list(family.parameters.values())
    logs = likelihood(parameters) - log_density + chart.log_volume(positions, parameters)
    for coordinate in chart.coordinates:
        if domains[coordinate.index].low == 0 and not domains[coordinate.index].closed:
            logs -= np.log(parameters[coordinate.index])
    if family.fitting.log_prior:
        logs += family.fitting.log_prior(*parameters)
    return distances, np.where(np.isfinite(logs), logs, -np.inf)


@cache
def _points(dimensions: int, lattice: Lattice) -> tuple[Matrix, Floats]:
    """The points of a lattice, and the log of their density."""
    size, multiplier, df, _ = lattice
    steps = np.outer(multiplier ** np.arange(dimensions), np.arange(size) - size // 2) + size // 2
    points = special.stdtrit(df, (steps % size + 0.5) / size)
    return points, -(df + 1) / 2 * np.log1p(points**2 / df).sum(axis=0)


def _normalized(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _effective(weights: Floats) -> float:
    """How many equally weighted points they are worth."""
    return 1 / float(weights @ weights)


def _quantiles(values: Matrix, weights: Floats, levels: Matrix) -> Matrix:
    """Weighted quantiles of each row, at that row's levels."""
    order, rows = np.argsort(values), np.arange(len(values))[:, None]
    reached = weights[order].cumsum(axis=1)
    places = [row[:-1].searchsorted(wanted) for row, wanted in zip(reached, levels, strict=True)]
    return values[rows, order[rows, places]]
