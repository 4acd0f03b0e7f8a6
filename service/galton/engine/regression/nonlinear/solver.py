"""The nonlinear fit as the reweighting loop sees it: a search the first time, and short descents after."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.linalg import blas

from galton.engine.job import checkpoint
from galton.engine.regression.least_absolute import least_absolute
from galton.engine.regression.nonlinear.best import best_minimum
from galton.engine.regression.nonlinear.descent import ITERATIONS, bent, linearise, minimise
from galton.engine.regression.nonlinear.forms import Preference
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.regression.nonlinear.soundness import Verdict
from galton.engine.shapes import Floats

_FLAWS_FORGIVEN = 5  # other weights may yet mend an unsound fit
_UNKEPT_PROMISE = 1e-3  # of the absolute loss


@dataclass(frozen=True)
class Solution:
    verdict: Verdict
    point: Floats
    residuals: Floats
    rank: int
    rounding: float


def solution_at(verdict: Verdict) -> Solution:
    position, problem, point = verdict.position, verdict.position.problem, verdict.position.point
    relative_rounding = min(position.rounding / problem.size, 1e-9) if problem.size else 0
    fitted = problem.fitted(point)
    return Solution(
        verdict, point, problem.y - fitted, point.size, relative_rounding * abs(fitted[blas.idamax(fitted)])
    )


class Solver:
    def __init__(self, problem: Problem, preference: Preference, most_iterations: int | None, is_robust: bool) -> None:
        self._problem, self._preference, self._most, self._is_robust = problem, preference, most_iterations, is_robust
        self._last: Solution | None = None
        self.iterations = self._flaws = 0

    def squares(self, weights: Floats | None) -> Solution:
        problem = self._problem.weighted(weights)
        if self._last:
            return self._keep(Verdict(minimise(problem, self._last.point, self._most or ITERATIONS)))
        if self._is_robust:
            problem = problem.weighted(_trust(problem) * (1 if weights is None else weights))
        return self._keep(best_minimum(problem, self._preference, self._most))

    def finds_better(self) -> bool:
        """Search under the last weights, which the first search did not have."""
        assert self._last is not None
        last = self._last.verdict.position
        verdict = best_minimum(last.problem, self._preference, self._most, last.point)
        is_better = verdict.position.loss < last.loss * (1 - 1e-6) - last.blur
        if is_better:
            self._keep(verdict)
        return is_better

    def absolute(self, weights: Floats | None) -> Solution:
        """Exact fits of the linearised curve. Where they overshoot, reweighting slides along the curved edge."""
        problem, solution = self._problem.weighted(weights), self._last or self.squares(weights)
        point, total = solution.point, _total(problem, solution.point)
        for _ in range(self._most or ITERATIONS):
            checkpoint()
            before, (step, gain) = total, _absolute_step(problem, point)
            steps = bent(step / 2 ** np.arange(12)[:, None], point[None], problem.unseparated)
            trials = list(np.clip(point + steps, problem.low, problem.high))
            trial = next((one for one in trials if _total(problem, one) < total), point)
            if trial is not trials[0]:
                sizes = np.abs(problem.residuals(trial))
                working = 1 / np.maximum(sizes, 1e-7 * sizes.mean() + 1e-300) * (1 if weights is None else weights)
                slid = minimise(problem.weighted(working), trial, 5).point
                trial = min(trial, slid, key=lambda one: _total(problem, one))
            point, total, self.iterations = trial, _total(problem, trial), self.iterations + 1
            if is_settled := total >= before * (1 - 1e-11):
                break
        # Parameters that run off stall too, but there the linearised curve still promises a gain.
        promise = 0 if is_settled and gain < _UNKEPT_PROMISE * total else gain**2
        position = replace(linearise(problem, point, self.iterations), step=step, promise=promise, is_stuck=is_settled)
        self._last = solution_at(Verdict(position))
        return self._last

    def _keep(self, verdict: Verdict) -> Solution:
        self._flaws += verdict.flaw is not None
        if verdict.flaw and (self._flaws > _FLAWS_FORGIVEN or verdict.position.loss == np.inf):
            raise verdict.flaw
        self.iterations += verdict.position.iterations
        self._last = solution_at(verdict)
        return self._last


def _total(problem: Problem, point: Floats) -> float:
    return float(np.fmin(np.abs(problem.residuals(point)).sum(), np.inf))


def _absolute_step(problem: Problem, point: Floats) -> tuple[Floats, float]:
    """The exact fit of the linearised curve, and the fall in the loss that it promises."""
    *slopes, _ = problem.equation.jacobian(problem.named(point[None]) | dict(problem.columns))
    columns, step = np.array([slope * problem.multipliers for slope in slopes]), np.zeros(point.size)
    free, residuals = np.any(columns, axis=1) & np.isfinite(columns).all(axis=1), problem.residuals(point)
    while free.any():
        basis, triangle = np.linalg.qr(columns[free].T)
        if not np.diag(triangle).all():
            break
        step[free] = np.linalg.solve(triangle, least_absolute(basis.T.copy(), residuals))
        blocked = ((point == problem.low) & (step < 0)) | ((point == problem.high) & (step > 0))
        if not blocked.any():
            break
        free, step = free & ~blocked, np.zeros(point.size)
    return step, float(np.abs(residuals).sum() - np.abs(residuals - step[free] @ columns[free]).sum())


def _trust(problem: Problem) -> Floats:
    """Weights that keep wild values from misleading the search, judged by their neighbours' median."""
    x, *others = problem.columns.values()
    order, typical = np.argsort(x, kind="stable"), np.full(problem.n, np.median(problem.y))
    if not others:
        typical[order] = ndimage.median_filter(problem.y[order], 5, mode="mirror")
    distances = np.abs(problem.y - typical)
    limit = max(5 * np.quantile(distances, 0.7), 0.1 * np.ptp(typical))
    return (limit / np.maximum(distances, limit)) ** 3 if limit > 0 else np.ones(problem.n)
