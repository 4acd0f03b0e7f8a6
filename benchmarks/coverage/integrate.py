"""How often the 95% intervals of /integrate hold the truth. Each hundred trials share a survey.

python -m benchmarks.coverage.integrate [TRIALS]
"""

import math
import sys

from benchmarks.coverage.simulate import percent, table
from galton.engine.errors import Refusal
from galton.engine.job import Job
from galton.engine.montecarlo.driver import Goal, Precision
from galton.engine.montecarlo.integration import Integrand, integrate, make_plan
from galton.engine.shapes import Range

UNIT, LINE = Range(low=0, high=1), Range()
PROBLEMS = {
    "Smooth": (
        "cos(a + 2*b + 3*c)",
        dict.fromkeys("abc", UNIT),
        math.cos(3) * math.prod(math.sin(k) / k for k in (0.5, 1, 1.5)),
    ),
    "Skewed": ("exp(4*x + 4*y)", dict.fromkeys("xy", UNIT), (math.expm1(4) / 4) ** 2),
    "Discrete": ("x^2 + y^2 < 1", dict.fromkeys("xy", UNIT), math.pi / 4),
    "Rare region": ("x + y + z < 0.2", dict.fromkeys("xyz", UNIT), 0.2**3 / 6),
    "Infinite range": ("x^2*exp(-x^2 - y^2)", dict.fromkeys("xy", LINE), math.pi / 2),
    "Narrow peak": ("exp(-(x - 730)^2/0.5)", {"x": Range(low=0, high=1e4)}, math.sqrt(math.pi / 2)),
    "Peak on a background": (
        "1 + 1e9*exp(-1e6*((x-.3)^2 + (y-.4)^2 + (z-.6)^2))",
        dict.fromkeys("xyz", UNIT),
        1 + math.pi**1.5,
    ),
    "Pole at an end": ("1/sqrt(x)", {"x": UNIT}, 2),
    "Pole at a corner": ("1/(x + y)", dict.fromkeys("xy", UNIT), math.log(4)),
    "Pole on a diagonal": ("1/sqrt(abs(x - y))", dict.fromkeys("xy", UNIT), 8 / 3),
    "Pole on a circle": ("if(x^2 + y^2 < 1, 1/sqrt(1 - x^2 - y^2), 0)", dict.fromkeys("xy", UNIT), math.pi / 2),
    "Strong pole on a diagonal": ("abs(x - y)^-0.7", dict.fromkeys("xy", UNIT), 2 / (0.3 * 1.3)),
}
GOALS = [("auto", None), ("auto", Precision(relative=2e-3)), ("sobol", None), ("mean", None), ("hit_or_miss", None)]


def held(text, bounds, truth, method, precision, trials):
    for seed in range(trials):
        try:
            if seed % 100 == 0:
                plan = make_plan(Integrand(text, bounds), method, seed)
            found = integrate(plan, Goal(2**15 if precision else 2**13, seed, precision=precision)).integral
            yield found.conf_low <= truth <= found.conf_high
        except Refusal as refusal:
            if refusal.code != "not_converged":
                return


def rows(trials):
    for name, problem in PROBLEMS.items():
        outcomes = (list(held(*problem, *goal, trials)) for goal in GOALS)
        yield name, *(percent(flags) if len(flags) > trials / 2 else "refused" for flags in outcomes)


if __name__ == "__main__":
    head = ["Problem", *(f"`{method}`" + " to a precision" * bool(precision) for method, precision in GOALS)]
    Job().perform(table, head, rows(int((sys.argv[1:] or [1000])[0])))
