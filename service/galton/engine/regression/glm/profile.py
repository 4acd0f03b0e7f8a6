"""Intervals from the profile likelihood, which follow its skew where Wald's cannot."""

import math

import numpy as np
from scipy.linalg import null_space

from galton.engine.job import report
from galton.engine.regression.glm.newton import Iterate, descend
from galton.engine.regression.glm.problem import Problem
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Matrix

_MOST_STEPS = 50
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
    latest, at = held, 0.0

    def excess(distance: float) -> float:
        nonlocal latest, at
        start = held._replace(estimates=latest.estimates + (distance - at) * direction)
        if not (refit := descend(problem, start, _MOST_STEPS)).converged:
            return math.inf
        latest, at = refit, distance
        return math.sqrt(max(problem.deviance(problem.predictor(refit.estimates)) - least, 0)) - rise

    near, at_near, far = 0.0, -rise, rise
    while (at_far := excess(far)) < 0 and far < _FURTHEST * rise:
        near, at_near, far = far, at_far, 1.5 * far
    root = float(find_root(excess, near, far, at_low=at_near, at_high=at_far, tolerance=1e-8 * rise))
    return root if abs(excess(root)) < 1e-4 * rise else math.nan
