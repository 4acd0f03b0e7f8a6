"""The global maximum of the likelihood: in closed form, inside the parameters' ranges, or on their boundary."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.search import Summits, newton, pattern_search
from galton.engine.errors import Refusal
from galton.engine.shapes import Matrix

Surface = Callable[[Parameters], Any]

_STARTS_FOLLOWED = 3
_MODES_TRIED = 64
_AS_GOOD_AS_INFINITE = 1e25
_SURELY_FINITE = 0.12  # the standard error of a log, when the reciprocal is 8 of its own from 0
_TIE = 1e-7
_WIDEST_SPREAD = 1000  # in ranges of the data
# How far a compressed log-likelihood may stray: for each observation if it gives the estimates, and else in all.
_ERROR_FOR_ESTIMATES, _ERROR_FOR_INTERVALS = 2e-8, 0.02


@dataclass(frozen=True)
class Peak:
    parameters: Parameters
    height: float
    chart: Chart
    """Coordinates whose origin is the peak, or lies beside it if it is on the boundary."""
    axes: Matrix | None = None
    """The standard errors in that chart, if the peak is smooth and inside."""
    converged: bool = True
    at_infinity: Mapping[str, float] = field(default_factory=dict)
    """The height that is approached as each parameter with a limit grows."""


def maximum(problem: Problem) -> tuple[Peak, Likelihood, float]:
    """The peak, the quick likelihood whose peak it is, and the log-likelihood there of the whole sample."""
    solved, fineness = closed_form(problem), 1
    smooth = solved is None and not problem.recipe.kinked
    allowed = _ERROR_FOR_ESTIMATES * problem.sample.n if smooth else _ERROR_FOR_INTERVALS
    while True:
        likelihood = Likelihood(problem.family, problem.sample, fineness)
        peak = _search(problem, likelihood) if solved is None else _solved(problem, likelihood, solved)
        exact = peak.height
        if likelihood.is_compressed:
            exact = float(Likelihood(problem.family, problem.sample)(peak.parameters))
        if not abs(exact - peak.height) > allowed:
            _check(problem, peak)
            return peak, likelihood, exact
        fineness *= 4


def closed_form(problem: Problem) -> Parameters | None:
    recipe = problem.recipe
    if not problem.terms:
        return problem.with_fixed(problem.family.example)
    if recipe.solve and (problem.is_plain or (recipe.solves_fixed and not problem.sample.n_censored)):
        return problem.with_fixed(recipe.solve(problem.sample.exact, **problem.fixed))
    return None


def starts(problem: Problem) -> Parameters:
    recipe, sample = problem.recipe, problem.sample
    x = (sample.compressed(1) if problem.family.kind == "continuous" else sample).stand_ins(*problem.reach)
    if x.size and (x.lowest < x.highest or recipe.given) and (guess := recipe.start or recipe.solve):
        return guess(x, **{name: problem.fixed[name] for name in recipe.given})
    if x.size and problem.family.from_moments:
        rough = problem.family.from_moments(x.mean, x.sd or abs(x.mean) / 4 or 1.0)
        if problem.family.admits(*rough):
            return rough
    return problem.family.example


def ascend(problem: Problem, surface: Surface, chart: Chart, rows: int, by_pattern: bool = False) -> Summits:
    """Climb from the origin of a chart, which has a row for each start or for each sample of a batch."""
    dimensions = len(problem.terms)
    if by_pattern or problem.is_kinked:
        return pattern_search(lambda positions: surface(chart(positions)), dimensions, rows)
    return newton(lambda positions: surface(chart(positions)), dimensions, rows, problem.sample.n_informative)


def climb(problem: Problem, surface: Surface, places: Parameters) -> Peak:
    """The best summit that is reached from the most promising of these places."""
    places = problem.with_fixed(places)
    if not problem.terms:
        return Peak(places, float(surface(places)), Chart(places, []))
    rows = max(place.size for place in places)
    if rows > 1:
        table = np.array(np.broadcast_arrays(*places))
        best = np.argsort(-surface(list(table)))[:_STARTS_FOLLOWED]
        places, rows = list(table[:, best, None]), best.size
    chart = problem.chart(places, shares=not problem.is_kinked)
    return _best(chart, ascend(problem, surface, chart, rows))


def persevere(problem: Problem, surface: Surface, peak: Peak) -> Peak:
    """Where Newton's method was lost, bring it near by a search that needs no slope, and let it try again."""
    chart = problem.chart(peak.parameters)
    nearer = _best(chart, ascend(problem, surface, chart, 1, by_pattern=True))
    again = climb(problem, surface, nearer.parameters)
    at_a_corner = problem.may_peak_at_a_corner and not again.converged and _is_near_the_data(problem, nearer)
    return nearer if at_a_corner else again


def _is_near_the_data(problem: Problem, peak: Peak) -> bool:
    """A search also comes to rest where the likelihood levels off, as the spread grows without bound."""
    lower, upper = problem.family.quantile(np.array([0.25, 0.75]), *peak.parameters)
    return bool(upper - lower < _WIDEST_SPREAD * (problem.sample.highest - problem.sample.lowest))


