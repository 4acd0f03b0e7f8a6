"""The best minimum: the one below a good start, or else the one that the search finds."""

import math

import numpy as np

from galton.engine.regression.nonlinear.descent import ITERATIONS, Descent, Position, minimise
from galton.engine.regression.nonlinear.forms import Preference, natural
from galton.engine.regression.nonlinear.kinks import nudged
from galton.engine.regression.nonlinear.patterns import leaves_only_noise
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.regression.nonlinear.search import search
from galton.engine.regression.nonlinear.soundness import Verdict, undefined_curve
from galton.engine.regression.nonlinear.waves import in_one_turn
from galton.engine.results import warn
from galton.engine.shapes import Floats, Mask, Matrix

_ROWS_SEARCHED = (300, 3000)
_ROWS_TO_APPROACH = 10_000
_MOST_FINALISTS = 4
# Rises of chi-squared: one that is no evidence against a fit, and one that another sample could reverse.
_INSIGNIFICANT, _REVERSIBLE = 8, 25
_ROUNDING_OF_A_RUNAWAY = 4  # times its loss, as its terms cancel


def best_minimum(
    problem: Problem, preference: Preference, most_iterations: int | None = None, earlier: Floats | None = None
) -> Verdict:
    """`earlier` is a minimum under other weights, to begin at in place of the user's start."""
    most = most_iterations or ITERATIONS
    if (relaxed := problem.with_free_waves()) is not problem:
        found = best_minimum(relaxed, preference, most_iterations, earlier)
        point = in_one_turn(problem, found.position.point, preference.start)
        if not found.flaw and problem.admits(point):
            return Verdict(minimise(problem, point, most))
    local = _from_start(problem, preference.start if earlier is None else earlier, most)
    if local and local.flaw and local.position.iterations == most_iterations:
        return local
    if local and _is_convincing(local):
        best = local
        if not (problem.equation.waves or preference.departures(problem, local.position.point)):
            return local
    else:
        best = _chosen(local, _searched(problem, local, preference.start, most), is_from_start=earlier is None)
    if not math.isfinite(best.position.loss):
        return best
    # An unsound fit needs its form too: the refusal names parameters, and other weights may yet mend it.
    found = Verdict(natural(best.position, preference, _ROUNDING_OF_A_RUNAWAY if best.flaw else 0))
    return best if best.flaw and not found.flaw else found


def _searched(problem: Problem, known: Verdict | None, start: Floats, most: int) -> Verdict:
    """A second search follows if the first leaves doubt, and it has more rows or much room to go elsewhere."""
    persistence = 1
    for rows in _ROWS_SEARCHED:
        minima = search(problem, rows, start, known.position.point if known else None, persistence)
        best = _best_of(problem, known, *minima, rows, most)
        is_confirmed = not best.flaw and (best is known or leaves_only_noise(best.position))
        if is_confirmed or (rows >= problem.n and len(problem.separation.searched) < 3):
            break
        known, persistence = best, 3 if rows >= problem.n else 1
    return best


def _chosen(local: Verdict | None, found: Verdict, *, is_from_start: bool) -> Verdict:
    if local is None or local.flaw or found is local:
        return found
    if found.flaw:
        message = "This is a local minimum. The curve fits better still where its parameters run off without end"
        warn("approximate", f"{message}, so it may not suit the data.", "#/start" if is_from_start else None)
        return local
    if is_from_start and not _within(local.position.loss, found.position.loss, 1, found.position.problem.n):
        message = "`start` led to a local minimum, and a search found this better one. Use `bounds` to stay near it."
        warn("method_changed", message, "#/start")
    return found


def _from_start(problem: Problem, start: Floats, most: int) -> Verdict | None:
    if (is_missing := np.isnan(start)).any():
        if is_missing[problem.separation.searched].any():
            return None
        [start], _ = problem.thinned(_ROWS_TO_APPROACH).settled(np.nan_to_num(start)[None])
    position = _approached(problem, start, most)
    return Verdict(position) if math.isfinite(position.loss) else None


def _approached(problem: Problem, point: Floats, most: int) -> Position:
    """Most of the way to a minimum can be gone on a sample."""
    if problem.n > 2 * _ROWS_TO_APPROACH:
        near = Verdict(minimise(problem.thinned(_ROWS_TO_APPROACH), point, most))
        point = point if near.flaw else near.position.point
    return minimise(problem, point, most)


def _is_convincing(verdict: Verdict) -> bool:
    is_doubtful = verdict.flaw or verdict.position.problem.equation.kinking or verdict.on_bound.any()
    return not is_doubtful and leaves_only_noise(verdict.position)


def _best_of(problem: Problem, known: Verdict | None, points: Matrix, losses: Floats, rows: int, most: int) -> Verdict:
    """The lowest minimum. One that runs off to infinity gives way to a sound one that is hardly worse."""
    if not len(points):
        if known:
            return known
        raise undefined_curve(problem)
    verdicts = [known] if known else []
    for point in _finalists(problem, points, losses, rows):
        position = _approached(problem, point, most)
        verdicts.append(Verdict(nudged(position) if problem.equation.kinking else position))
        if not verdicts[-1].flaw and not problem.equation.kinking:
            break
    lowest = min(verdicts, key=lambda one: one.position.loss)
    spare, floor = problem.n - points.shape[1], lowest.position.loss + lowest.position.blur
    sound = [one for one in verdicts if not one.flaw and _within(one.position.loss, floor, _INSIGNIFICANT, spare)]
    best = min(sound, key=lambda one: one.position.loss, default=lowest)
    return known if known in sound and known.position.loss <= best.position.loss + best.position.blur else best


def _finalists(problem: Problem, points: Matrix, losses: Floats, rows: int) -> Matrix:
    """The minima of a sample that might be the best on all rows."""
    if rows < problem.n:
        descent = Descent(problem.thinned(10 * rows), points[_within(losses, losses[0], _REVERSIBLE, rows)])
        descent.advance(20, 1e-7)
        order = np.argsort(descent.losses, kind="stable")
        points, losses = descent.points[order], descent.losses[order]
    spare = min(problem.n, 10 * rows) - points.shape[1]
    return points[_within(losses, losses[0], _INSIGNIFICANT, spare)][:_MOST_FINALISTS]


def _within(losses: Floats | float, lowest: float, chi_squared: float, df: int) -> Mask:
    return np.asarray(losses <= lowest * (1 + min(chi_squared / max(df, 1), 1)))
