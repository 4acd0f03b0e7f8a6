"""The nonlinear fit of a curve, from the request's options to its result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal, listed, pointer_to, quoted, suggestion, within
from galton.engine.expressions import require_levels
from galton.engine.job import reserve
from galton.engine.regression.fit import OF_UNCERTAINTY, Fields, Fit, Intervals, Wanted, report_fit
from galton.engine.regression.noise import ErrorSpec, Weighting
from galton.engine.regression.nonlinear import gradient
from galton.engine.regression.nonlinear.best import best_minimum
from galton.engine.regression.nonlinear.curve import Curve
from galton.engine.regression.nonlinear.descent import linearise
from galton.engine.regression.nonlinear.equation import equation_of
from galton.engine.regression.nonlinear.forms import Preference
from galton.engine.regression.nonlinear.model import NonlinearModel, as_variables, columns_for
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.regression.nonlinear.profile import profile_intervals
from galton.engine.regression.nonlinear.solver import Solution, Solver, solution_at
from galton.engine.regression.nonlinear.soundness import Verdict
from galton.engine.regression.nonlinear.writing import written_out
from galton.engine.regression.predictors import Predictor
from galton.engine.regression.reweighting import Reweighted, reweight
from galton.engine.results import warn
from galton.engine.shapes import Range, Unsent
from galton.engine.table import Table

SolverName = Literal["auto", "gradient_descent"]
_OF_ERRORS = (*OF_UNCERTAINTY, "covariance")


@dataclass(frozen=True)
class Options:
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Range] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)
    intervals: Intervals = "wald"
    solver: SolverName = "auto"
    learning_rate: float | None = None
    max_iterations: int | None = None


@dataclass(frozen=True, kw_only=True)
class NonlinearFit(Fit):
    iterations: int
    """The steps of the descent that ended at this fit. Those of the search before it are not counted."""
    fixed: dict[str, float] | None = None
    """The parameters that were not estimated."""
    trace: list[gradient.TraceStep] | None = None
    """For gradient descent, its path: the first step, the last, and evenly spaced ones between."""
    verdict: Unsent[Verdict]


def fit_curve(
    curve: Curve, table: Table, errors: ErrorSpec, wanted: Wanted, options: Options | None = None
) -> NonlinearFit:
    options = options or Options()
    fixed = _fixed(curve, options)
    weighting = Weighting(errors, table, curve.columns)
    table = weighting.table
    problem = _problem(curve, table, fixed, options.bounds)
    terms = problem.equation.parameters
    start = np.minimum(np.maximum([options.start.get(name, math.nan) for name in terms], problem.low), problem.high)
    preference = Preference(start, [terms.index(name) for name in curve.ascending if name in terms])
    solve = _by_gradient if options.solver == "gradient_descent" else _by_search
    fit, fields = solve(problem, weighting, preference, options)

    verdict = _judged(problem, fit, weighting)
    position, spread = verdict.position, fit.spread / verdict.position.problem.unit
    root = None if math.isnan(spread) else verdict.unit_root() * spread
    model = NonlinearModel(
        response=curve.response,
        predictors=[Predictor.of(table, name) for name in dict.fromkeys(curve.variables.values())],
        terms=terms,
        estimates=position.point,
        covariance_root=root if root is not None and root.size else None,
        df=fit.df,
        noise=fit.noise,
        curve=curve.text,
        variables=dict(curve.variables),
        fixed=fixed,
    )
    if options.intervals == "profile" and spread > 0:
        fields["intervals"] = profile_intervals(verdict, spread * model.critical_value(wanted.confidence))
    if (on_edge := verdict.on_bound | verdict.at_jump).any():
        _warn_of_edges(verdict)
        root = None if root is None else np.where(on_edge[:, None], np.nan, root if root.size else 0)
    fields |= {"equation": written_out(curve, position, fixed), "fixed": fixed or None, "verdict": verdict}
    residuals = np.zeros(table.n) if fit.exact else fit.solution.residuals
    return report_fit(NonlinearFit, model, table, problem.y, residuals, wanted, root=root, **fields, **fit.fields)


def _judged(problem: Problem, fit: Reweighted[Solution], weighting: Weighting) -> Verdict:
    """The fit under the rows' own weights, from which its errors follow. An unsound one is refused."""
    verdict = fit.solution.verdict
    if not verdict.flaw and (weighting.spec.loss != "squared" or weighting.follows_fit):
        position = linearise(problem.weighted(fit.weights), fit.solution.point)
        verdict = Verdict(replace(position, promise=0, step=0 * position.step))  # it converged under other weights
    if verdict.flaw:
        raise verdict.flaw
    return verdict


