"""A flat list of steps in which every common part stands once, and constants are worked out."""

import math
from typing import NamedTuple

import numpy as np

from galton.engine.expressions.operations import COMPARISONS, OPERATIONS

_LARGEST_POWER_BY_PRODUCTS = 16


class Level(NamedTuple):
    """An input that is 1 where a category has this level, and 0 elsewhere."""

    name: str
    text: str


Input = str | Level


class Step(NamedTuple):
    operation: str
    """A key of `OPERATIONS`, "number" or "input"."""
    arguments: tuple[int, ...] = ()
    value: float = 0.0
    input: Input = ""


class Tape:
    """Builds steps and returns their indices. A step only refers to earlier ones."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._index_of: dict[Step, int] = {}

    def copy(self) -> Tape:
        twin = Tape()
        twin.steps, twin._index_of = self.steps.copy(), self._index_of.copy()
        return twin

    def number(self, value: float) -> int:
        return self._add(Step("number", value=float(value) + 0.0))

    def input(self, name: Input) -> int:
        return self._add(Step("input", input=name))

    def apply(self, operation: str, *arguments: int) -> int:
        constants = [self.constant(argument) for argument in arguments]
        if None not in constants:
            with np.errstate(all="ignore"):
                return self.number(OPERATIONS[operation](*map(np.float64, constants)))
        match operation, *constants:
            case ("+" | "-", None, 0) | ("*" | "/" | "^" | "chain", None, 1):
                return arguments[0]
            case ("+", 0, None) | ("*" | "chain", 1, None):
                return arguments[1]
            case ("chain", 0, None) | ("chain", None, 0):
                return self.number(0)
            case ("chain", float(factor), None) | ("chain", None, float(factor)) if math.isfinite(factor):
                return self.apply("*", *arguments)
            case "^", None, 0.5:
                return self.apply("sqrt", arguments[0])
            case "^", None, float(power) if power.is_integer() and 0 < abs(power) <= _LARGEST_POWER_BY_PRODUCTS:
                return self._whole_power(arguments[0], int(power))
            case "if", float(condition), _, _ if not math.isnan(condition):
                return arguments[1 if condition else 2]
        return self._add(Step(operation, arguments))

    def constant(self, index: int) -> float | None:
        step = self.steps[index]
        return step.value if step.operation == "number" else None

    def is_truth(self, index: int) -> bool:
        """Whether a step is true or false by its form."""
        step = self.steps[index]
        return step.operation in COMPARISONS or step.operation == "and" or isinstance(step.input, Level)

    def needed_for(self, *outputs: int) -> list[int]:
        """The steps that these depend on, themselves included, in order."""
        needed, waiting = set(outputs), list(outputs)
        while waiting:
            fresh = set(self.steps[waiting.pop()].arguments) - needed
            needed |= fresh
            waiting.extend(fresh)
        return sorted(needed)

    def inputs_of(self, *outputs: int) -> list[Input]:
        steps = (self.steps[index] for index in self.needed_for(*outputs))
        return [step.input for step in steps if step.operation == "input"]

    def _whole_power(self, base: int, power: int) -> int:
        """Products are several times quicker than `pow`."""
        if power < 0:
            return self.apply("/", self.number(1), self._whole_power(base, -power))
        if power == 1:
            return base
        return self.apply("*", self._whole_power(base, power // 2), self._whole_power(base, power - power // 2))

    def _add(self, step: Step) -> int:
        index = self._index_of.setdefault(step, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return index
