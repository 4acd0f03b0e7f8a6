"""What can be seen at once to have no fit: bad fixed values, data outside the support, too little data."""

from collections.abc import Mapping

import numpy as np

from galton.engine.distributions.family import LARGEST_COUNT, Family
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.errors import Refusal, listed, pointer_to, quoted, suggestion


def checked_problem(family: Family, sample: Sample, fixed: Mapping[str, float]) -> Problem:
    defaults = {name: value for name, value in family.fitting.given.items() if value is not None}
    problem = Problem(family, sample, {**defaults, **fixed})
    _check_fixed(family, problem.fixed)
    _check_support(problem)
    _check_information(problem)
    return problem


def _check_fixed(family: Family, fixed: Mapping[str, float]) -> None:
    for name, value in sorted(fixed.items()):
        if name not in family.parameters:
            detail = f"The {family.name} family has no parameter {quoted(name)}. {suggestion(name, family.parameters)}"
            raise Refusal(detail, pointer=pointer_to("fixed", name))
        if not family.parameters[name].holds(value):
            raise Refusal(f"`{name}` must be {family.parameters[name].words}.", pointer=pointer_to("fixed", name))
    if family.constraints and fixed:
        # A rule that fails wherever the free parameters lie is broken by the fixed ones.
        far = 2 * max(map(abs, fixed.values())) + 1
        anywhere = [-far, 0, far, *fixed.values()]
        grid = np.meshgrid(*(fixed.get(name, anywhere) for name in family.parameters))
        for rule in family.constraints:
            if not rule.holds(*grid).any():
                raise Refusal(f"`{rule.parameter}` must be {rule.words}. Change `fixed`.", pointer="#/fixed")
    if unknown := [name for name in family.fitting.given if name not in fixed]:
        detail = f"A {family.name} fit needs {listed(unknown)} in `fixed`, which data cannot estimate well."
        raise Refusal(detail, "cannot_fit", "#/fixed")


def _check_support(problem: Problem) -> None:
    exact, recipe, (low, high) = problem.sample.exact, problem.recipe, problem.reach
    discrete = problem.family.kind == "discrete"
    if discrete and (broken := exact.total(exact.values != np.floor(exact.values))):
        raise problem.refusal(f"it takes whole numbers only, and {_some(broken)} not")
    takes_low, takes_high = (discrete or _takes_end(problem, end) for end in (recipe.lower_end, recipe.upper_end))
    first = exact.values.searchsorted(low, "left" if takes_low else "right")
    last = exact.values.searchsorted(high, "right" if takes_high else "left")
    outside = _censored_outside(problem.sample, low - discrete, high) if problem.sample.n_censored else 0
    if first > 0 or last < exact.size:
        outside += exact.n - max(exact.cumulative[last] - exact.cumulative[first], 0)
    if outside:
        sides = [f"{'at least' if takes_low else 'above'} {low:.15g}"] if low > -LARGEST_COUNT else []
        sides += [f"{'at most' if takes_high else 'below'} {high:.15g}"] if high < LARGEST_COUNT else []
        rule = " and ".join(sides) or "within 2^53 of 0"
        raise problem.refusal(f"its values must be {rule}, and {_some(outside)} not")


def _takes_end(problem: Problem, end: str | None) -> bool:
    """Whether a value may lie at this end of the widest support. A triangle's density is 0 there, unless it peaks."""
    fixed, recipe = problem.fixed, problem.recipe
    if end is None:
        return recipe.takes_its_ends
    return end in fixed and (recipe.takes_its_ends or fixed[end] == fixed.get("mode"))


def _censored_outside(sample: Sample, low: float, high: float) -> float:
    """How many ranges miss (low, high] altogether."""
    above, below, between = sample.above, sample.below, sample.between
    missing_between = between.total((between.values >= high) | (sample.upper_ends <= low))
    return above.total(above.values >= high) + below.total(below.values <= low) + missing_between


def _check_information(problem: Problem) -> None:
    sample, wanted = problem.sample, len(problem.terms)
    if wanted and sample.n in (sample.above.n, sample.below.n):
        raise problem.refusal("every observation is censored on the same side, so the likelihood has no maximum")
    if sample.n < wanted:
        raise problem.refusal(f"{wanted} parameters need at least {wanted} observations, not {sample.n:.0f}")
    if problem.family.kind == "continuous" and wanted > 1 and sample.highest <= sample.lowest:
        cause = "one value agrees with every observation" if sample.n_censored else "all the values are equal"
        raise problem.refusal(f"{cause}, so there is no spread to estimate")
    if wanted and problem.family.kind == "continuous" and sample.highest == sample.lowest == problem.reach[0]:
        raise problem.refusal(f"all the values are {sample.lowest:.15g}, where its support begins")


def _some(count: float) -> str:
    return "1 observation is" if count == 1 else f"{count:,.0f} observations are"
