"""Sobol indices: the share of an output's variance that each input explains, alone and with the others.

Two independent sets of draws, A and B, are made, and then A again with one input at a time taken from B. The
estimators are those of Saltelli et al. (2010) and Jansen (1999), with errors from the Sobol points' replicates.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from galton.engine.errors import Refusal, listed, pointer_to, quoted
from galton.engine.estimate import Estimate, critical_value
from galton.engine.job import checkpoint, reserve
from galton.engine.kernels import In, Out2, kernel
from galton.engine.montecarlo.driver import Goal, Stopped, accumulate
from galton.engine.montecarlo.margins import replicate_error
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.ranking import Sorted
from galton.engine.montecarlo.simulation.simulator import Simulator, block_size
from galton.engine.montecarlo.simulation.variables import Block, Evenly
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.results import Columns, Described, Result, WarningCode, columns_of, warn
from galton.engine.shapes import Floats

_PILOT = 4096
_FEWEST_TELLING_DRAWS = 10
_NORMAL_KURTOSIS = 3
_ROUNDING = 2.0**-50
_SUMS_AT_ONCE = 8

_Fault = tuple[WarningCode, str]
_CONSTANT: _Fault = ("undefined", "is the same in every draw, up to rounding, so it has no variance to share out")
_RARE: _Fault = ("undefined", "may owe its variance to events too rare in these draws to share it out. Raise `n`")
_HEAVY: _Fault = ("heavy_tail", "has a tail too heavy for its variance to exist or settle. Try its logarithm")


class _Origin(NamedTuple):
    """Products of an output are taken about this centre and in this unit, so that no offset or scale harms them."""

    centre: float
    unit: float


@dataclass(frozen=True)
class Indices(Described):
    """Shares of one output's variance."""

    first_order: dict[str, Estimate]
    """What each input explains alone."""
    total: dict[str, Estimate]
    """What each input explains alone and in its interactions."""


@dataclass(frozen=True, kw_only=True)
class Sensitivity(Result):
    outputs: dict[str, Indices]
    """The indices of each output."""
    n: int
    """The base size used. The model is evaluated on this many draws, times two more than there are inputs."""
    seed: int
    """The seed that repeats the draws."""
    stopped: Stopped
    """What ended the run."""

    def main_table(self) -> Columns:
        entries = [
            (output, name, kind, estimate)
            for output, indices in self.outputs.items()
            for kind, estimates in (("first_order", indices.first_order), ("total", indices.total))
            for name, estimate in estimates.items()
        ]
        outputs, inputs, kinds, rows = zip(*entries, strict=True)
        return {"output": outputs, "input": inputs, "index": kinds, **columns_of(rows)}


@dataclass(frozen=True)
class _Sums:
    moments: list[Moments]
    """Of each output in A and B."""
    swaps: Floats
    """By output, input, kind and replicate. The kinds are the change, its product with B, and its square."""

    def __add__(self, later: _Sums) -> _Sums:
        return _Sums(list(map(add, self.moments, later.moments, strict=True)), self.swaps + later.swaps)


def sensitivity(simulator: Simulator, goal: Goal) -> Sensitivity:
    _require_independent(simulator)
    n, names = simulator.size_for(goal.n), [variable.name for variable in simulator.variables]
    reserve(8 * len(simulator.outputs) * len(names) * 3 * REPLICATES * _SUMS_AT_ONCE, "the indices")
    origins, faults = _pilot(simulator, goal.seed)
    sums = accumulate(partial(_sum_chunk, simulator, goal.seed, origins), Goal(n, goal.seed), lambda sums: ()).summary
    outputs = {}
    for output, moments, origin, fault, swaps in zip(
        simulator.outputs, sums.moments, origins, faults, sums.swaps, strict=True
    ):
        checkpoint()
        if moments.sd <= _ROUNDING * abs(moments.average):
            fault = _CONSTANT
        elif moments.n / moments.shape[1] < _FEWEST_TELLING_DRAWS or output.likely_missed(n):
            fault = fault or _RARE
        if fault:
            warn(fault[0], f"Output {quoted(output.name)} {fault[1]}.", pointer_to("outputs", output.name), ["outputs"])
        kinds = [[Estimate(math.nan)] * len(names)] * 2 if fault else _indices(moments, origin, swaps, goal.confidence)
        numbers = dict.fromkeys(simulator.numbers, Estimate(math.nan) if fault else Estimate(0.0, 0.0, 0.0, 0.0))
        by_input = [dict(sorted((numbers | dict(zip(names, kind, strict=True))).items())) for kind in kinds]
        outputs[output.name] = Indices(*by_input)
    return Sensitivity(outputs=outputs, n=n, seed=goal.seed, stopped="n")


def _require_independent(simulator: Simulator) -> None:
    if not simulator.variables:
        raise Refusal("No input varies, so there is no variance to share out.", pointer="#/inputs")
    for variable in simulator.variables:
        if variable.needs or isinstance(variable, Evenly):
            fault = f"depends on {listed(variable.needs)}" if variable.needs else "is a grid"
            raise Refusal(
                f"Sobol indices need independent random inputs, but {quoted(variable.name)} {fault}. "
                "Restate the model, or use `drivers` of /montecarlo/simulate.",
                pointer=pointer_to("inputs", variable.name),
            )


