"""What a model does at its inputs' most extreme values, which a run's draws may never reach."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from galton.engine.distributions.distribution import LEAST_UNIFORM, Distribution
from galton.engine.expressions import Program, Tape
from galton.engine.job import checkpoint
from galton.engine.montecarlo.enclosures import Interval, bounds_of
from galton.engine.montecarlo.tails import Tails
from galton.engine.shapes import Floats

_FAR_CHANCES = np.array([2.0**-32, 2.0**-42, 2.0**-52])
_HEAVY_GROWTH = 0.99 * 2**5
"""From one of those chances to the next, in a tail that only just lacks a variance."""


@dataclass
class Reach:
    """Bounds on each step in any draw. They are worked out only if needed, since far quantiles can be slow."""

    tape: Tape
    distributions: Mapping[str, Distribution]

    def of(self, step: int) -> Interval:
        return self._bounds[step]

    @cached_property
    def _bounds(self) -> dict[int, Interval]:
        inputs, rarest = {}, np.array([LEAST_UNIFORM])
        for name, law in self.distributions.items():
            checkpoint()
            inputs[name] = law.quantile(rarest).item(), law.upper_quantile(rarest).item()
        return bounds_of(dict(enumerate(self.tape.steps)), inputs)


def inherited_tails(program: Program, typical: Mapping[str, Floats], name: str, law: Distribution) -> list[Tails]:
    """Where each output follows the input `name`, which has no variance, too closely to have one either.

    The input goes ever farther out on each side, while the others keep their `typical` draws.
    """
    checkpoint()
    places = np.concatenate([law.quantile(np.append(0.5, _FAR_CHANCES)), law.upper_quantile(_FAR_CHANCES)])
    found = []
    for values in program({**typical, name: places[:, None]}):
        rows = np.broadcast_to(values, (places.size, typical[name].size))
        moves = (rows[1:] - rows[0]).reshape(2, _FAR_CHANCES.size, -1)
        nearest = moves[:, 0]
        heavy = (moves[:, 1:] / moves[:, :-1] >= _HEAVY_GROWTH).all(axis=1) & (nearest != 0)
        found.append(Tails(bool((heavy & (nearest < 0)).any()), bool((heavy & (nearest > 0)).any())))
    return found
