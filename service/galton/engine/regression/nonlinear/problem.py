"""A weighted least-squares problem, evaluated at many points of its parameter space at once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from galton.engine.expressions import Program
from galton.engine.expressions.tape import Input
from galton.engine.regression.nonlinear.equation import Equation
from galton.engine.regression.nonlinear.separation import Separation, separation_of
from galton.engine.regression.nonlinear.triangles import solve, triangulate
from galton.engine.regression.norms import power_of_two
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Ints, Mask, Matrix

_CELLS_PER_BLOCK = 2**14  # so that a program's arrays stay in the cache
_BLOCKS_PER_CHUNK = 4


class Steps(NamedTuple):
    """Least-squares steps from several points, with sums of squares as the linearised problem has them."""

    steps: Matrix
    before: Floats
    after: Floats
    change: Floats


def steps_from(triangles: Matrix, low: Matrix, high: Matrix, damping: Matrix | None = None) -> Steps:
    steps, sums = np.empty(low.shape), np.empty((3, len(low)))
    solve(triangles, np.zeros(low.shape) if damping is None else damping, low, high, steps, sums)
    return Steps(steps, sums[0], sums[1], sums[2])


def with_values(point: Floats, positions: list[int], values: Floats | float) -> Floats:
    changed = point.copy()
    changed[positions] = values
    return changed


@dataclass(frozen=True)
class Problem:
    """A point is a vector of parameters. Its loss is the sum of squares of the residuals times `multipliers`."""

    equation: Equation
    columns: Mapping[Input, Floats]
    y: Floats
    multipliers: Floats
    """The roots of the weights, over `unit`."""
    unit: float
    """A power of two about as large as the weighted response, so that no loss overflows or underflows."""
    low: Floats
    high: Floats

    @classmethod
    def of(cls, equation: Equation, columns: Mapping[Input, Floats], y: Floats, low: Floats, high: Floats) -> Self:
        unit = _unit_of(y)
        return cls(equation, columns, y, np.full(y.size, 1 / unit), unit, low, high)

    def weighted(self, weights: Floats | None) -> Self:
        if weights is None:
            return self
        root_weights = np.sqrt(weights)
        unit = _unit_of(self.y * root_weights)
        return replace(self, multipliers=root_weights / unit, unit=unit)

    def take(self, rows: Ints) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, y=self.y[rows], multipliers=self.multipliers[rows])

    def thinned(self, most: int) -> Self:
        """The ends of the data, and so many rows picked at random, since a regular pick would alias."""
        if self.n <= most:
            return self
        picked = np.random.default_rng(0).choice(self.n, most, replace=False, shuffle=False)
        return self.take(np.sort(np.append(picked, self.ends)))

    def with_bounds(self, positions: list[int], low: float, high: float) -> Self:
        return replace(self, low=with_values(self.low, positions, low), high=with_values(self.high, positions, high))

    def with_free_waves(self) -> Self:
        """Without bounds on amplitudes and phases, which keep them from being solved for and seldom bind."""
        rotations = separation_of(self.equation, frozenset()).rotations if self.bounded else []
        freed = self.bounded & {one for amplitude, phase in rotations for one in (amplitude, phase.position)}
        return self.with_bounds(list(freed), -np.inf, np.inf) if freed else self

    def admits(self, points: Matrix) -> Mask:
        return np.all((points >= self.low) & (points <= self.high), axis=-1)

    @property
    def n(self) -> int:
        return self.y.size

    @cached_property
    def size(self) -> float:
        """The length of the weighted response."""
        return math.sqrt((weighted := self.y * self.multipliers) @ weighted)

    @cached_property
    def ends(self) -> list[int]:
        """The rows where a column is least or greatest."""
        return sorted({int(end(x)) for x in self.columns.values() for end in (np.argmin, np.argmax)})

    @cached_property
    def bounded(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(np.isfinite(self.low) | np.isfinite(self.high)).tolist())

    @cached_property
    def separation(self) -> Separation:
        return separation_of(self.equation, self.bounded)

    @property
    def unseparated(self) -> Separation:
        """With every parameter searched for."""
        everyone = frozenset(range(self.low.size))
        return separation_of(self.equation, everyone, everyone)

    def column_under(self, step: int) -> Floats:
        """The column that a step runs along."""
        return next(self.columns[one] for one in self.equation.tape.inputs_of(step) if one in self.columns)

    def named(self, points: Matrix) -> dict[Any, Any]:
        """Points as a program's inputs: each parameter a column, or a quicker scalar if there is one point."""
        values = points[0] if len(points) == 1 else points.T[:, :, None]
        return dict(zip(self.equation.parameters, values, strict=True))

    def fitted(self, point: Floats) -> Floats:
        fitted, inputs = np.empty(self.n), self.named(point[None])
        for rows in slices(self.n, _CELLS_PER_BLOCK):
            [fitted[rows]] = self.equation.value(inputs | {name: one[rows] for name, one in self.columns.items()})
        return fitted

    def residuals(self, point: Floats) -> Floats:
        return (self.y - self.fitted(point)) * self.multipliers

    def triangles(self, program: Program, points: Matrix) -> Matrix:
        """For each point, R of the program's outputs as weighted columns, the last turned into residuals."""
        if len(points) * self.n <= _CELLS_PER_BLOCK:
            return self._block(program, points, slice(None))
        row_blocks = slices(self.n, _CELLS_PER_BLOCK)
        batches = slices(len(points), max(1, _CELLS_PER_BLOCK // self.n))
        blocks = [(points[batch], rows) for batch in batches for rows in row_blocks]
        chunks = [blocks[part] for part in slices(len(blocks), _BLOCKS_PER_CHUNK)]
        of_chunks = run(lambda chunk: [self._block(program, *block) for block in chunk], chunks)
        found = np.concatenate([one for chunk in of_chunks for one in chunk])
        if len(row_blocks) == 1:
            return found
        stacks = found.reshape(len(points), -1, found.shape[-1]).transpose(0, 2, 1).copy()
        return _triangulated(stacks, np.ones(stacks.shape[-1]))

    def settled(self, points: Matrix, separation: Separation | None = None) -> tuple[Matrix, Floats]:
        """The points with the best values for the parameters that can be solved for, and their losses."""
        separation, points = separation or self.separation, points.copy()
        solved, linear = separation.solved, separation.linear
        low, high = (np.tile(ends[solved], (len(points), 1)) for ends in (self.low, self.high))
        found = steps_from(self.triangles(separation.basis, points), low, high)
        signs = np.where(points < 0, -1.0, 1.0)
        points[:, linear] = found.steps[:, : len(linear)]
        for quadrature, (amplitude, phase) in zip(found.steps.T[len(linear) :], separation.rotations, strict=True):
            sign, in_phase = signs[:, amplitude], points[:, amplitude]
            [rate] = phase.rate(self.named(points))
            points[:, phase.position] += np.arctan2(sign * quadrature, sign * in_phase) / np.ravel(rate)
            points[:, amplitude] = sign * np.hypot(in_phase, quadrature)
        return points, np.where(np.isfinite(points).all(axis=1) & (found.after >= 0), found.after, np.inf)

    def _block(self, program: Program, points: Matrix, rows: slice) -> Matrix:
        inputs, y = self.named(points), self.y[rows]
        for name, values in self.columns.items():
            inputs[name] = values[rows]
        *columns, value = program(inputs)
        stacks = np.empty((len(points), len(columns) + 1, y.size))
        for index, column in enumerate(columns):
            stacks[:, index] = column
        np.subtract(y, value, out=stacks[:, -1])
        return _triangulated(stacks, self.multipliers[rows])


def _triangulated(stacks: Matrix, weights: Floats) -> Matrix:
    count, columns, _ = stacks.shape
    triangles = np.zeros((count, columns, columns))
    triangulate(stacks, weights, triangles)
    return triangles


def _unit_of(values: Floats) -> float:
    return max(power_of_two(max(values.max(), -values.min())), 2.0**-1000)
