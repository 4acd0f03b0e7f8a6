from functools import partial

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel
from scipy import stats

from benchmarks.harness import Case, Post

glue = APIRouter()

# Each family's parameters, then SciPy's name and arguments for the same distribution.
MEMBERS = {
    "normal": ({"mean": 1, "sd": 2}, "norm", [1, 2]),
    "student_t": ({"df": 4.5}, "t", [4.5]),
    "logistic": ({"location": 1, "scale": 2}, "logistic", [1, 2]),
    "laplace": ({"location": 1, "scale": 2}, "laplace", [1, 2]),
    "cauchy": ({"location": 1, "scale": 2}, "cauchy", [1, 2]),
    "exponential": ({"rate": 0.4}, "expon", [0, 2.5]),
    "lognormal": ({"meanlog": 0, "sdlog": 0.7}, "lognorm", [0.7]),
    "gamma": ({"shape": 2.6, "rate": 4}, "gamma", [2.6, 0, 0.25]),
    "chi_squared": ({"df": 5}, "chi2", [5]),
    "weibull": ({"shape": 1.7, "scale": 30}, "weibull_min", [1.7, 0, 30]),
    "loglogistic": ({"shape": 3.5, "scale": 2}, "fisk", [3.5, 0, 2]),
    "pareto": ({"shape": 2.5, "scale": 10}, "pareto", [2.5, 0, 10]),
    "f": ({"df1": 4, "df2": 11}, "f", [4, 11]),
    "uniform": ({"low": -1, "high": 4}, "uniform", [-1, 5]),
    "loguniform": ({"low": 0.1, "high": 40}, "loguniform", [0.1, 40]),
    "beta": ({"alpha": 0.7, "beta": 3}, "beta", [0.7, 3]),
    "pert": ({"low": 1, "mode": 2, "high": 6}, "beta", [1.8, 4.2, 1, 5]),
    "triangular": ({"low": 1, "mode": 2, "high": 6}, "triang", [0.2, 1, 5]),
    "gumbel": ({"location": 1, "scale": 2}, "gumbel_r", [1, 2]),
    "gev": ({"location": 1, "scale": 2, "shape": 0.2}, "genextreme", [-0.2, 1, 2]),
    "generalized_pareto": ({"location": 0, "scale": 2, "shape": 0.2}, "genpareto", [0.2, 0, 2]),
    "discrete_uniform": ({"low": 1, "high": 6}, "randint", [1, 7]),
    "bernoulli": ({"p": 0.3}, "bernoulli", [0.3]),
    "binomial": ({"n": 40, "p": 0.3}, "binom", [40, 0.3]),
    "poisson": ({"rate": 7.5}, "poisson", [7.5]),
    "negative_binomial": ({"size": 2, "mean": 6}, "nbinom", [2, 0.25]),
    "geometric": ({"p": 0.2}, "geom", [0.2, -1]),
    "hypergeometric": ({"population": 50, "successes": 18, "draws": 12}, "hypergeom", [50, 18, 12]),
}


class GlueEvaluate(BaseModel):
    family: str
    parameters: list[int | float]
    x: list[float]


@glue.post("/evaluate")
def glue_evaluate(request: GlueEvaluate):
    frozen = getattr(stats, request.family)(*request.parameters)
    density = getattr(frozen, "pmf", None) or frozen.pdf
    return {
        name: function(request.x).tolist()
        for name, function in [("pdf", density), ("cdf", frozen.cdf), ("sf", frozen.sf)]
    }


def points(family, n):
    parameters, name, arguments = MEMBERS[family]
    x = getattr(stats, name)(*arguments).ppf(np.linspace(0.1, 0.95, n)).tolist()
    ours = Post("/distributions/evaluate", {"distribution": {"family": family, "parameters": parameters}, "x": x})
    return ours, Post("/evaluate", {"family": name, "parameters": arguments, "x": x})


def cases():
    for family in MEMBERS:
        yield Case("Evaluate 3 points", "glue, scipy.stats", partial(points, family, 3), 5, True, family)
    for family in ("normal", "gamma"):
        yield Case(f"Evaluate 1e5 points, {family}", "glue, scipy.stats", partial(points, family, 10**5))
