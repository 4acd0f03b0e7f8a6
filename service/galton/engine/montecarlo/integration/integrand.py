"""The function to integrate, its bounds, and where doubles can be trusted to compute it."""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from galton.engine.errors import Refusal, within
from galton.engine.expressions import Level, Program, Tape, parse, read
from galton.engine.expressions.operations import Value
from galton.engine.job import checkpoint
from galton.engine.montecarlo.enclosures import STEPWISE, Interval, bounds_of
from galton.engine.montecarlo.integration.logarithms import through_logarithms
from galton.engine.shapes import Floats, Mask, Matrix, Range

Points = Iterable[Value]
"""Each variable's values, in order of name. They broadcast against each other."""

PERIODIC = {"%", "cos", "sin", "tan"}
_PARTIAL_FUNCTIONS = {"^", "acos", "asin", "log", "log10", "log1p", "log2", "sqrt"}
_GROWING = {"*", "^", "cosh", "exp", "expm1", "gamma", "sinh"}
_MOST_PERIODS = 2.0**44
_EPSILON, _LARGEST = 2.0**-52, 1.79e308
_MOST_BLUR = 0.1
_NAMED_IN_A_MESSAGE = 6


class Integrand:
    """Variables that the expression does not use are set aside: their lengths multiply to `factor`.

    `root` and `steps` are the expression as written, whose form is read. `value` is the step that computes it.
    """

    def __init__(self, text: str, bounds: Mapping[str, Range]) -> None:
        self.text, self.tape = text, Tape()
        with within("integrand"):
            self.value = self.root = read(self.tape, parse(text), bounds)
            self._program = Program(self.tape, [self.value])
            if any(isinstance(one, Level) for one in self._program.inputs):
                raise Refusal("The variables of an integral are numbers, and cannot equal quoted text.", "expression")
        lengths = {name: bounds[name].ends[1] - bounds[name].ends[0] for name in sorted(bounds)}
        used = set(self._program.inputs)
        self.names = [name for name in lengths if name in used or lengths[name] == math.inf] or [min(lengths)]
        self.factor = math.prod(lengths[name] for name in sorted(lengths.keys() - self.names))
        self.is_empty = 0 in lengths.values()
        self.low, self.high = np.array([bounds[name].ends for name in self.names]).T
        self.steps = {index: self.tape.steps[index] for index in self.tape.needed_for(self.root)}

    @property
    def dimensions(self) -> int:
        return len(self.names)

    @cached_property
    def volume(self) -> float:
        return float(np.prod(self.high - self.low))

    @cached_property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.high - self.low).all())

    @cached_property
    def operations(self) -> set[str]:
        return {step.operation for step in self.steps.values()}

    @cached_property
    def enclosures(self) -> dict[int, Interval]:
        """Proven bounds on each step's values."""
        ends = zip(self.low.tolist(), self.high.tolist(), strict=True)
        return bounds_of(self.steps, dict(zip(self.names, ends, strict=True)))

    def in_logarithms(self) -> Integrand:
        """The same, computed more slowly, but with no product or power that overflows or underflows on the way."""
        twin = self._twin()
        twin.value = through_logarithms(self.tape, self.root)
        twin._program = Program(self.tape, [twin.value])
        return twin

    def between(self, low: float, high: float) -> Integrand:
        """The same function of one variable, with other bounds."""
        twin = self._twin()
        twin.low, twin.high = np.array([low]), np.array([high])
        return twin

    def evaluate(self, program: Program, points: Points) -> list[Floats]:
        """Any steps of the tape, each with one value for every point."""
        checkpoint()
        inputs = dict(zip(self.names, points, strict=True))
        shapes = {values.shape for values in inputs.values()} - {()}
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        return [one if np.shape(one) == shape else np.broadcast_to(one, shape) for one in program(inputs)]

    def __call__(self, points: Points) -> Floats:
        return self.evaluate(self._program, points)[0]

    def finite(self, points: Matrix) -> Floats:
        """The values, with 0 right on a pole and where a step overflows. The survey accounts for both."""
        values = self(points)
        if math.isfinite(values.sum()):
            return values
        self._require_defined(points[:, np.isnan(values)])
        return np.where(np.isfinite(values), values, 0.0)

    def sizes(self, points: Points) -> Floats:
        """The absolute values, or NaN where overflow or rounding error decides them."""
        values, jiggled = self.evaluate(self._with_rounding_errors, points)
        sizes = np.abs(values)
        return np.where((np.abs(jiggled - values) <= _MOST_BLUR * sizes) & (sizes < np.inf), sizes, np.nan)

    def ceilings(self, points: Points) -> Floats:
        """About the most that the absolute values can be, for all their rounding errors."""
        return np.abs(self.evaluate(self._with_rounding_errors, points)).max(axis=0)

    def contains(self, points: Matrix) -> Mask:
        return ((self.low <= points.T) & (self.high >= points.T)).all(axis=-1).T

    def place(self, point: Iterable[float]) -> str:
        named = [f"{name} = {value:.6g}" for name, value in zip(self.names, point, strict=True)]
        return ", ".join(named[:_NAMED_IN_A_MESSAGE]) + (", …" if len(named) > _NAMED_IN_A_MESSAGE else "")

    def _twin(self) -> Integrand:
        twin = copy(self)
        for cached in ("volume", "is_bounded", "enclosures", "_with_rounding_errors"):
            vars(twin).pop(cached, None)
        return twin

    @cached_property
    def _with_rounding_errors(self) -> Program:
        """The value, and the value when every step errs by a few last digits and stops short of overflow."""
        tape, jiggled, exact = self.tape, dict[int, int](), set[int]()
        for index in tape.needed_for(self.value):
            operation, arguments, *_ = tape.steps[index]
            again = tape.apply(operation, *(jiggled[one] for one in arguments)) if arguments else index
            if operation in STEPWISE or (operation != "input" and exact.issuperset(arguments)):
                exact.add(index)
            else:
                again = tape.apply("*", again, tape.number(1 + (-1) ** index * (2 + index**2 % 13) * _EPSILON))
            if operation == "^" and (tape.constant(arguments[1]) or 0) < 0:  # it underflows where a divisor overflows
                again = tape.apply("+", again, tape.number(1 / _LARGEST))
            if operation in PERIODIC:
                again = tape.apply("+", again, self._lost_phase(operation, *arguments))
            jiggled[index] = tape.apply("min", again, tape.number(_LARGEST)) if operation in _GROWING else again
        return Program(tape, [self.value, jiggled[self.value]])

    def _lost_phase(self, operation: str, *arguments: int) -> int:
        """A large error wherever a period is only a few last digits. A jiggled value there may agree by chance."""
        apply, number = self.tape.apply, self.tape.number
        period = apply("abs", arguments[1]) if operation == "%" else number(math.pi)
        is_lost = apply(">", apply("abs", arguments[0]), apply("*", period, number(_MOST_PERIODS)))
        return apply("*", is_lost, period)

    def _require_defined(self, points: Matrix) -> None:
        """Refuse a function outside its domain, unless the point is within rounding of a bound."""
        margin = 16 * _EPSILON * np.abs(points.T)
        points = points[:, ((points.T - margin > self.low) & (points.T + margin < self.high)).all(axis=1)]
        for index, step in self.steps.items():
            if step.operation in _PARTIAL_FUNCTIONS:
                value, *arguments = self.evaluate(Program(self.tape, [index, *step.arguments]), points)
                if (outside := np.isnan(value) & np.isfinite(arguments).all(axis=0)).any():
                    detail = f"`{step.operation}` is undefined at {self.place(points[:, outside.argmax()])}."
                    advice = "Narrow the bounds, or write `if(condition, value, 0)`."
                    raise Refusal(f"{detail} {advice}", "not_finite", "#/integrand")
