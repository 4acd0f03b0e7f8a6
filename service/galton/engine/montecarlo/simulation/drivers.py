"""Which inputs an output rises and falls with: their rank correlations."""

import math
from collections.abc import Mapping

import numpy as np

from galton.engine.job import reserve
from galton.engine.kernels import In, Out, kernel
from galton.engine.montecarlo.simulation.simulator import Simulator
from galton.engine.results import warn
from galton.engine.run import run
from galton.engine.shapes import Floats

_MOST_DRAWS, _MOST_CELLS = 2**18, 2**24


def find_drivers(simulator: Simulator, seed: int, n: int) -> Mapping[str, dict[str, float]]:
    """For each output, by input. Ranks need every draw at once, so a long run gives only its first."""
    inputs, outputs = sorted(simulator.variable_of), list(simulator.steps)
    size = min(n, _MOST_DRAWS, _MOST_CELLS // (len(inputs) + len(outputs)))
    reserve(8 * size * 8, "the ranks")
    ranks = simulator.table(seed, size)
    for _ in run(_to_ranks, list(ranks)):
        pass
    correlations = np.array(list(run(lambda row: ranks[: len(inputs)] @ row, list(ranks[len(inputs) :]))))
    if np.isnan(correlations).any():
        message = f"An input or output that does not vary in the first {size:,} draws has no rank correlation."
        warn("undefined", message, "#/drivers", ["drivers"])
    rows = np.clip(correlations, -1, 1).tolist()
    return {output: dict(zip(inputs, row, strict=True)) for output, row in zip(outputs, rows, strict=True)}


def _to_ranks(values: Floats) -> None:
    _write_ranks(np.argsort(values), values)


@kernel
def _write_ranks(order: In[np.int64], values: Out[np.float64]) -> None:
    """Replace values by their ranks, centred and of length 1. Ties share theirs."""
    n, start, squares = values.size, 0, 0.0
    while start < n:
        stop = start + 1
        while stop < n and values[order[stop]] == values[order[start]]:
            stop += 1
        rank = (start + stop - n) / 2
        for place in range(start, stop):
            values[order[place]] = rank
        squares += (stop - start) * rank * rank
        start = stop
    for index in range(n):
        values[index] /= math.sqrt(squares)
