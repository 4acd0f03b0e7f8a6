"""A stated model, checked and ready to be drawn in blocks."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from galton.engine.errors import Refusal, pointer_to, quoted
from galton.engine.expressions import Program
from galton.engine.job import checkpoint, reserve
from galton.engine.limits import require_at_most
from galton.engine.montecarlo.driver import replay
from galton.engine.montecarlo.points import Method
from galton.engine.montecarlo.simulation.chance import Chance
from galton.engine.montecarlo.simulation.extremes import Reach
from galton.engine.montecarlo.simulation.formulas import Formulas
from galton.engine.montecarlo.simulation.preparing import drawn_names, prepare
from galton.engine.montecarlo.simulation.specs import Correlation, Input
from galton.engine.montecarlo.simulation.traits import describe_outputs
from galton.engine.montecarlo.simulation.variables import Block, Evenly, upstream
from galton.engine.montecarlo.sobol import MOST_DIMENSIONS, balanced_size
from galton.engine.shapes import Floats, Matrix

_CELLS_AT_ONCE = 2**22
_SMALLEST_BLOCK, _LARGEST_BLOCK = 64, 2**17
_INPUTS_SHOWN = 8
_MOST_SWITCHES = 200
_FLAT_IN_PLACES = {"ceil", "floor", "max", "min", "round", "sign"}
_TYPICAL_DRAWS = 256


class Simulator:
    """`n` is about how many draws will be made in all, which decides how much preparation pays."""

    def __init__(
        self,
        inputs: Mapping[str, Input],
        outputs: Mapping[str, str],
        correlations: Sequence[Correlation],
        method: Method,
        n: int,
    ) -> None:
        self.method, self.replicated, self.expressions = method, method != "random", outputs
        self.numbers = {name: float(one) for name, one in sorted(inputs.items()) if isinstance(one, int | float)}
        stated = {name: one for name, one in sorted(inputs.items()) if name not in self.numbers}
        self.formulas = Formulas(drawn_names(stated, self.numbers), self.numbers)
        self.variables = prepare(stated, correlations, self.formulas, n)
        self.has_grid = any(isinstance(one, Evenly) for one in self.variables)
        self.variable_of = {name: one for one in self.variables for name in one.names}
        self.distributions = {name: law for one in self.variables for name, law in one.distributions.items()}
        coordinates = sorted(coordinate for one in self.variables for coordinate in one.coordinates)
        require_at_most(len(coordinates), MOST_DIMENSIONS // 2, "random numbers in one draw", "#/inputs")
        self._dimensions = {coordinate: index for index, coordinate in enumerate(coordinates)}

        self.steps = self.formulas.read_outputs(outputs)
        self.program = Program(self.formulas.tape, list(self.steps.values()))
        self._reach = Reach(self.formulas.tape, self.distributions)

        # An input that only the outputs use is drawn when they come to it, and stays in the cache.
        shared = {name for one in self.variables for name in one.needs}
        used = upstream(self.variables, map(str, self.program.inputs))
        self._on_demand = {one.names[0]: one for one in used if len(one.names) == 1 and one.names[0] not in shared}
        self._drawn_first = [one for one in used if one.names[0] not in self._on_demand]
        in_use = self.program.width + sum(len(one.names) for one in self._drawn_first)
        # Sometimes every input is held at once, and a long program must not take long between checkpoints.
        self.block_size = block_size(max(in_use, len(self.variable_of) // 4, len(self.program) // 8))
        reserve(8 * 2 * in_use * min(self.block_size, n), "the draws")
        typical = cache(lambda: next(self.blocks(0, _TYPICAL_DRAWS, range(_TYPICAL_DRAWS), size=_TYPICAL_DRAWS)))
        self.outputs = describe_outputs(self.steps, self.variables, self._reach, self.program, typical)

    def size_for(self, n: int) -> int:
        """The number of draws that a request for `n` gets."""
        return balanced_size(n) if self.method == "sobol" and not self.has_grid else n

    def blocks(
        self, seed: int, n: int, draws: range, *, every_input: bool = False, size: int = 0, copy: int = 0
    ) -> Iterator[Block]:
        """The inputs in one chunk of a run of `n`. Unless it has `every_input`, a block is evaluated exactly once."""
        chance, size = Chance(self.method, self._dimensions, seed, draws.start, copy), size or self.block_size
        for start in range(0, len(draws), size):
            checkpoint()
            block = Block(chance, draws[start : start + size], n, self._on_demand)
            for variable in self.variables if every_input else self._drawn_first:
                block.update(zip(variable.names, variable.draw(block), strict=True))
            yield block

    def evaluate(self, block: Block) -> list[Floats]:
        return list(map(block.spread, self.program(block)))

    def output_blocks(self, seed: int, n: int, draws: range, switches: bool = False) -> Iterator[list[Floats]]:
        """The outputs in each block, followed if asked for by the switches."""
        program = self._with_switches if switches else self.program
        for block in self.blocks(seed, n, draws):
            yield list(map(block.spread, program(block)))

    def table(self, seed: int, n: int) -> Matrix:
        """A whole run: a row for each drawn input by sorted name, and then one for each output."""
        names = sorted(self.variable_of)
        reserve(8 * n * (len(names) + len(self.outputs)), "the draws")
        table = np.empty((len(names) + len(self.outputs), n))

        def fill(draws: range) -> None:
            for block in self.blocks(seed, n, draws, every_input=True):
                for row, values in zip(table, [*map(block.get, names), *self.program(block)], strict=True):
                    row[block.draws.start : block.draws.stop] = values

        deque(replay(fill, n, portable=False), 0)
        return table

    def refuse_undefined(self, seed: int, n: int, draws: range) -> None:
        for block in self.blocks(seed, n, draws, every_input=True):
            self.require_finite(block, self.evaluate(block))

    @cached_property
    def _with_switches(self) -> Program:
        """A switch is a condition, a step like `max(x, 0)`, or an input that may have atoms.

        While one is stuck, a rare event may be hiding.
        """
        tape = self.formulas.tape
        names = self.variable_of.keys() - {name for name, law in self.distributions.items() if not law.discrete}
        switches = [
            step
            for step in tape.needed_for(*self.steps.values())
            if tape.is_truth(step) or tape.steps[step].operation in _FLAT_IN_PLACES or tape.steps[step].input in names
            if len(set(self._reach.of(step))) > 1  # or nothing can move it
        ]
        return Program(tape, [*self.steps.values(), *switches[:_MOST_SWITCHES]])

    def require_finite(self, inputs: Mapping[str, Floats], outputs: Sequence[Floats]) -> None:
        """Of several outputs at fault, the one that the others are computed from is named."""
        for output, values in sorted(zip(self.outputs, outputs, strict=True), key=lambda one: self.steps[one[0].name]):
            if not (finite := np.isfinite(values)).all():
                draw = int(finite.argmin())
                shown = ", ".join(f"{name} = {inputs[name][draw]:.6g}" for name in output.inputs[:_INPUTS_SHOWN])
                where = f"in a draw with {shown}{', …' * (len(output.inputs) > _INPUTS_SHOWN)}" if shown else "always"
                raise Refusal(
                    f"Output {quoted(output.name)} is {'undefined' if np.isnan(values[draw]) else 'infinite'} {where}. "
                    "Keep the inputs in range with `truncate`, or guard the expression with `if`.",
                    "not_finite",
                    pointer_to("outputs", output.name),
                )


def block_size(arrays: int) -> int:
    """The draws in a block that has this many arrays. Large ones outgrow the cache, but pass the GIL around less."""
    return min(_LARGEST_BLOCK, max(_SMALLEST_BLOCK, power_of_two_within(_CELLS_AT_ONCE // (arrays + 1))))


def power_of_two_within(n: int) -> int:
    return 1 << n.bit_length() >> 1
