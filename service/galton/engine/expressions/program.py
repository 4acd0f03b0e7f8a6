"""The evaluator: steps of a Tape, run on whole blocks of values."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from galton.engine.expressions.operations import OPERATIONS, Value
from galton.engine.expressions.tape import Input, Tape


class _Instruction(NamedTuple):
    operation: str
    arguments: tuple[int, ...]
    result: int
    spent: tuple[int, ...]
    """Intermediate values that nothing needs after this, whose memory can take the result."""


class Program:
    """Inputs are doubles or arrays that broadcast. An output may be a scalar, or an input itself: only read it."""

    def __init__(self, tape: Tape, outputs: Sequence[int]) -> None:
        slot_of = {index: slot for slot, index in enumerate(tape.needed_for(*outputs))}
        steps = [tape.steps[index] for index in slot_of]
        arguments = [tuple(slot_of[index] for index in step.arguments) for step in steps]
        self._outputs = [slot_of[index] for index in outputs]
        self._constants: list[Value] = [np.float64(step.value) for step in steps]
        self._inputs = {step.input: slot for slot, step in enumerate(steps) if step.operation == "input"}
        last_use = {used: slot for slot, uses in enumerate(arguments) for used in uses if arguments[used]}
        last_use |= dict.fromkeys(self._outputs, -1)
        self._instructions = [
            _Instruction(step.operation, uses, slot, tuple(used for used in uses if last_use.get(used) == slot))
            for slot, (step, uses) in enumerate(zip(steps, arguments, strict=True))
            if uses
        ]

    def __len__(self) -> int:
        return len(self._instructions)

    @property
    def inputs(self) -> list[Input]:
        return list(self._inputs)

    def __call__(self, inputs: Mapping[Any, Value]) -> list[Value]:
        values = self._constants.copy()
        for name, slot in self._inputs.items():
            values[slot] = inputs[name]
        for operation, arguments, result, spent in self._instructions:
            function, operands = OPERATIONS[operation], [values[slot] for slot in arguments]
            if spent and type(function) is np.ufunc and _can_hold_result(values[spent[0]], operands):
                values[result] = function(*operands, out=values[spent[0]])
            else:
                values[result] = function(*operands)
            for slot in spent:
                values[slot] = None
        return [values[slot] for slot in self._outputs]


def _can_hold_result(spare: Value, operands: list[Value]) -> bool:
    if type(spare) is not np.ndarray or spare.size < 1024:
        return False
    return all(type(operand) is not np.ndarray or operand.shape == spare.shape for operand in operands)
