"""Seeded random streams. Each is named by labels, so adding one never changes another."""

import hashlib
import secrets

import numpy as np
from numpy.typing import NDArray

from galton.engine.kernels import Out, Out2, helper, kernel
from galton.engine.shapes import Floats

LARGEST_SEED = 2**53 - 1
LANES = 64
_WARM_UP_STEPS = 12  # as in NumPy's seeding of SFC64
_EXPONENT_OF_ONE = np.uint64(0x3FF << 52)
_ONE_LESS_HALF_A_STEP = 1 - 2.0**-53


def new_seed() -> int:
    return secrets.randbelow(LARGEST_SEED + 1)


@helper
def _step(state: Out2[np.uint64], lane: int) -> np.uint64:
    a, b, c, counter = state[0, lane], state[1, lane], state[2, lane], state[3, lane]
    output = a + b + counter
    state[0, lane] = b ^ (b >> np.uint64(11))
    state[1, lane] = c + (c << np.uint64(3))
    state[2, lane] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + output
    state[3, lane] = counter + np.uint64(1)
    return output


@kernel
def _fill_bits(state: Out2[np.uint64], out: Out[np.uint64]) -> None:
    for start in range(0, out.size, LANES):
        row = out[start : start + LANES]
        for lane in range(row.size):
            row[lane] = _step(state, lane)


@kernel
def _fill_uniforms(state: Out2[np.uint64], out: Out[np.float64]) -> None:
    for start in range(0, out.size, LANES):
        row = out[start : start + LANES]
        for lane in range(row.size):
            one_to_two = np.uint64((_step(state, lane) >> np.uint64(12)) | _EXPONENT_OF_ONE).view(np.float64)
            row[lane] = one_to_two - _ONE_LESS_HALF_A_STEP


class Stream:
    """SFC64 generators stepped side by side, so that they fill vector registers. Each lane is NumPy's SFC64."""

    def __init__(self, seed: int, *labels: str | int) -> None:
        key = hashlib.shake_128(ascii((seed, *map(str, labels))).encode()).digest(3 * 8 * LANES)
        self.state = np.ones((4, LANES), np.uint64)
        self.state[:3] = np.frombuffer(key, "<u8").reshape(3, LANES)
        self.bits(_WARM_UP_STEPS * LANES)

    def bits(self, n: int) -> NDArray[np.uint64]:
        out = np.empty(n, np.uint64)
        _fill_bits(self.state, out)
        return out

    def uniforms(self, n: int) -> Floats:
        """Odd multiples of 2^-53: never 0 or 1, and `1 - u` is exact."""
        out = np.empty(n)
        _fill_uniforms(self.state, out)
        return out

    def generator(self) -> np.random.Generator:
        """NumPy's samplers, for shuffles and other small needs."""
        return np.random.Generator(np.random.SFC64(self.bits(4).tolist()))
