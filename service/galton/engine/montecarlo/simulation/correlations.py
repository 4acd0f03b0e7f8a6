"""Which correlations normal numbers need, so that the inputs made from them have those that were asked for.

An input is a function of a normal number. By Mehler's formula, two inputs' correlation is a power series in that
of their normal numbers, whose terms are products of the two functions' Hermite coefficients.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from galton.engine.errors import Refusal, listed, pointer_to, quoted
from galton.engine.job import checkpoint
from galton.engine.montecarlo.simulation.specs import Correlation
from galton.engine.montecarlo.simulation.variables import Fixed
from galton.engine.roots import find_root
from galton.engine.run import slices
from galton.engine.shapes import Floats, Matrix

_NODES = np.linspace(-8, 8, 4096)
_WEIGHTS = special.softmax(-(_NODES**2) / 2)
_TERMS = 96
_NEGLIGIBLE = 1e-3
_PAIRS_AT_ONCE = 256


class _Score(NamedTuple):
    """An input's value or rank at the nodes, standardized and times the root of their weights."""

    values: Floats
    hermite: Floats


def normal_factor(inputs: Mapping[str, Fixed], correlations: Sequence[Correlation]) -> Matrix:
    """The matrix that turns independent normal numbers, one for each of the inputs, into correlated ones."""
    matrix, place = np.eye(len(inputs)), {name: index for index, name in enumerate(inputs)}
    for correlation, value in zip(correlations, _normal_correlations(inputs, correlations), strict=True):
        first, second = map(place.__getitem__, correlation.pair)
        matrix[first, second] = matrix[second, first] = value
    eigenvalues, vectors = np.linalg.eigh(matrix)
    factor = vectors * np.sqrt(np.maximum(eigenvalues, 0)) @ vectors.T
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    if np.abs(factor @ factor.T - matrix).max() > _NEGLIGIBLE:
        involved = np.abs(vectors[:, 0]) > 0.2 * np.abs(vectors[:, 0]).max()
        raise Refusal(
            f"The correlations among {listed(np.array(list(inputs))[involved])} cannot all hold at once: their matrix "
            f"has the eigenvalue {eigenvalues[0]:.3g}. Weaken them, or list the missing pairs, which count as 0.",
            pointer="#/correlations",
        )
    return factor


def _normal_correlations(inputs: Mapping[str, Fixed], correlations: Sequence[Correlation]) -> Floats:
    values = np.array([one.value for one in correlations])
    plain = {name: _plain_kinds(one) for name, one in inputs.items()}
    by_rank = np.array([one.kind == "spearman" for one in correlations])
    results = np.where(by_rank & (np.abs(values) < 1), 2 * np.sin(np.pi / 6 * values), values)
    hard = [
        index
        for index, one in enumerate(correlations)
        if one.value and any(one.kind not in plain[name] for name in one.pair)
    ]
    score = cache(lambda name, kind: _score(inputs[name], kind))
    for part in slices(len(hard), _PAIRS_AT_ONCE):
        checkpoint()
        pairs = [[score(name, correlations[index].kind) for name in correlations[index].pair] for index in hard[part]]
        least = np.array([a.values @ b.values[::-1] for a, b in pairs])
        most = np.array([a.values @ b.values for a, b in pairs])
        for index, low, high in zip(hard[part], least, most, strict=True):
            _require_attainable(correlations[index], index, low, high)
        series = np.array([a.hermite * b.hermite for a, b in pairs])
        results[hard[part]] = _solve(series, least, most, values[hard[part]])
    return results


def _plain_kinds(variable: Fixed) -> set[str]:
    """The kinds of correlation that have a closed form between inputs like this."""
    if variable.may_jump(variable.name):
        return set()
    spec = variable.distribution.spec()
    return {"spearman", "pearson"} if spec.family == "normal" and spec.truncate is None else {"spearman"}


def _score(variable: Fixed, kind: str) -> _Score:
    values = variable.sampler(special.ndtr(_NODES))
    if kind == "spearman":
        below = np.cumsum([0, *_WEIGHTS])
        values = below[values.searchsorted(values, "left")] + below[values.searchsorted(values, "right")]
    elif variable.distribution.finite_moments < 2:
        detail = f"Input {quoted(variable.name)} has no finite variance, and so no Pearson correlation."
        raise Refusal(f"{detail} Give a `spearman` correlation.", pointer="#/correlations")
    if values[0] == values[-1]:
        raise Refusal(
            f"Input {quoted(variable.name)} does not vary, so it has no correlation.", pointer="#/correlations"
        )
    values = (values - values[values.size // 2]) / (values[-1] - values[0])
    centred = (values - values @ _WEIGHTS) * np.sqrt(_WEIGHTS)
    centred /= np.linalg.norm(centred)
    return _Score(centred, _hermite_functions() @ centred)


@cache
def _hermite_functions() -> Matrix:
    """Orthonormal, from degree 1 up."""
    rows = [np.zeros(_NODES.size), np.sqrt(_WEIGHTS)]
    for degree in range(1, _TERMS + 1):
        rows.append((_NODES * rows[-1] - math.sqrt(degree - 1) * rows[-2]) / math.sqrt(degree))
    return np.array(rows[2:])


def _require_attainable(correlation: Correlation, index: int, least: float, most: float) -> None:
    if not least - _NEGLIGIBLE <= correlation.value <= most + _NEGLIGIBLE:
        raise Refusal(
            f"Distributions like those of {listed(correlation.pair)} can only have a {correlation.kind.title()} "
            f"correlation from {least:.3f} to {most:.3f}, not {correlation.value:g}.",
            pointer=pointer_to("correlations", index, correlation.kind),
        )


def _solve(series: Matrix, least: Floats, most: Floats, wanted: Floats) -> Floats:
    """For each pair, the normal correlation at which its series has the wanted value."""
    sign, powers = np.sign(wanted), np.arange(1, _TERMS + 1)
    series = series * sign[:, None] ** (powers + 1)
    extreme = np.where(sign > 0, most, -least)
    target, left_out = np.minimum(np.abs(wanted), extreme), extreme - series.sum(1)

    def excess(size: Floats) -> Floats:
        # The terms left out matter only for steps, whose terms fall like k^-1.5. This is their sum's share.
        decay = -_TERMS * np.log(np.maximum(size, 1e-300))
        share = np.exp(-decay) * (1 - np.sqrt(np.pi * decay) * special.erfcx(np.sqrt(decay)))
        return np.sum(series * size[:, None] ** powers, axis=1) + left_out * share - target

    ends = np.zeros(wanted.size), np.ones(wanted.size)
    return sign * find_root(excess, *ends, at_low=-target, at_high=extreme - target, tolerance=1e-9)
