"""The random numbers of one chunk, handed out block by block."""

from collections.abc import Mapping

import numpy as np

from galton.engine.montecarlo.points import Method, Source, source
from galton.engine.shapes import Floats
from galton.engine.streams import LANES, Stream

Coordinate = tuple[str, int]
"""An input, and which of its uniform numbers."""


class Chance:
    """Each input has streams of its own, which give the same numbers however the chunk is cut into blocks.

    A second `copy` is independent of the first, and takes further Sobol dimensions.
    """

    def __init__(self, method: Method, dimensions: Mapping[Coordinate, int], seed: int, start: int, copy: int) -> None:
        self._method, self._dimensions, self._seed, self._start, self._copy = method, dimensions, seed, start, copy
        self._sources: dict[Coordinate, Source] = {}
        self._terms: dict[str, tuple[Stream, Floats]] = {}
        self._generators: dict[str, np.random.Generator] = {}

    def uniforms(self, name: str, n: int, index: int = 0) -> Floats:
        """One number for each draw of a block, spread by the run's method."""
        if (coordinate := (name, index)) not in self._sources:
            dimension = self._dimensions[coordinate] + self._copy * len(self._dimensions)
            label = f"{name}/{index}/{self._copy}"
            self._sources[coordinate] = source(self._method, self._seed, label, dimension, self._start)
        return self._sources[coordinate].uniforms(n)

    def terms(self, name: str, n: int) -> Floats:
        """Any number of independent ones, for the terms of sums."""
        stream, spare = self._terms.get(name) or (self._stream(name, "terms"), np.empty(0))
        numbers = np.concatenate([spare, stream.uniforms((n - spare.size + LANES - 1) // LANES * LANES)])
        self._terms[name] = stream, numbers[n:].copy()
        return numbers[:n]

    def generator(self, name: str) -> np.random.Generator | None:
        """For NumPy's samplers, where they are quicker and no points are stratified."""
        if self._method == "random" and name not in self._generators:
            self._generators[name] = self._stream(name, "generator").generator()
        return self._generators.get(name)

    def _stream(self, name: str, purpose: str) -> Stream:
        return Stream(self._seed, name, purpose, self._copy, self._start)
