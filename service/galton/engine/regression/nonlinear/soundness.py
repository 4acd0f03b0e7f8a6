"""Whether a position is a minimum that the data pin down, and how tightly."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from galton.engine.errors import Refusal, listed, quoted
from galton.engine.regression.nonlinear.descent import Position, linearise
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.shapes import Mask, Matrix

# How much the other parameters may inflate a standard error.
_INFLATION_BY_ROUNDING, _INFLATION_OF_A_RUNAWAY = 1e12, 1e4
_HUGE, _BEYOND_DOUBLES = 1e250, 1e302


class Verdict:
    def __init__(self, position: Position) -> None:
        self.position = position
        problem, point = position.problem, position.point
        self.on_bound: Mask = (point == problem.low) | (point == problem.high)
        if problem.bounded:  # an infinite slope at a bound stops a descent just short of it
            self.on_bound |= (position.step == problem.low - point) | (position.step == problem.high - point)
        self.at_jump = np.zeros(point.size, bool)
        """The thresholds, which have no slope to take a standard error from."""
        self.at_jump[position.thresholds] = True
        self.estimated = ~self.at_jump
        """The parameters whose uncertainty is allowed for. One on a bound is, if the data can tell it apart."""
        self._inverse = self._scaled_inverse()
        if problem.bounded and not np.abs(self._inverse).max(initial=0) < _INFLATION_OF_A_RUNAWAY**2:
            self.estimated &= ~self.on_bound
            self._inverse = self._scaled_inverse()

    def unit_root(self) -> Matrix:
        """A root of the inverse of J'J, with a row for each parameter."""
        root = np.zeros((self.estimated.size, len(self._inverse)))
        root[self.estimated] = self._inverse / self.position.slopes[self.estimated, None]
        return root

    @cached_property
    def flaw(self) -> Refusal | None:
        """Why this is no answer, if it is not."""
        sizes, flaw = np.abs(self.position.point), self._flaw_of_minimum()
        limit = _HUGE if flaw else _BEYOND_DOUBLES
        if (extreme := (sizes > limit) | ((sizes < 1 / limit) & (sizes > 0))).any():
            detail = f"The best value of {self._names(extreme)} is beyond the range of doubles."
            advice = "If the data do not pin it down, give `bounds` or `fixed`, or use a simpler curve."
            return Refusal(f"{detail} {_way_into_range(self.position.problem)} {advice}", "not_finite")
        return flaw

    def _flaw_of_minimum(self) -> Refusal | None:
        position = self.position
        if not math.isfinite(position.loss):
            return undefined_curve(position.problem)
        if (idle := self._idle()).any():
            cause = f"The data do not determine {self._names(idle)}: at the best fit the curve does not depend on that"
            return self._unidentifiable(cause)
        limit = _INFLATION_BY_ROUNDING if position.has_converged else _INFLATION_OF_A_RUNAWAY
        if not np.abs(self._inverse).max(initial=0) < limit:
            tangled = self._names(self._tangled(limit))
            return self._unidentifiable(f"The data cannot tell {tangled} apart: only a combination of them matters")
        if not position.has_converged:
            shares = np.abs(position.step / position.point)
            detail = (
                f"The fit had not converged after {position.iterations:,} iterations: "
                f"{self._names(~(shares < np.nanmax(shares) / 3))} kept moving, perhaps without end. "
                "Give `bounds` or `fixed`, use a simpler curve, or raise `max_iterations`."
            )
            return Refusal(detail, "not_converged")
        return None

    def _unidentifiable(self, cause: str) -> Refusal:
        advice = "Give a value in `fixed`, set `bounds`, use a simpler curve, or measure over a wider range."
        return Refusal(f"{cause}. {advice}", "not_identifiable")

    def _names(self, chosen: Mask) -> str:
        return listed(name for name, one in zip(self.position.problem.equation.parameters, chosen, strict=True) if one)

    def _scaled(self) -> Matrix:
        """R of the estimated parameters' columns, each of length 1."""
        scaled = np.nan_to_num(self.position.triangle[:-1, :-1] / self.position.slopes, posinf=0, neginf=0)
        return scaled if self.estimated.all() else np.linalg.qr(scaled[:, self.estimated]).R

    def _scaled_inverse(self) -> Matrix:
        if not (scaled := self._scaled()).size:
            return scaled
        inverse, is_singular = lapack.dtrtri(scaled)
        return np.full_like(scaled, np.inf) if is_singular else inverse

    def _tangled(self, limit: float) -> Mask:
        _, sizes, directions = np.linalg.svd(self._scaled())
        tangled = self.estimated.copy()
        tangled[self.estimated] = np.abs(directions[sizes <= max(sizes[-1], 1 / limit)]).max(axis=0) > 1e-3
        return tangled

    def _idle(self) -> Mask:
        """The parameters with no effect above rounding. One that is merely near 0 acts as its slope predicts."""
        position = self.position
        effect = 1e4 * position.rounding or 1e-10
        idle = self.estimated & ~(position.slopes * np.abs(position.point) > effect)
        for suspect in np.flatnonzero(idle) if idle.any() else ():
            problem, point = position.problem, position.point.copy()
            point[suspect] += effect / position.slopes[suspect]
            moved = linearise(problem, point).slopes[suspect]
            idle[suspect] = not abs(moved / position.slopes[suspect] - 1) < 0.1
        return idle


def undefined_curve(problem: Problem) -> Refusal:
    """It names a row that has no value for parameters of any size or sign, if there is one."""
    is_undefined = np.ones(problem.n, bool)
    for size in np.pi ** np.array([-20, -1, 1, 20]):
        for point in np.outer([size, -size], np.linspace(1, 1.1, problem.low.size)):
            is_undefined &= ~np.isfinite(problem.fitted(point))
    row = is_undefined.argmax()
    values = [f"{quoted(name)} is {x[row]:g}" for name, x in problem.columns.items() if isinstance(name, str)]
    if is_undefined[row] and values:
        detail = f"The curve is not finite where {' and '.join(values[:8])}. Leave such rows out, or change the curve."
    else:
        detail = "No parameters were found at which the curve and its slopes are finite in every row. Give `start`."
    return Refusal(detail, "not_finite")


def _way_into_range(problem: Problem) -> str:
    for name, x in problem.columns.items():
        if isinstance(name, str) and np.abs(x).min() > np.ptp(x):
            shifted = f"({name} {'-' if x[0] > 0 else '+'} {abs(x.min()):.12g})"
            return f"Measure from a nearer origin: in a `formula`, write `{shifted}` for {quoted(name)}."
    return "Change the units."
