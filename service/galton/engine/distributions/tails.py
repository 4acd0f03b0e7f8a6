"""The two tails of a family, each accurate in its own right, and ways to derive them from others."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

Formula = Callable[..., Any]
"""Takes the parameters in the family's order, after `x` or `p` if it has one. All arguments broadcast."""

NEARLY_UNDERFLOWING = 1e-280


@dataclass(frozen=True)
class Tail:
    probability: Formula
    log: Formula
    inverse: Formula

    def through(self, inward: Formula, outward: Formula, shapes: Formula) -> Tail:
        return Tail(
            lambda x, *parameters: self.probability(inward(x, *parameters), *shapes(*parameters)),
            lambda x, *parameters: self.log(inward(x, *parameters), *shapes(*parameters)),
            lambda p, *parameters: outward(self.inverse(p, *shapes(*parameters)), *parameters),
        )

    def reflected(self) -> Tail:
        return Tail(
            lambda x, *parameters: self.probability(-x, *parameters),
            lambda x, *parameters: self.log(-x, *parameters),
            lambda p, *parameters: -self.inverse(p, *parameters),
        )


@dataclass(frozen=True)
class Origin:
    """The simpler variable of which another is a rising function, as in `Tails.through`."""

    tails: Tails
    outward: Formula
    shapes: Formula


@dataclass(frozen=True)
class Tails:
    lower: Tail
    """The probability of at most `x`."""
    upper: Tail
    """The probability of more than `x`."""
    origin: Origin | None = None

    @classmethod
    def symmetric(cls, lower: Tail) -> Self:
        return cls(lower, lower.reflected())

    def through(self, inward: Formula, outward: Formula, shapes: Formula = lambda *parameters: ()) -> Tails:
        """The tails of a rising function of this variable.

        `outward` is that function and `inward` its inverse. `shapes` gives this variable's own parameters.
        """
        lower, upper = self.lower.through(inward, outward, shapes), self.upper.through(inward, outward, shapes)
        return Tails(lower, upper, Origin(self, outward, shapes))


def patched(values: Any, where: Any, formula: Formula, *arguments: Any) -> Any:
    """`values`, replaced by `formula(*arguments)` only `where` it is needed, since it may be slow."""
    if not np.count_nonzero(where):
        return values
    shape = np.broadcast(values, where, *arguments).shape
    result, where = np.full(shape, values, float), _spread(where, shape)
    result[where] = formula(*[_spread(argument, shape)[where] for argument in arguments])
    return result


def _spread(values: Any, shape: tuple[int, ...]) -> Any:
    return values if type(values) is np.ndarray and values.shape == shape else np.full(shape, values)


def either(where: Any, formula: Formula, otherwise: Formula, *arguments: Any) -> Any:
    """One formula or the other, each computed only where it applies."""
    if where is False or not np.count_nonzero(where):
        return otherwise(*arguments)
    return patched(patched(np.nan, np.logical_not(where), otherwise, *arguments), where, formula, *arguments)


def logarithm(tail: Formula, other_tail: Formula, far_out: Formula | None = None) -> Formula:
    """The log of `tail`: from the other tail when it is near 1, and by `far_out` before it underflows."""

    def log(*arguments: Any) -> Any:
        probability = tail(*arguments)
        logs = patched(np.log(probability), probability > 0.9, lambda *near: np.log1p(-other_tail(*near)), *arguments)
        return patched(logs, probability < NEARLY_UNDERFLOWING, far_out, *arguments) if far_out else logs

    return log


def log_complement(log_p: Any) -> Any:
    """log(1 - p) from log(p) (Mächler 2012)."""
    return np.where(log_p > -math.log(2), np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_ratio(x: Any, y: Any) -> Any:
    """log(x / y), also where the two are close, and where their ratio would overflow."""
    difference = x - y
    logs = np.copysign(np.log1p(np.abs(difference) / np.minimum(x, y)), difference)
    return patched(logs, np.isinf(logs), lambda x, y: np.log(x) - np.log(y), x, y)
