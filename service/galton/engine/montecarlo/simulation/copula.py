"""Correlated inputs: correlated normal numbers, carried to each input's own distribution."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import special

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.sampling import draw_member
from galton.engine.kernels import In2, Out, kernel
from galton.engine.montecarlo.simulation.correlations import normal_factor
from galton.engine.montecarlo.simulation.specs import Correlation
from galton.engine.montecarlo.simulation.variables import Block, Fixed, Variable
from galton.engine.shapes import Floats, Matrix

_FARTHEST, _PIECES_PER_UNIT = 8, 128


class Copula(Variable):
    def __init__(self, distributions: Mapping[str, Distribution], correlations: Sequence[Correlation], n: int) -> None:
        super().__init__(min(distributions))
        self.names, self.distributions = sorted(distributions), distributions
        self.coordinates = [(name, 0) for name in self.names]
        members = {name: Fixed(name, distributions[name], n, rising=True) for name in self.names}
        self._samplers = [member.sampler for member in members.values()]
        self._factor = normal_factor(members, correlations)

    def draw(self, block: Block) -> Sequence[Floats]:
        independent = np.empty((len(self.names), block.size))
        for row, name in zip(independent, self.names, strict=True):
            row[:] = draw_member(block.chance.uniforms(name, block.size), "normal", 0.0, 1.0)
        uniforms = self._factor @ independent
        _to_uniforms(_normal_cdf_pieces(), uniforms.reshape(-1))
        return [quantile(row) for quantile, row in zip(self._samplers, uniforms, strict=True)]


@cache
def _normal_cdf_pieces() -> Matrix:
    """Hermite cubics, ten times quicker than `ndtr`. They err by under 1e-11, and by under 1e-7 of the lower tail."""
    z = np.arange(-_FARTHEST * _PIECES_PER_UNIT, _FARTHEST * _PIECES_PER_UNIT + 2) / _PIECES_PER_UNIT
    cdf, slope = special.ndtr(z), np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / _PIECES_PER_UNIT
    rise, left, right = np.diff(cdf), slope[:-1], slope[1:]
    return np.column_stack([cdf[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


@kernel
def _to_uniforms(pieces: In2[np.float64], normals: Out[np.float64]) -> None:
    for index in range(normals.size):
        place = (min(max(normals[index], -_FARTHEST), _FARTHEST) + _FARTHEST) * _PIECES_PER_UNIT
        piece = np.uint32(place)
        x = place - piece
        normals[index] = pieces[piece, 0] + x * (pieces[piece, 1] + x * (pieces[piece, 2] + x * pieces[piece, 3]))
