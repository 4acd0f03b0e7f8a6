"""Intervals from the profile likelihood, which follow its skew where Wald's cannot."""

import math

import numpy as np
from scipy.linalg import null_space

from galton.engine.errors import Refusal
from galton.engine.job import report
from galton.engine.regression.glm.maximum import find_maximum, has_edge, softened
from galton.engine.regression.glm.newton import Iterate, descend
from galton.engine.regression.glm.problem import Problem
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Matrix

_MOST_STEPS = 50
_MOST_MOVES = 60
_NEGLIGIBLE = 1e-6  # in standard errors
_INNER_BARRIER = 0.1
_FURTHEST = 2.0**12


def profile_reaches(problem: Problem, best: Iterate, sensitivities: Matrix, rise: float) -> Matrix:
    """How far each coefficient can fall and rise before the root of the added deviance passes `rise`. NaN if unknown.

    `sensitivities` has a row for each coefficient: its change along each column of `best.root`.
    """
    least = problem.deviance(problem.predictor(best.estimates))
    reaches = np.full((2, len(sensitivities)), np.nan)
    for place, sensitivity in enumerate(sensitivities):
        if (error := math.hypot(*sensitivity)) > 0:
            unit = sensitivity / error
            held = best._replace(root=best.root @ null_space(unit[None]))
            reaches[:, place] = [
                side * error * _reach(problem, held, side * best.root @ unit, least, rise) for side in (-1, 1)
            ]
        report(place + 1, len(sensitivities))
    return reaches


def _reach(problem: Problem, held: Iterate, direction: Floats, least: float, rise: float) -> float:
    # A fit that rests on an edge leaves no room for the next step, so the trail is kept inside.
    inner = softened(problem, _INNER_BARRIER) if has_edge(problem) else problem
    trail, at = held if inner is problem else descend(inner, held, _MOST_STEPS), 0.0

    def follow(distance: float) -> bool:
        """Refit along the way wherever a whole step would leave some row without a valid mean."""
        nonlocal trail, at, direction
        goal = distance
        for _ in range(_MOST_MOVES):
            refit = descend(inner, held._replace(estimates=trail.estimates + (goal - at) * direction), _MOST_STEPS)
            if not (refit.converged or refit.decrement < _NEGLIGIBLE):  # near separation, only the loss settles
                goal = (at + goal) / 2
                continue
            if abs(goal - at) > _NEGLIGIBLE:
                direction = (refit.estimates - trail.estimates) / (goal - at)
            trail, at, goal = refit, goal, distance
            if at == distance:
                return True
        return False

    def excess(distance: float) -> float:
        if not follow(distance):
            return math.inf
        refit = trail if inner is problem else find_maximum(problem, trail, overlap_known=True).iterate
        return math.sqrt(max(problem.deviance(problem.predictor(refit.estimates)) - least, 0)) - rise

    near, at_near, far = 0.0, -rise, rise
    try:
        while (at_far := excess(far)) < 0 and far < _FURTHEST * rise:
            near, at_near, far = far, at_far, 1.5 * far
        root = float(find_root(excess, near, far, at_low=at_near, at_high=at_far, tolerance=1e-8 * rise))
        return root if math.isfinite(root) and abs(excess(root)) < 1e-4 * rise else math.nan
    except Refusal as refusal:
        if refusal.code != "not_converged":
            raise
        return math.nan
