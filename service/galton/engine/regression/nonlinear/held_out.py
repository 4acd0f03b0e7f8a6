"""The residuals of a curve on held-out rows, from refits that start at the fit to all of them."""

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.folds import Folds
from galton.engine.regression.nonlinear.descent import linearise, minimise
from galton.engine.regression.nonlinear.fitting import NonlinearFit
from galton.engine.regression.nonlinear.forms import Preference, natural
from galton.engine.regression.nonlinear.kinks import nudged
from galton.engine.shapes import Floats

_LEAST_SHARE_LEFT = 1e-9


def refitted_residuals(fit: NonlinearFit, folds: Folds) -> Floats:
    """NaN for a fold that alone determines some parameter: a refit would keep the value that the fold gave it."""
    problem, estimates, root = fit.verdict.position.problem, fit.verdict.position.point, fit.verdict.unit_root()
    residuals = np.full(problem.n, np.nan)
    for fold in range(folds.count):
        checkpoint()
        held_out = problem.take(rows := folds.held_out(fold))
        basis = linearise(held_out, estimates).triangle[:, :-1] @ root
        if 1 - np.linalg.eigvalsh(basis @ basis.T)[-1] < _LEAST_SHARE_LEFT:
            break
        position = minimise(problem.take(folds.training(fold)), estimates, 100)
        if problem.equation.kinking:  # a kink left where it was would still be placed by the held-out rows
            position = natural(nudged(position), Preference(estimates, []))
        residuals[rows] = held_out.y - held_out.fitted(position.point)
    return residuals
