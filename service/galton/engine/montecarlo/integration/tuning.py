"""Pilot runs of a mixture, and what they teach: the channels' shares, and channels fitted to the weighted points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from galton.engine.montecarlo.integration.channels import Channel, Mixture, Product, Radial
from galton.engine.montecarlo.integration.density import Density
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_FEWEST_SLOTS = 64
_FIRST_SHARE = 1 / 32
"""What the first channel, the broad one, keeps however useless it seems."""
_TUNING_ROUNDS = 20
_HEAVY_POINTS = 32
_TAIL_SHARE = 0.1


def mixture_of(integrand: Integrand, channels: Sequence[Channel], shares: Floats | None = None) -> Mixture:
    """Every channel gets a slot, and the rest go by `shares`, or evenly."""
    shares = np.ones(len(channels)) if shares is None else shares
    spare = max(_FEWEST_SLOTS, 1 << (2 * shares.size - 1).bit_length()) - shares.size
    slots = 1 + np.diff(np.rint(np.cumsum(shares) / shares.sum() * spare), prepend=0)
    return Mixture(integrand, channels, slots.astype(int).tolist())


@dataclass(frozen=True)
class Pilot:
    mixture: Mixture
    n: int
    points: Matrix
    """Those at which the integrand is not 0."""
    weights: Floats
    """Absolute, as shares of the greatest."""

    @classmethod
    def of(cls, mixture: Mixture, stream: Stream, n: int) -> Self:
        n = max(n, mixture.least_draws)
        points = np.concatenate(list(mixture.blocks(int(stream.bits(1)[0]), range(n))), axis=1)
        weights = np.abs(mixture.weights(points))
        weights /= weights.max()
        return cls(mixture, n, points.compress(weights > 0, axis=1), weights[weights > 0])

    def typical_points(self, stream: Stream, count: int) -> Matrix:
        """Points drawn roughly in proportion to the integrand."""
        totals = np.cumsum(self.weights)
        return self.points[:, np.searchsorted(totals, stream.uniforms(count) * totals[-1])]

    def tuned(self) -> tuple[Mixture, float]:
        """With the shares that make the variance least (Kleiss and Pittau, 1994), and the efficiency they promise."""
        channels, weights = self.mixture.channels, self.weights
        if weights.size == 0:
            return self.mixture, 0
        densities = np.array([np.broadcast_to(channel.density(self.points), weights.shape) for channel in channels])
        shares = np.array(self.mixture.slots) / sum(self.mixture.slots)
        densities = np.fmax(densities / (shares @ densities), 1e-12)
        for _ in range(_TUNING_ROUNDS):
            shares *= np.sqrt(densities @ (weights / (shares @ densities)) ** 2)
            shares /= shares.sum()
        efficiency = weights.sum() ** 2 / (self.n * np.sum(weights**2 / (shares @ densities)))
        shares[0] += _FIRST_SHARE
        return mixture_of(self.mixture.integrand, channels, shares), efficiency

    def fitted_channels(self, splits: int) -> list[Channel]:
        """One with the points' marginal densities, and round ones for the cloud and its parts."""
        integrand, points = self.mixture.integrand, self.points
        if self.weights.size < _HEAVY_POINTS:
            return []
        weights = np.minimum(self.weights, np.sort(self.weights)[-_HEAVY_POINTS])  # or a few would be all it fits
        axes = zip(points, integrand.low, integrand.high, strict=True)
        marginals = [Density.of_sample(x, weights, low, high, _TAIL_SHARE / len(points)) for x, low, high in axes]
        clouds = [(points, weights)]
        for _ in range(splits):
            clouds = [half for cloud in clouds for half in _halves(*cloud)]
        radials = [_radial_around(*cloud) for cloud in ([(points, weights), *clouds] if splits else clouds)]
        return [Product(integrand, marginals), *filter(None, radials)]


def _halves(points: Matrix, weights: Floats) -> Iterator[tuple[Matrix, Floats]]:
    """Cut across the widest variable. The parts of a curved ridge are nearly straight."""
    offsets = points - np.average(points, 1, weights)[:, None]
    beyond = offsets[(np.abs(offsets) @ weights).argmax()] > 0
    return ((points[:, side], weights[side]) for side in (beyond, ~beyond) if side.sum() >= _HEAVY_POINTS)


def _radial_around(points: Matrix, weights: Floats) -> Radial | None:
    """With the cloud's covariance, and its distances from its mean."""
    centre = np.average(points, 1, weights)
    try:
        frame = np.linalg.cholesky(np.asarray_chkfinite(np.cov(points, aweights=weights))).astype(float)
    except ValueError:  # the cloud is flat, or too large for doubles
        return None
    distances = np.linalg.norm(np.linalg.solve(frame, points - centre[:, None]), axis=0)
    return Radial(centre, frame, np.zeros(centre.size), Density.of_sample(distances, weights, 0, np.inf, _TAIL_SHARE))