def _pilot(simulator: Simulator, seed: int) -> tuple[list[_Origin], list[_Fault | None]]:
    """Each output's centre and scale, and why it has no indices if so.

    An output is rounding noise if a slight nudge to the inputs changes it as much as new inputs do.
    """
    [block] = simulator.blocks(seed, _PILOT, range(_PILOT), every_input=True, size=_PILOT)
    smooth = [name for name in simulator.distributions if not simulator.variable_of[name].may_jump(name)]
    outputs, nudged = simulator.evaluate(block), simulator.program(block | {one: _nudged(block[one]) for one in smooth})
    simulator.require_finite(block, outputs)
    origins, faults = [], list[_Fault | None]()
    for output, values, after_nudge in zip(simulator.outputs, outputs, nudged, strict=True):
        moments = Moments.of(values)
        origins.append(_Origin(moments.average, moments.unit if moments.sd else abs(moments.average) or 1.0))
        is_noise = Moments.of(after_nudge - values).sd > moments.sd / 2 > 0
        is_heavy = output.tails(moments, partial(Sorted.of, values)).heavy
        faults.append(_CONSTANT if is_noise else _HEAVY if is_heavy else None)
    return origins, faults


def _nudged(values: Floats) -> Floats:
    return values * (1 + 2.0**-48) + 2.0**-24 * Moments.of(values).sd


def _sum_chunk(simulator: Simulator, seed: int, origins: Sequence[_Origin], draws: range) -> _Sums:
    size = block_size(2 * len(simulator.variable_of) + len(simulator.program))
    blocks = (simulator.blocks(seed, draws.stop, draws, every_input=True, size=size, copy=copy) for copy in (0, 1))
    return reduce(add, map(partial(_sum_block, simulator, origins), *blocks, strict=True))


def _sum_block(simulator: Simulator, origins: Sequence[_Origin], a: Block, b: Block) -> _Sums:
    changes = [{name: b[name] for name in variable.names} for variable in simulator.variables]
    variations = simulator.program.variations(a, changes)
    unchanged = next(variations)
    at_a, at_b = list(map(a.spread, unchanged)), simulator.evaluate(b)
    simulator.require_finite(a, at_a)
    simulator.require_finite(b, at_b)
    swaps = np.zeros((len(origins), len(changes), 3, REPLICATES))
    for index, (change, swapped) in enumerate(zip(changes, variations, strict=True)):
        checkpoint()
        for output, values in enumerate(swapped):
            if values is not unchanged[output]:
                _add_swap(at_a[output], at_b[output], values, *origins[output], swaps[output, index])
        if not math.isfinite(swaps[:, index, 0].sum()):
            simulator.require_finite(a | change, list(map(a.spread, swapped)))
    return _Sums([Moments.of(x, True) + Moments.of(y, True) for x, y in zip(at_a, at_b, strict=True)], swaps)


@kernel
def _add_swap(
    at_a: In[np.float64],
    at_b: In[np.float64],
    swapped: In[np.float64],
    centre: float,
    unit: float,
    sums: Out2[np.float64],
) -> None:
    per_unit, width = 1 / unit, sums.shape[1]
    for start in range(0, swapped.size, width):
        a, b, mixed = at_a[start : start + width], at_b[start : start + width], swapped[start : start + width]
        for replicate in range(width):
            change = (mixed[replicate] - a[replicate]) * per_unit
            sums[0, replicate] += change
            sums[1, replicate] += change * ((b[replicate] - centre) * per_unit)
            sums[2, replicate] += change * change


def _indices(moments: Moments, origin: _Origin, swaps: Floats, confidence: float) -> list[list[Estimate]]:
    """First-order and total. Each is a ratio to the variance, and its error that of the ratio's linear part."""
    n, variance = moments.n // 2, (moments.sd / origin.unit) ** 2 * (1 - 1 / moments.n)
    change, product, square = swaps.transpose(1, 0, 2)
    parts = np.array([product - change * ((moments.average - origin.centre) / origin.unit), square / 2]) / variance
    indices = parts.sum(-1) / n
    errors, skewnesses, df = replicate_error(parts - indices[..., None] * n * moments.variance_shares(), n)
    # Of rare values, few or no pairs are drawn, which the replicates cannot show. One pair would add this much.
    errors = np.maximum(errors, (moments.shape[1] - _NORMAL_KURTOSIS) / n * indices[1])
    # An outlier can pull a ratio either way, so skewed replicates widen both ends, as set in the coverage study.
    reach = critical_value(confidence, df) * errors * (1 + np.abs(skewnesses) / 2 + 8 * skewnesses**2)
    rows = np.stack([indices, errors, indices - reach, indices + reach], axis=-1).tolist()
    return [[Estimate(*row) for row in kind] for kind in rows]
