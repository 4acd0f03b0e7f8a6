"""The parameters that need no search, since linear least squares gives them once the others are known.

These are the ones that enter linearly (Golub and Pereyra 1973), and phases: `a*sin(u + phase)` is a linear
combination of `sin(u + guess)` and `cos(u + guess)`.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from galton.engine.expressions import Program, Tape, differentiate
from galton.engine.job import checkpoint
from galton.engine.regression.nonlinear.equation import Equation


class Phase(NamedTuple):
    position: int
    wave: int
    rate: Program
    """Radians for each unit of the parameter."""
    is_shift: bool
    """Whether the rate depends on other parameters, as in `sin(w*(x - x0))`."""


class Separation:
    """`bounded` and `held` are positions of parameters. Those `held` are treated as nonlinear, whatever they are."""

    def __init__(self, equation: Equation, bounded: frozenset[int], held: frozenset[int]) -> None:
        self._equation, self._tape = equation, equation.tape.copy()
        tape, everyone = self._tape, range(len(equation.parameters))
        columns = self._linear_columns(held | equation.jumping)
        offset = self._replaced(equation.output, {equation.parameter_steps[one]: tape.number(0) for one in columns})
        self.linear = list(columns)
        self.phases = [phase for position in everyone if (phase := self._phase(position))]

        self.rotations: list[tuple[int, Phase]] = []
        """The phases that are solved for, each after the position of its amplitude."""
        quadratures = []
        for phase in self.phases:
            amplitude = self._amplitude(phase, columns, offset)
            is_taken = amplitude in dict(self.rotations) or {amplitude, phase.position} & bounded
            if amplitude is not None and not is_taken:
                self.rotations.append((amplitude, phase))
                quadratures.append(self._replaced(columns[amplitude], {phase.wave: self._quarter_on(phase.wave)}))

        self.solved = self.linear + [phase.position for _, phase in self.rotations]
        self.searched = [position for position in everyone if position not in self.solved]
        self.signed = [one for one in self.searched if all(one != phase.position for phase in self.phases)]
        """The searched parameters whose sign means something, which a phase's does not."""
        self.basis = Program(tape, [*columns.values(), *quadratures, offset])
        self.jacobian = equation.slopes_by(self.solved + self.searched)
        terms = (self._used_by(step) & set(self.searched) for step in (*columns.values(), offset))
        self.terms = [list(term) for term in dict.fromkeys(tuple(sorted(term)) for term in terms) if term]
        """The searched parameters of each term, such as a peak's centre and width."""
        self.prefactors = [position for position in self.searched if self._is_prefactor(position)]

    def _used_by(self, step: int) -> set[int]:
        inputs = set(self._tape.inputs_of(step))
        return {position for position, name in enumerate(self._equation.parameters) if name in inputs}

    def _linear_columns(self, excluded: frozenset[int]) -> dict[int, int]:
        columns: dict[int, int] = {}
        for position, name in enumerate(self._equation.parameters):
            checkpoint()
            slope = differentiate(self._tape, self._equation.output, name)
            if position not in excluded and self._used_by(slope).isdisjoint([position, *columns]):
                columns[position] = slope
        return columns

    def _phase(self, position: int) -> Phase | None:
        """A parameter that does nothing but move one sine or cosine along."""
        equation, tape = self._equation, self._tape
        waves = [wave for wave in equation.waves if position in equation.parameters_under[wave]]
        if len(waves) != 1 or equation.operation(wave := waves[0]) == "tan":
            return None
        rate = differentiate(tape, tape.steps[wave].arguments[0], equation.parameters[position])
        elsewhere = self._used_by(self._replaced(equation.output, {wave: tape.input("")}))
        if position in elsewhere | self._used_by(rate) or not set(tape.inputs_of(rate)) <= set(equation.parameters):
            return None
        return Phase(position, wave, Program(tape, [rate]), is_shift=tape.constant(rate) is None)

    def _amplitude(self, phase: Phase, columns: Mapping[int, int], offset: int) -> int | None:
        """The linear parameter whose column, and no other, is proportional to the phase's wave."""
        tape = self._tape
        touched = [position for position, column in columns.items() if phase.position in self._used_by(column)]
        # A jump has no slope, and so would pass for straight.
        if len(touched) != 1 or phase.position in self._used_by(offset) | self._equation.jumping:
            return None
        column = self._replaced(columns[touched[0]], {phase.wave: tape.input("")})
        is_straight = "" not in tape.inputs_of(differentiate(tape, column, ""))
        is_zero_at_zero = tape.constant(self._replaced(column, {tape.input(""): tape.number(0)})) == 0
        return touched[0] if is_straight and is_zero_at_zero else None

    def _quarter_on(self, wave: int) -> int:
        tape, step = self._tape, self._tape.steps[wave]
        if step.operation == "sin":
            return tape.apply("cos", *step.arguments)
        return tape.apply("negative", tape.apply("sin", *step.arguments))

    def _is_prefactor(self, position: int) -> bool:
        """Whether it multiplies a fitted exponential or power, and so trades against it on a log scale."""
        equation, own = self._equation, self._equation.parameter_steps[position]
        negated = [user for user in equation.users[own] if equation.operation(user) == "negative"]
        return any(
            equation.operation(other) in ("exp", "^") and equation.parameters_under[other] - {position}
            for step in (own, *negated)
            for user in equation.users[step]
            if equation.operation(user) in ("*", "/")
            for other in equation.tape.steps[user].arguments
        )

    def _replaced(self, output: int, replacements: Mapping[int, int]) -> int:
        """The step with others put in place of some of its parts. Whatever a zero multiplies drops out."""
        tape, new = self._tape, dict(replacements)
        for index in tape.needed_for(output):
            step = tape.steps[index]
            if index not in new and any(argument in new for argument in step.arguments):
                new[index] = _simplified(tape, step.operation, [new.get(one, one) for one in step.arguments])
        return new.get(output, output)


def _simplified(tape: Tape, operation: str, arguments: list[int]) -> int:
    zero = tape.number(0)
    factors = arguments if operation in ("*", "chain") else arguments[:1] if operation == "/" else []
    return zero if zero in factors else tape.apply(operation, *arguments)


@lru_cache(maxsize=64)
def separation_of(equation: Equation, bounded: frozenset[int], held: frozenset[int] = frozenset()) -> Separation:
    return Separation(equation, bounded, held)
