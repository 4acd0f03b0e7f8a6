"""The three ways to spread uniform numbers over the draws of a run."""

from typing import Literal, Protocol

import numpy as np

from galton.engine.kernels import In, Out, kernel
from galton.engine.montecarlo.sobol import REPLICATES, Sobol
from galton.engine.shapes import Floats
from galton.engine.streams import Stream

Method = Literal["random", "lhs", "sobol"]

_BELOW_ONE = 1 - 2.0**-53


class Source(Protocol):
    def uniforms(self, n: int) -> Floats:
        """The next `n`, strictly between 0 and 1. Every call but the last asks for a multiple of 64."""


def source(method: Method, seed: int, name: str, dimension: int, start: int) -> Source:
    """One variable's numbers in the chunk that begins at draw `start`. Only Sobol points heed `dimension`."""
    if method == "sobol":
        return Sobol(seed, dimension, start)
    stream = Stream(seed, name, start)
    return stream if method == "random" else LatinHypercube(stream)


class LatinHypercube:
    """Each call gives every replicate one number from each of as many equal strata as it has draws."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def uniforms(self, n: int) -> Floats:
        out = self._stream.uniforms(n)
        _stratify(self._stream.bits((n + 1) // 2).view(np.uint32), out)
        return out


@kernel
def _stratify(choices: In[np.uint32], out: Out[np.float64]) -> None:
    """Move each number into its stratum, while shuffling by Fisher and Yates's inside-out method."""
    strata, longer = divmod(out.size, REPLICATES)
    widths = np.empty(REPLICATES)
    for replicate in range(REPLICATES):
        widths[replicate] = 1 / max(1, strata + (replicate < longer))
    for draw in range(out.size):
        stratum, replicate = draw // REPLICATES, draw % REPLICATES
        value = min((stratum + out[draw]) * widths[replicate], _BELOW_ONE)
        other = np.uint64((np.int64(choices[draw]) * (stratum + 1) >> 32) * REPLICATES + replicate)
        out[draw] = out[other]
        out[other] = value
