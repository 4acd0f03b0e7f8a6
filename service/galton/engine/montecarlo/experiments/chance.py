"""The random words that the experiments use up, one for each dart, game or roll."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from galton.engine.streams import Stream

_BLOCK = 2**14


def words(stream: Stream, n: int) -> Iterator[NDArray[np.uint64]]:
    """`n` words, in blocks that fit the cache."""
    return (stream.bits(min(_BLOCK, n - start)) for start in range(0, n, _BLOCK))
