"""What a model does at its inputs' most extreme values, which a run's draws may never reach."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat, starmap

import numpy as np

from galton.engine.distributions.distribution import LEAST_UNIFORM, Distribution
from galton.engine.expressions import Program, Tape
from galton.engine.job import checkpoint
from galton.engine.montecarlo.enclosures import Interval, bounds_of
from galton.engine.montecarlo.simulation.variables import Block, Variable
from galton.engine.montecarlo.tails import Tails
from galton.engine.shapes import Floats
from galton.engine.streams import Stream

_MOST_TRIED = 64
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


def inherited_tails(program: Program, owner: Mapping[str, Variable], typical: Callable[[], Block]) -> Iterable[Tails]:
    """Where each output follows an input that has no variance too closely to have one either."""
    names = list(map(str, program.inputs))
    shared = {name for one in owner.values() for name in one.needs}  # these cannot be moved alone
    heavy = {name: law for name in names if name not in shared and (law := owner[name].heavy_law(name))}
    if not heavy:
        return repeat(Tails())
    block, coins = typical(), Stream(0, "coins")
    draws = {name: block[name] for name in names}
    for name in names:
        if owner[name].is_binary(name) and (law := owner[name].distributions.get(name)) and law.sd:
            draws[name] = np.round(coins.uniforms(block.size))  # however rare, it may let a tail through
    tried = [name for name in heavy if draws[name].any()][:_MOST_TRIED]
    sides = np.any([_heavy_sides(program, draws, name, heavy[name]) for name in tried], axis=0)
    return starmap(Tails, sides.tolist()) if tried else repeat(Tails())


def _heavy_sides(program: Program, draws: Mapping[str, Floats], name: str, law: Distribution) -> list[list[np.bool]]:
    """For each output, low and high. The input goes ever farther out each way, while the others keep their draws."""
    checkpoint()
    places = np.concatenate([law.quantile(np.append(0.5, _FAR_CHANCES)), law.upper_quantile(_FAR_CHANCES)])
    sides = []
    for values in program({**draws, name: places[:, None]}):
        rows = np.broadcast_to(values, (places.size, draws[name].size))
        moves = (rows[1:] - rows[0]).reshape(2, _FAR_CHANCES.size, -1)
        growing = moves[:, 0][(moves[:, 1:] / moves[:, :-1] >= _HEAVY_GROWTH).all(axis=1)]
        sides.append([(growing < 0).any(), (growing > 0).any()])
    return sides
