"""Gauss rules for integrals and for sums over whole numbers. An integral is a sum of endlessly many terms."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from galton.engine.distributions.tails import Formula
from galton.engine.shapes import Floats, Matrix


@lru_cache(4096)
def _rule(terms: float, order: int) -> Matrix:
    """Nodes in (0, 1) and weights, for the mean of equally spaced terms (Golub and Welsch 1969)."""
    degree = np.arange(1.0, order)
    links = degree * np.sqrt(np.maximum(1 - (degree / terms) ** 2, 0) / (4 * degree**2 - 1))
    nodes, vectors = np.linalg.eigh(np.diag(links, -1))
    return np.array([(nodes + 1) / 2, vectors[0] ** 2])


def weighted_nodes(
    log_density: Formula, low: Floats, high: Floats, *parameters: Any, discrete: bool, order: int = 12
) -> tuple[Matrix, Matrix]:
    """For each window (low, high], a column of distances from `low`, and the log of the probability at each."""
    width = high - low
    if discrete:
        counts, which = np.unique(np.clip(width, 1, 2.0**30), return_inverse=True)
        nodes, weights = np.stack([_rule(count, order) for count in counts.tolist()], axis=-1)[..., which]
    else:
        nodes, weights = _rule(math.inf, order)[..., None]
    distances = nodes * width + discrete / 2
    return distances, log_density(low + distances, *parameters) + np.log(weights) + np.log(width)
