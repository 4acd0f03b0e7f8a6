"""Guesses at parameters, scaled by the data and by where each parameter stands in the formula.

A curve only has a shape where its parts are in balance: where an exponent changes by about 1 between rows, or
two terms of a sum are alike in size, or cancel. So a parameter is followed up through the formula, and at each
such place it is solved for the value that strikes the balance at rows picked at random. Units drop out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from galton.engine.expressions.operations import COMPARISONS, OPERATIONS, Value
from galton.engine.regression.nonlinear.chances import Chances
from galton.engine.regression.nonlinear.equation import PRODUCTS, SUMS, WAVES
from galton.engine.shapes import Floats, Matrix

_ONE = np.float64(1)  # unlike a float, it may be divided by 0
_MOST_PLACES = 6
_MOST_STEPS_FOLLOWED = 2_000
_MEETINGS = {*COMPARISONS, "max", "min", "atan2", "%"}
_OF_RATIOS = {"log", "log10", "log2", "gamma", "lgamma", "^"}
_INVERSES: dict[str, Callable[[Value], Value]] = {
    "exp": lambda value: np.log(np.abs(value)),
    "log": np.exp,
    "log10": partial(np.power, 10.0),
    "log2": np.exp2,
}


@dataclass(frozen=True)
class _Trail:
    """The value of `step` is `factor * u^power + rest`, and `undo` turns `u` into the parameter."""

    step: int
    factor: Value = _ONE
    power: Value = 1.0
    rest: Value = None
    undo: Callable[[Value], Value] = np.asarray
    is_exact: bool = True
    """False once a factor that is not yet known has been passed over."""

    def solved(self, value: Value) -> Floats:
        """The parameter at which `u^power` is this value."""
        sign = np.where(self.power % 2 == 1, np.sign(value), 1)
        return self.undo(sign * np.abs(value) ** (1 / self.power))

    def through(self, step: int, inverse: Callable[[Value], Value]) -> _Trail:
        """The trail past a function that is the same in every row."""
        return _Trail(step, undo=lambda value: self.solved(inverse(value) / np.ravel(self.factor)))


class Places:
    """One parameter's guesses from every place where it counts. Arrays have a row for each of `Chances.rows`."""

    def __init__(self, chances: Chances, points: Matrix, known: set[int]) -> None:
        self._chances, self._equation, self._count = chances, chances.problem.equation, len(points)
        self._scatter = partial(chances.scatter, len(points))
        self._rows = rows = chances.rows(len(points))
        inputs = {name: values[rows] for name, values in chances.problem.columns.items()}
        inputs |= {self._equation.parameters[position]: points[:, position] for position in known}
        self._values: dict[int, Value] = {}
        """The steps that are known. A sum counts as the part of it that is."""
        for index in self._equation.steps:
            step = self._equation.tape.steps[index]
            arguments = [self._values.get(argument) for argument in step.arguments]
            if not arguments:
                self._values[index] = np.float64(step.value) if step.operation == "number" else inputs.get(step.input)
            elif all(one is not None for one in arguments):
                self._values[index] = OPERATIONS[step.operation](*arguments)
            elif step.operation in SUMS and any(one is not None for one in arguments):
                self._values[index] = OPERATIONS[step.operation](*(0 if one is None else one for one in arguments))

    def guesses(self, position: int) -> Floats:
        found: list[Floats] = []
        trails = [_Trail(self._equation.parameter_steps[position])]
        for trail in islice(trails, _MOST_STEPS_FOLLOWED):  # the list grows as it is read
            for outcome in self._onward(trail):
                if isinstance(outcome, _Trail):
                    trails.append(outcome)
                else:
                    found.append(outcome)
            if len(found) >= _MOST_PLACES:
                break
        return self._chances.mixed(*found) if found else np.full(self._count, np.nan)

    def _onward(self, trail: _Trail) -> Iterator[_Trail | Floats]:
        equation = self._equation
        users = equation.users[trail.step]
        if trail.rest is not None and not (users and all(equation.operation(user) in SUMS for user in users)):
            if users:
                yield self._balanced(trail, -trail.rest)
            if users and np.ndim(trail.factor) < 2:
                return
            trail = replace(trail, rest=None)
        if trail.step == equation.output and trail.is_exact:
            level = self._chances.problem.y[self._rows] / trail.factor
            yield trail.solved(level[0] * self._scatter(0.7, 0.9))
        for user in users:
            yield from self._at(user, trail)

    def _at(self, user: int, trail: _Trail) -> Iterator[_Trail | Floats]:
        step = self._equation.tape.steps[user]
        operation, is_first, is_last = step.operation, *(step.arguments[end] == trail.step for end in (0, -1))
        other = self._values.get(step.arguments[-1 if is_first else 0])
        onward, factor, is_constant = replace(trail, step=user), trail.factor, np.ndim(trail.factor) < 2
        if operation in SUMS:
            own, others = (1, 1) if operation == "+" else (1, -1) if is_first else (-1, 1)
            parts = [sign * part for sign, part in ((own, trail.rest), (others, other)) if part is not None]
            yield replace(onward, factor=own * factor, rest=sum(parts) if parts else None)
        elif operation == "sqrt" or (operation == "*" and is_first and is_last):
            power = 0.5 if operation == "sqrt" else 2
            yield replace(onward, factor=np.abs(factor) ** power, power=trail.power * power)
        elif operation in ("negative", "abs", "if"):
            yield replace(onward, factor=-factor if operation == "negative" else factor)
        elif operation in PRODUCTS:
            onward = replace(onward, is_exact=trail.is_exact and other is not None)
            other = 1 if other is None else other
            if operation == "/" and is_last:
                yield replace(onward, factor=other / factor, power=-trail.power)
            else:
                yield replace(onward, factor=OPERATIONS[operation](factor, other))
        elif operation in _MEETINGS and other is not None and np.any(other):
            yield self._balanced(trail, other)
        elif operation in _MEETINGS:
            yield onward
        elif operation == "^":
            yield from self._at_power(user, trail, other, is_base=is_first)
        elif is_constant and operation in _INVERSES and user not in self._equation.varying:
            yield trail.through(user, _INVERSES[operation])
        elif operation in WAVES and not is_constant:
            advance = self._chances.radians(user, self._count) * self._scatter(0, 0.7)
            yield trail.solved(advance / np.ptp(factor, axis=0))
        elif operation in _OF_RATIOS:
            yield trail.solved(self._scatter(1.2) / self._full(factor)[0])
        else:
            yield self._spread(trail, factor)

    def _at_power(self, user: int, trail: _Trail, other: Value, *, is_base: bool) -> Iterator[_Trail | Floats]:
        is_constant, varies = np.ndim(trail.factor) < 2, user in self._equation.varying
        if not is_base:
            logarithm = np.nan if other is None else np.log(np.abs(other))
            if other is not None and not varies:
                yield trail.through(user, lambda value: np.log(np.abs(value)) / logarithm)
            else:
                yield self._spread(trail, trail.factor * logarithm)
            if is_constant:
                yield trail.solved(self._scatter(0.9, 0.6) / trail.factor)
        elif is_constant and np.ndim(other) == 2:
            yield trail.through(user, np.exp).undo(self._scatter(1.5, 0.5) / np.ptp(other, axis=0))
        elif is_constant and other is not None and not varies:
            yield replace(trail, step=user, factor=np.abs(trail.factor) ** other, power=trail.power * other)
        else:
            yield trail.solved(self._scatter(1.2) / self._full(trail.factor)[0])

    def _spread(self, trail: _Trail, factor: Value) -> Floats:
        """Guesses by which a function's argument changes by about 1 between two rows, or is about 1."""
        first, second = self._full(factor)[:2]
        change = np.abs(first - second)
        change = np.where((change > 0) & np.isfinite(change), change, np.abs(first))
        size = self._chances.mixed(change, change, change, np.abs(first))
        return trail.solved(self._scatter(1.5, 0.6) ** np.rint(np.maximum(np.abs(trail.power), 1)) / size)

    def _balanced(self, trail: _Trail, other: Value) -> Floats:
        """Guesses by which the term equals `other` among the rows or just outside them, or is like it in size."""
        first, second = self._full(other / trail.factor)[:2]
        alike = np.abs(first) * self._scatter(1.5, 0.6)
        if np.ndim(other) < 2 and np.ndim(trail.factor) < 2:
            return trail.solved(alike)
        gap, random = second - first, self._chances.random
        inside = first + gap * random.random(self._count) ** 4
        outside = first + gap * self._scatter(2, 0.5)
        modest = np.diff(self._full(other)[:2], axis=0)[0] / self._full(trail.factor)[0] * self._scatter(1.5, 0.5) / 4
        choices = [inside, inside, outside, alike] if np.ndim(trail.factor) < 2 else [outside, alike, alike, modest]
        return trail.solved(self._chances.mixed(*choices, alike))

    def _full(self, value: Value) -> Matrix:
        return np.broadcast_to(value, self._rows.shape)
