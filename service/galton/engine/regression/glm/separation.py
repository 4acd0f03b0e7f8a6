"""Whether the likelihood rises for ever along some direction, so that no finite estimate exists.

A row is one-sided if its response lies at an infinite end of the link: a 0 or a 1 under the logit, or a count of 0
under the log. The data are separated when a direction moves some such rows towards their end, none away from it,
and no other row at all (Albert and Anderson 1984).
"""

import numpy as np

from galton.engine.errors import Refusal, listed
from galton.engine.job import checkpoint, reserve
from galton.engine.regression.glm.cone import Cone
from galton.engine.regression.glm.newton import Iterate
from galton.engine.regression.glm.problem import Problem
from galton.engine.shapes import Floats, Mask, Matrix

_TIE = 1e-12
_DATA_ROUNDING = 2e-15
_LARGEST_TIE = 1e-7
_SAMPLED_ROWS = 1000
_MOST_CULPRITS_TRIED = 3
# Under any link here, a one-sided row's curvature is at most this many times its score.
_STEEPEST = 1e3
_DECREMENT_ROUNDING = 1e-8


def overlap_is_proven(iterate: Iterate) -> bool:
    """A proof that needs no pass over the data.

    Along a separating direction the score outweighs the curvature: by Cauchy and Schwarz, Newton's decrement
    times the largest standard error of a predictor is at least 1 / _STEEPEST. No column exceeds 1 in size.
    """
    largest_error = np.sqrt(np.vecdot(iterate.root, iterate.root)).sum()
    return bool(max(iterate.decrement, _DECREMENT_ROUNDING) * largest_error * _STEEPEST < 1)


def require_overlap(problem: Problem, kept: Mask, heading: Floats) -> None:
    """`kept` marks the columns that are not collinear, and `heading` is where the estimates were last going."""
    matrix, ends = problem.matrix, problem.link.predictor(problem.y / problem.trials)
    if not (sides := np.where(np.isinf(ends), np.sign(ends), 0)).any():
        return
    reserve(8 * matrix.n * (2 * matrix.p + 10), "the search for separation")
    columns = np.hstack(list(matrix.each_block(lambda rows: matrix.block(rows)[kept])))
    constant = columns.min(axis=1) == columns.max(axis=1)
    hint = _standardize(columns, constant, heading[kept])
    tie = min(max(_TIE, _DATA_ROUNDING * matrix.magnitudes[kept].max()), _LARGEST_TIE)
    if (direction := (cone := Cone(columns, sides, tie)).direction(hint)) is None:
        return

    # The direction uses every column that helps, though one or two are usually enough.
    sizes = np.abs(direction) * ~constant
    culprits = np.argsort(-sizes)[: np.count_nonzero(sizes > 1e-6 * sizes.max())]
    for count in range(1, min(culprits.size, _MOST_CULPRITS_TRIED + 1)):
        fewer = Cone(columns[[*np.flatnonzero(constant), *culprits[:count]]], sides, tie)
        if (found := fewer.direction()) is not None:
            cone, direction, culprits = fewer, found, culprits[:count]
            break
    raise _refusal(problem, sorted(np.flatnonzero(kept)[culprits]), cone.moved_by(direction))


def _standardize(columns: Matrix, constant: Mask, direction: Floats) -> Floats:
    """Centre and scale in place by medians, so that no outlier squeezes rows into ties. Carries `direction` along."""
    direction, shift = direction.copy(), 0.0
    for place in np.flatnonzero(~constant):
        checkpoint()
        column = columns[place]
        sample = column[:: 1 + column.size // _SAMPLED_ROWS]
        if constant.any():
            column -= (median := np.sort(sample)[sample.size // 2])
            shift += median * direction[place]
        if sample.any():
            column /= (scale := np.median(np.abs(sample[sample != 0])))
            direction[place] *= scale
    direction[constant] += shift / columns[constant, 0]
    return direction


def _refusal(problem: Problem, culprits: list[int], moved: Mask) -> Refusal:
    design, term_of = problem.matrix.design, problem.matrix.layout.term_of
    if len(culprits) == 1:
        names = [design.names()[culprits[0]]]
    else:
        terms = (dict.fromkeys(design.terms[term_of[place]]) for place in culprits)
        names = list(dict.fromkeys(":".join(design.factors[index].name for index in term) for term in terms))
    rows = problem.table.row_name(int(moved.argmax())) + (f" and {more:,} more" if (more := moved.sum() - 1) else "")
    subject = listed(names) if len(names) == 1 else f"a combination of {listed(names)}"
    effect = (
        "predicts the outcome perfectly in" if problem.likelihood.largest_mean == 1 else "sets apart the counts of 0 in"
    )
    advice = "Leave out such a term or those rows, merge rare levels, or add data."
    return Refusal(f"No finite estimate exists: {subject} {effect} {rows}. {advice}", "separation", "#/formula")
