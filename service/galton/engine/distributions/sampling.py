"""Draws as quantiles of uniform numbers: the one path for random, stratified and correlated inputs."""

from collections.abc import Callable

from galton.engine.distributions.distribution import Distribution
from galton.engine.shapes import Floats

Sampler = Callable[[Floats], Floats]
"""Turns uniform numbers into draws, rising with them. It may overwrite its argument, and can be pickled."""


def sampler(distribution: Distribution, n: int) -> Sampler:
    """The quickest way to make `n` draws in all."""
    return distribution.quantile