def _fixed(curve: Curve, options: Options) -> dict[str, float]:
    """The fixed parameters, those whose bounds meet among them, once every name in the options is checked."""
    for option in ("start", "bounds", "fixed"):
        for name in sorted(getattr(options, option).keys() - curve.parameters):
            cause = "is a column, not a parameter." if name in curve.variables else "is no parameter of the curve."
            detail = f"{quoted(name)} {cause} {suggestion(name, curve.parameters)}"
            raise Refusal(detail, pointer=pointer_to(option, name))
    fixed = dict(options.fixed)
    for name, (low, high) in sorted((name, bounds.ends) for name, bounds in options.bounds.items()):
        for option in ("start", "fixed"):
            if not low <= (value := getattr(options, option).get(name, low)) <= high:
                detail = f"{quoted(name)} is {value:g} in `{option}`, outside its bounds. Change one or the other."
                raise Refusal(detail, pointer=pointer_to(option, name))
        if low == high:
            fixed[name] = low
    if len(fixed) == len(curve.parameters):
        raise Refusal("Every parameter is fixed, which leaves nothing to fit.", pointer="#/fixed")
    return dict(sorted(fixed.items()))


def _problem(curve: Curve, table: Table, fixed: Mapping[str, float], bounds: Mapping[str, Range]) -> Problem:
    terms = tuple(name for name in curve.parameters if name not in fixed)
    if table.n < len(terms):
        detail = f"{table.n:,} rows cannot determine the {len(terms)} parameters {listed(terms)}."
        raise Refusal(f"{detail} Send more rows, or give values in `fixed`.", "not_identifiable")
    with within("formula"):
        equation = equation_of(curve.text, tuple(curve.variables), terms, tuple(fixed.items()))
        require_levels(as_variables(curve.variables, table), equation.inputs)
        if not equation.inputs:
            raise Refusal("With these values the curve depends on no column. Change them.", "not_identifiable")
    reserve(8 * table.n * (12 + 2 * len(terms)), "the nonlinear fit")
    low, high = np.array([bounds[name].ends if name in bounds else (-np.inf, np.inf) for name in terms]).T.copy()
    return Problem.of(equation, columns_for(equation, curve.variables, table), curve.response.numbers(table), low, high)


Outcome = tuple[Reweighted[Solution], Fields]


def _by_search(problem: Problem, weighting: Weighting, preference: Preference, options: Options) -> Outcome:
    loss = weighting.spec.loss
    solver = Solver(problem, preference, options.max_iterations, is_robust=loss != "squared")
    fit = reweight(solver.squares, problem.y, weighting, solve_absolute=solver.absolute)
    if weighting.follows_fit and loss == "squared" and solver.finds_better():
        fit = reweight(solver.squares, problem.y, weighting)
    return fit, {"iterations": solver.iterations}


def _by_gradient(problem: Problem, weighting: Weighting, preference: Preference, options: Options) -> Outcome:
    """Parameters with no start begin at 0 if they enter linearly, and otherwise where the search puts them."""
    if weighting.follows_fit:
        raise Refusal("Gradient descent needs weights that stay fixed. Use `solver` auto.", pointer="#/solver")
    problem, start = problem.weighted(weighting.at(problem.y).values), preference.start.copy()
    linear = problem.separation.linear
    start[linear] = np.clip(np.nan_to_num(start[linear]), problem.low[linear], problem.high[linear])
    if np.isnan(start).any():
        start = np.where(np.isnan(start), best_minimum(problem, preference).position.point, start)
    most = options.max_iterations or gradient.ITERATIONS
    position, trace = gradient.descend_gradient(problem, start, options.learning_rate, most)
    fit = reweight(lambda _: solution_at(Verdict(position)), problem.y, weighting)
    return fit, {"iterations": position.iterations, "trace": trace}


def _warn_of_edges(verdict: Verdict) -> None:
    names = np.array(verdict.position.problem.equation.parameters)
    if (on_bound := names[verdict.on_bound]).size:
        message = f"The fit ends on the bound of {listed(on_bound)}, where a standard error means nothing."
        warn("at_boundary", f"{message} `intervals` profile allows for bounds.", "#/bounds", _OF_ERRORS)
    if (at_jump := names[verdict.at_jump & ~verdict.on_bound]).size:
        message = f"The curve jumps with {listed(at_jump)}: any value between the same two rows fits as well."
        warn("undefined", f"{message} There is no standard error, and the others take it as known.", None, _OF_ERRORS)
