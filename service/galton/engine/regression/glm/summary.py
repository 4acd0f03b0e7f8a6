"""The statistics of a GLM at its maximum, as R's `glm` defines them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from galton.engine.errors import Refusal
from galton.engine.regression.design import design_matrix
from galton.engine.regression.fit import OF_LIKELIHOOD, OF_UNCERTAINTY
from galton.engine.regression.formula import Formula
from galton.engine.regression.glm.likelihoods import Counts, Gamma
from galton.engine.regression.glm.maximum import Maximum, find_maximum, first_guess
from galton.engine.regression.glm.newton import Iterate, inverse_root
from galton.engine.regression.glm.problem import Problem
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix

_ROUNDING_DISPERSION = 1e-27
_NOTABLE_DISPERSION = 1.5
_NOTABLE_P_VALUE = 1e-3


@dataclass(frozen=True)
class Summary:
    predictor: Floats
    mean: Floats
    root: Matrix | None
    """root @ root.T inverts the expected information. `None` if that tells nothing of the uncertainty."""
    df_residual: int
    deviance: float
    pearson: float | None
    dispersion: float
    log_likelihood: float


def summarize(problem: Problem, maximum: Maximum) -> Summary:
    estimates, root, *_ = maximum.iterate
    final = problem.around(estimates, root, expected=True)
    mean, deviance, df = problem.link.mean(final.predictor), max(2 * final.loss, 0), problem.matrix.n - root.shape[1]
    turn = None if maximum.on_edge else inverse_root(final.curvature)
    if maximum.on_edge:
        message = "The best fit holds the mean of some rows at the end of its range, where standard errors do not hold."
        warn("at_boundary", f"{message} Another link may suit the data better.", "#/link", OF_UNCERTAINTY)

    pearson, dispersion, likelihood = _pearson(problem, mean), 1.0, problem.likelihood
    if not isinstance(likelihood, Gamma):
        _warn_if_overdispersed(problem, pearson, df)
        log_likelihood = likelihood.saturated(problem.y, problem.trials) - deviance / 2
    elif pearson and df > 0 and pearson / df > _ROUNDING_DISPERSION:
        # R takes the likelihood at the mean deviance, and not at the dispersion that it reports.
        dispersion, n = pearson / df, problem.matrix.n
        log_likelihood = Gamma(deviance / n).saturated(problem.y, 1.0) - n / 2
    else:
        dispersion, log_likelihood, turn = math.nan, math.nan, None
        message = "The fit goes through every point, which leaves nothing to estimate the dispersion from."
        warn("undefined", message, None, ("dispersion", *OF_UNCERTAINTY, *OF_LIKELIHOOD))
    final_root = None if turn is None else root @ turn
    return Summary(final.predictor, mean, final_root, df, deviance, pearson, dispersion, log_likelihood)


def null_deviance(problem: Problem, formula: Formula) -> float:
    if not formula.intercept:
        return problem.deviance(problem.offset)
    if np.ndim(problem.offset) == 0:
        overall = problem.y.mean(keepdims=True) / np.mean(problem.trials)
        return max(problem.deviance(problem.link.predictor(overall.clip(1e-300))[0]), 0)
    level = replace(
        problem, matrix=design_matrix(replace(formula, factors=(), terms=((),), predictors=()), problem.table)
    )
    guess = first_guess(level)
    try:
        estimates = find_maximum(level, Iterate(guess.estimates, guess.root), overlap_known=True).iterate.estimates
    except Refusal as refusal:
        if refusal.code != "cannot_fit":
            raise
        return math.nan
    return level.deviance(problem.offset + estimates[0])


def _pearson(problem: Problem, mean: Floats) -> float | None:
    if problem.likelihood.largest_mean == 1 and np.max(problem.trials) == 1:
        return None
    if isinstance(problem.likelihood, Gamma):
        return float(np.square(problem.y / mean - 1).sum())
    squares = np.square(problem.y - problem.trials * mean)
    return float(np.sum(squares / (problem.trials * problem.likelihood.variance(mean)), where=squares > 0))


def _warn_if_overdispersed(problem: Problem, pearson: float | None, df: int) -> None:
    counts = problem.likelihood == Counts()
    if pearson is None or df == 0 or not (counts or problem.likelihood.largest_mean == 1):
        return
    if pearson > _NOTABLE_DISPERSION * df and special.chdtrc(df, pearson) < _NOTABLE_P_VALUE:
        message = (
            f"The response varies {pearson / df:.3g} times as much as the family allows, so intervals are too narrow."
        )
        warn("overdispersed", message + " Try `negative_binomial`." * counts, "#/family")
