"""Ways to spread points over the bounds, and the mixture of them that importance sampling draws from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from galton.engine.distributions.distribution import Member
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.sampling import sampler
from galton.engine.montecarlo.integration.density import Density
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.points import Method, Source, source
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_LARGEST_BLOCK, _VALUES_IN_A_BLOCK = 2**17, 2**21
_NORMAL = Member(FAMILIES["normal"], (0.0, 1.0))


class Channel(Protocol):
    def draw(self, sources: Sequence[Source], out: Matrix) -> None:
        """Fill `out` with points, from one source for each variable and perhaps one more."""

    def density(self, points: Matrix) -> Floats | float: ...


@dataclass(frozen=True)
class Product:
    """Independent variables, each uniform unless it has a density."""

    integrand: Integrand
    densities: Sequence[Density | None]

    def draw(self, sources: Sequence[Source], out: Matrix) -> None:
        for axis, (row, density) in enumerate(zip(out, self.densities, strict=True)):
            shares, low = sources[axis].uniforms(row.size), self.integrand.low[axis]
            if density:
                row[:] = density.quantile(shares)
            else:
                np.multiply(shares, self.integrand.high[axis] - low, out=row)
                if low:
                    row += low

    def sample(self, stream: Stream, n: int) -> Matrix:
        points = np.empty((len(self.densities), n))
        self.draw([stream] * len(points), points)
        return points

    def density(self, points: Matrix) -> Floats | float:
        lengths = (self.integrand.high - self.integrand.low).tolist()
        axes = zip(self.densities, points, lengths, strict=True)
        return math.prod(density(row) if density else 1 / length for density, row, length in axes)


@dataclass(frozen=True)
class Radial:
    """Any direction from a centre, in a frame that makes its peak round, at a distance with a density of its own."""

    centre: Floats
    frame: Matrix
    inward: Floats
    """1 or -1 for a variable whose bound the centre is on, so that only one side is drawn; otherwise 0."""
    distance: Density

    def draw(self, sources: Sequence[Source], out: Matrix) -> None:
        distances = self.distance.quantile(sources[0].uniforms(out.shape[1]))
        shares = [one.uniforms(out.shape[1]) for one in sources[1:]]
        np.add(self.centre[:, None], self.frame @ (directions(shares, self.inward) * distances), out=out)

    def density(self, points: Matrix) -> Floats:
        offsets, dimensions = np.linalg.inv(self.frame) @ (points - self.centre[:, None]), len(points)
        distances = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
        log_sphere = math.log(2) + dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2)
        log_scale = log_sphere + np.linalg.slogdet(self.frame)[1] - math.log(2) * np.count_nonzero(self.inward)
        return np.fmax(self.distance(distances) * np.exp((1 - dimensions) * np.log(distances) - log_scale), 0)


def directions(shares: Sequence[Floats], inward: Floats) -> Matrix:
    """Unit vectors, spread evenly over the part of the sphere that faces `inward`."""
    normal = sampler(_NORMAL, _LARGEST_BLOCK)
    sides = zip(shares, inward.tolist(), strict=True)
    normals = np.array([-side * normal(row / 2) if side else normal(row) for row, side in sides])
    normals /= np.sqrt(np.einsum("ij,ij->j", normals, normals))
    return normals


@dataclass(frozen=True)
class Mixture:
    """Each channel has a fixed number of slots in every block of draws, and Sobol points or a stream of its own.

    A draw is weighed by the density of the whole mixture, which is nearly as good as the best choice of one channel
    for that place (Veach and Guibas, 1995).
    """

    integrand: Integrand
    channels: Sequence[Channel]
    slots: Sequence[int] = (1,)
    """They sum to a power of two."""
    method: Method = "sobol"

    @property
    def least_draws(self) -> int:
        return REPLICATES * sum(self.slots)

    def blocks(self, seed: int, draws: range) -> Iterator[Matrix]:
        """The points of these draws."""
        dimensions, total = self.integrand.dimensions, sum(self.slots)
        size = max(self.least_draws, min(_LARGEST_BLOCK, _VALUES_IN_A_BLOCK >> dimensions.bit_length()))
        sources = [self._sources(one, seed, draws.start * slots // total) for one, slots in self._parts]
        for start in range(0, len(draws), size):
            points = np.empty((dimensions, min(size, len(draws) - start)))
            edges = pairwise(points.shape[1] * slots // total for slots in accumulate(self.slots, initial=0))
            for channel, own, (first, last) in zip(self.channels, sources, edges, strict=True):
                channel.draw(own, points[:, first:last])
            yield points

    def weights(self, points: Matrix) -> Floats:
        """The integrand over the density, whose mean is the integral."""
        if not any(isinstance(channel, Radial) for channel in self.channels):  # no other leaves the bounds
            return self._weights_inside(points)
        if (inside := self.integrand.contains(points)).all():
            return self._weights_inside(points)
        weights = np.zeros(inside.size)
        weights[inside] = self._weights_inside(points.compress(inside, axis=1))
        return weights

    @property
    def _parts(self) -> Iterator[tuple[Channel, int]]:
        return zip(self.channels, self.slots, strict=True)

    def _sources(self, channel: Channel, seed: int, start: int) -> list[Source]:
        count = self.integrand.dimensions + isinstance(channel, Radial)
        return [source(self.method, seed, f"axis {axis}", axis, start) for axis in range(count)]

    def _weights_inside(self, points: Matrix) -> Floats:
        density = sum(channel.density(points) * (slots / sum(self.slots)) for channel, slots in self._parts)
        values = self.integrand.finite(points)
        return np.where(density > 0, values / density, 0) if np.ndim(density) else values * np.divide(1, density)
