"""The evaluator: steps of a Tape, run on whole blocks of values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from galton.engine.expressions.operations import OPERATIONS, Value
from galton.engine.expressions.tape import Input, Tape


class _Instruction(NamedTuple):
    operation: str
    arguments: tuple[int, ...]
    result: int
    fetched: list[tuple[int, Input]]
    """Inputs that nothing needs before this."""
    spent: list[int]
    """Values that nothing needs after this."""
    spare: int | None
    """One of them whose memory can take the result."""


class Program:
    """Inputs are doubles or arrays that broadcast. An output may be a scalar, or an input itself: only read it.

    Each input is looked up once, at its first use, and let go after its last. So a mapping that makes its
    values on demand keeps few in memory.
    """

    def __init__(self, tape: Tape, outputs: Sequence[int]) -> None:
        slot_of = {index: slot for slot, index in enumerate(tape.needed_for(*outputs))}
        steps = [tape.steps[index] for index in slot_of]
        arguments = [tuple(slot_of[index] for index in step.arguments) for step in steps]
        self._outputs = [slot_of[index] for index in outputs]
        self._constants: list[Value] = [np.float64(step.value) for step in steps]
        self._inputs = {step.input: slot for slot, step in enumerate(steps) if step.operation == "input"}
        last_use = {used: slot for slot, uses in enumerate(arguments) for used in uses}
        last_use |= dict.fromkeys(self._outputs, -1)
        unfetched = {slot: name for name, slot in self._inputs.items()}
        self._instructions = []
        for slot, (step, uses) in enumerate(zip(steps, arguments, strict=True)):
            if uses:
                fetched = [(used, unfetched.pop(used)) for used in uses if used in unfetched]
                spent = [used for used in set(uses) if last_use[used] == slot and steps[used].operation != "number"]
                spare = next((used for used in spent if arguments[used]), None)
                self._instructions.append(_Instruction(step.operation, uses, slot, fetched, spent, spare))
        self._bare_inputs = list(unfetched.items())

    def __len__(self) -> int:
        return len(self._instructions)

    @property
    def inputs(self) -> list[Input]:
        return list(self._inputs)

    @property
    def width(self) -> int:
        """About the most values that it holds at once."""
        growth = (1 + len(one.fetched) - len(one.spent) for one in self._instructions)
        return max(accumulate(growth, initial=len(self._bare_inputs)))

    def __call__(self, inputs: Mapping[Any, Value]) -> list[Value]:
        values = self._constants.copy()
        for slot, name in self._bare_inputs:
            values[slot] = inputs[name]
        for operation, arguments, result, fetched, spent, spare in self._instructions:
            for slot, name in fetched:
                values[slot] = inputs[name]
            function, operands = OPERATIONS[operation], [values[slot] for slot in arguments]
            if spare is not None and type(function) is np.ufunc and _can_hold_result(values[spare], operands):
                values[result] = function(*operands, out=values[spare])
            else:
                values[result] = function(*operands)
            for slot in spent:
                values[slot] = None
        return [values[slot] for slot in self._outputs]

    def variations(self, inputs: Mapping[Any, Value], changes: Iterable[Mapping[Any, Value]]) -> Iterator[list[Value]]:
        """The outputs at `inputs`, and then with each change alone. Only what a change reaches is computed again."""
        base = self._changed(self._constants, inputs)
        yield [base[slot] for slot in self._outputs]
        for change in changes:
            values = self._changed(base, change)
            yield [values[slot] for slot in self._outputs]

    def _changed(self, base: list[Value], change: Mapping[Any, Value]) -> list[Value]:
        values, reached = base.copy(), set()
        for name in change.keys() & self._inputs.keys():
            values[self._inputs[name]] = change[name]
            reached.add(self._inputs[name])
        for one in self._instructions:
            if not reached.isdisjoint(one.arguments):
                values[one.result] = OPERATIONS[one.operation](*[values[slot] for slot in one.arguments])
                reached.add(one.result)
                if base is not self._constants:
                    for slot in one.spent:
                        values[slot] = None
        return values


def _can_hold_result(spare: Value, operands: list[Value]) -> bool:
    if type(spare) is not np.ndarray or spare.size < 1024:
        return False
    return all(type(operand) is not np.ndarray or operand.shape == spare.shape for operand in operands)
