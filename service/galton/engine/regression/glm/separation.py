"""Whether the likelihood rises for ever along some direction, so that no finite estimate exists.

A row is one-sided if its response lies at an infinite end of the link: a 0 or a 1 under the logit, or a count of 0
under the log. The data are separated when a direction moves some such rows towards their end, none away from it,
and no other row at all (Albert and Anderson 1984).
"""

import numpy as np
from scipy.optimize import nnls

from galton.engine.errors import Refusal, listed
from galton.engine.job import checkpoint, reserve
from galton.engine.regression.glm.newton import Iterate
from galton.engine.regression.glm.problem import Problem
from galton.engine.shapes import Floats, Ints, Matrix

# Margins are cosines. One within the first of these is a tie but for rounding; one above the second is a real gain.
_TIE = 1e-12
_GAIN = 1e-9
_MOST_ROUNDS = 200
_SAMPLED_ROWS = 1000
# Under any link here, a one-sided row's curvature is at most this many times its score.
_STEEPEST = 1e3
_DECREMENT_ROUNDING = 1e-8


def overlap_is_proven(iterate: Iterate) -> bool:
    """A proof that needs no pass over the data.

    Along a separating direction the score outweighs the curvature: by Cauchy and Schwarz, Newton's decrement
    times the largest standard error of a predictor is at least 1 / _STEEPEST. No column exceeds 1 in size.
    """
    largest_error = np.linalg.norm(iterate.root, axis=1).sum()
    return bool(max(iterate.decrement, _DECREMENT_ROUNDING) * largest_error * _STEEPEST < 1)


def require_overlap(problem: Problem, kept: Ints) -> None:
    """`kept` are the columns that are not collinear with earlier ones."""
    ends = problem.link.predictor(problem.y / problem.trials)
    sides = np.where(np.isinf(ends), np.sign(ends), 0)
    if not sides.any():
        return
    reserve(24 * kept.size * sides.size, "the search for separation")
    columns = np.hstack(list(problem.matrix.each_block(lambda rows: problem.matrix.block(rows)[kept])))
    constant = _standardize(columns)
    if (direction := separating_direction(columns, sides)) is None:
        return

    # The direction found uses every term that helps, though one or two are usually enough.
    ranked = [
        place for place in np.argsort(-np.abs(direction)) if abs(direction[place]) > _GAIN and not constant[place]
    ]
    for count in range(min(len(ranked), 4)):
        if separating_direction(columns[[*np.flatnonzero(constant), *ranked[:count]]], sides) is not None:
            ranked = ranked[:count]
            break
    names = problem.matrix.design.names()
    raise _refusal([names[kept[place]] for place in sorted(ranked)], binary=problem.likelihood.largest_mean == 1)


def separating_direction(columns: Matrix, sides: Floats) -> Floats | None:
    """A direction whose product with each row has the sign in `sides` or is 0, and is not 0 for all.

    The sum of the one-sided rows makes an acute angle with every such direction, and so does its projection onto
    the cone that any of the rows allow. It is projected for ever more of the rows that it violates, by non-negative
    least squares, until it violates none or nothing is left of it.
    """
    scales = np.where(sides == 0, 1, sides) / np.sqrt(np.einsum("ij,ij->j", columns, columns)).clip(min=1e-300)
    direction, walls = columns @ (scales * np.abs(sides)), np.empty((len(columns), 0))
    slack = 0.0
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        if (length := np.linalg.norm(direction)) <= slack:
            return None
        direction /= length
        margins = direction @ columns * scales
        violations = np.where(sides == 0, np.abs(margins), -margins)
        if not (violated := np.flatnonzero(violations > _TIE)).size:
            return direction if margins.max() > _GAIN else None
        if violated.size > (batch := 2 * len(columns) + 20):
            violated = violated[np.argpartition(-violations[violated], batch)[:batch]]
        walls = np.hstack([walls, columns[:, violated] * (scales * -np.sign(margins))[violated]])
        # One more coordinate lets every wall give way by a tie, so that rounding alone cannot close the cone.
        giving = np.vstack([walls, np.full(walls.shape[1], _TIE)])
        weights, _ = nnls(giving, np.append(-direction, 0), maxiter=50 * walls.shape[1])
        direction, slack = direction + walls @ weights, _TIE * weights.sum()
    return None


def _standardize(columns: Matrix) -> Floats:
    """Centre and scale in place by medians, so that no outlier squeezes rows into ties. Tells which are constant."""
    constant = columns.min(axis=1) == columns.max(axis=1)
    for column in (columns[place] for place in np.flatnonzero(~constant)):
        checkpoint()
        sample = column[:: 1 + column.size // _SAMPLED_ROWS]
        if constant.any():
            column -= np.sort(sample)[sample.size // 2]
        if sample.any():
            column /= np.median(np.abs(sample[sample != 0]))
    return constant


def _refusal(terms: list[str], *, binary: bool) -> Refusal:
    if not terms:
        cause = "Every row has the same outcome" if binary else "Every count is 0"
        return Refusal(f"{cause}, so no finite estimate exists. The response must vary.", "separation", "#/data")
    culprit = listed(terms) if len(terms) == 1 else f"a combination of {listed(terms)}"
    effect = "predicts the outcome of some rows perfectly" if binary else "picks out rows whose counts are all 0"
    advice = "Leave out such a term or its rows, merge rare levels, or add data."
    return Refusal(f"No finite estimate exists: {culprit} {effect}. {advice}", "separation", "#/formula")