def _best(chart: Chart, summits: Summits) -> Peak:
    """A search that does not converge is heading for the boundary, or for a spike on one value, and counts last."""
    row = int(np.lexsort((summits.heights, summits.converged))[-1])
    chart = chart.row(row).moved(summits.positions[row])
    converged = bool(summits.converged[row])
    axes = summits.axes[row] if converged and summits.axes is not None else None
    return Peak(chart(np.zeros(len(chart.coordinates))), float(summits.heights[row]), chart, axes, converged)


def _solved(problem: Problem, likelihood: Likelihood, parameters: Parameters) -> Peak:
    chart, known_axes = problem.chart(parameters), problem.recipe.axes
    if known_axes and problem.is_plain:
        axes = np.array(known_axes(*parameters)) / math.sqrt(problem.sample.n)
        return Peak(parameters, float(likelihood(parameters)), chart, axes)
    inside = all(one.origin == parameters[one.index] for one in chart.coordinates)
    if problem.terms and inside and not (problem.recipe.kinked or problem.ends_at_a_cliff):
        summit = ascend(problem, likelihood, chart, 1)
        if summit.converged[0] and summit.axes is not None:
            return Peak(parameters, float(summit.heights[0]), chart, summit.axes[0])
    return Peak(parameters, float(likelihood(parameters)), chart)


def _search(problem: Problem, likelihood: Likelihood) -> Peak:
    many_summits = problem.is_kinked and "mode" in problem.terms and problem.sample.exact.size > 2
    first = _starts_across_modes(problem, likelihood) if many_summits else starts(problem)

    def holding(values: Mapping[str, float]) -> Peak:
        return climb(problem.holding(values), likelihood, first)

    inside = climb(problem, likelihood, first)
    faces = [holding(face) for face in _faces(problem, inside) if face.keys() - problem.fixed]
    at_infinity = {name: holding({name: _AS_GOOD_AS_INFINITE}).height for name in _loosely_bound(problem, inside)}
    rival = max([-math.inf, *(face.height for face in faces), *at_infinity.values()])
    if not inside.converged and not (math.isfinite(inside.height) and rival >= inside.height - _TIE):
        inside = persevere(problem, likelihood, inside)
    # Of faces that tie, the last holds the most parameters. A search inside can only creep towards it.
    for face in faces:
        if face.converged and face.height >= inside.height - _TIE:
            inside = Peak(face.parameters, face.height, problem.chart(face.parameters))
    return replace(inside, at_infinity=at_infinity)


def _starts_across_modes(problem: Problem, likelihood: Likelihood) -> Parameters:
    """A triangle has a summit with its mode at almost every observation. Gives a spread of them, each with its ends."""
    sample = problem.sample
    modes = np.unique(sample.stand_ins(*problem.reach).quantile(np.linspace(0, 1, _MODES_TRIED)))[:, None]
    for_ends = problem.holding({"mode": modes})
    places = for_ends.with_fixed([sample.lowest, modes, sample.highest])
    if for_ends.terms:
        chart = for_ends.chart(places)
        summits = newton(lambda at: likelihood(chart(at)), len(for_ends.terms), modes.size, sample.n_informative)
        places = chart(summits.positions.T[..., None])
    return [place.ravel() for place in np.broadcast_arrays(*places)]


def _faces(problem: Problem, inside: Peak) -> list[Mapping[str, float]]:
    """The family's own and, if there is no peak inside, each rate or probability at 0 or 1."""
    domains = {} if inside.converged else problem.family.parameters
    ends = [{name: end} for name, one in domains.items() for end in (0, 1) if one.closed and end in (one.low, one.high)]
    # With censoring the support may end beyond the data, so the rest of a floor's face is searched too.
    floors = [problem.recipe.floors] if problem.sample.n_censored else []
    return [*floors, *problem.recipe.faces(problem.sample, problem.fixed), *ends]


def _loosely_bound(problem: Problem, inside: Peak) -> list[str]:
    """The parameters with a limit that the data do not rule out by a wide margin."""
    return [
        name
        for row, name in enumerate(problem.terms)
        if name in problem.recipe.limits and (inside.axes is None or math.hypot(*inside.axes[row]) > _SURELY_FINITE)
    ]


def _check(problem: Problem, peak: Peak) -> None:
    family = problem.family
    if not math.isfinite(peak.height):
        cause = "with these `fixed` values" if problem.fixed else "within the range of double precision"
        raise problem.refusal(f"no member {cause} can have given all of the observations")
    for name, height in peak.at_infinity.items():
        if height >= peak.height - _TIE:
            limit = problem.recipe.limits[name]
            raise problem.refusal(
                f"{limit.cause}, so the best `{name}` is infinite. "
                f"Fit {limit.family}, which is that limit, or give `{name}` in `fixed`"
            )
    if not (peak.converged and family.admits(*peak.parameters)):
        raise Refusal(
            f"The {family.name} likelihood has no maximum for these data: they have too few distinct, exact values "
            "to settle every parameter. Give one in `fixed`, or choose another family.",
            "not_converged",
            "#/data",
        )
