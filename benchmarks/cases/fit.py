"""Distribution fits. SciPy's side does the same job without the intervals: fit, log-likelihood, goodness of fit."""

import signal
from contextlib import suppress
from functools import partial

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel
from scipy import stats

from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()

# Each family in SciPy: a member to draw from, and what its fit must hold to be the same fit.
CONTINUOUS = {
    "normal": (stats.norm(3, 2), {}),
    "lognormal": (stats.lognorm(0.7, scale=3), {"floc": 0}),
    "exponential": (stats.expon(scale=2.5), {"floc": 0}),
    "gamma": (stats.gamma(2.3, scale=4), {"floc": 0}),
    "weibull": (stats.weibull_min(1.7, scale=30), {"floc": 0}),
    "loglogistic": (stats.fisk(3.5, scale=2), {"floc": 0}),
    "pareto": (stats.pareto(2.5, scale=10), {"floc": 0}),
    "chi_squared": (stats.chi2(5), {"floc": 0, "fscale": 1}),
    "f": (stats.f(4, 11), {"floc": 0, "fscale": 1}),
    "student_t": (stats.t(3, 1, 2), {}),
    "logistic": (stats.logistic(1, 2), {}),
    "laplace": (stats.laplace(1, 2), {}),
    "cauchy": (stats.cauchy(1, 2), {}),
    "gumbel": (stats.gumbel_r(1, 2), {}),
    "gev": (stats.genextreme(-0.2, 1, 2), {}),
    "generalized_pareto": (stats.genpareto(0.2, 0, 2), {"floc": 0}),
    "uniform": (stats.uniform(-1, 5), {}),
    "loguniform": (stats.loguniform(0.1, 40), {"fscale": 1, "floc": 0}),
    "beta": (stats.beta(0.7, 3), {"floc": 0, "fscale": 1}),
    "triangular": (stats.triang(0.2, 1, 5), {}),
    "pert": (stats.beta(1.8, 4.2, 1, 5), {}),
}
DISCRETE = {
    "poisson": (stats.poisson(7.5), {"mu": (0, 100)}),
    "geometric": (stats.geom(0.2, loc=-1), {"p": (0, 1), "loc": (-1, -1)}),
    "negative_binomial": (stats.nbinom(2, 0.25), {"n": (0, 100), "p": (0, 1)}),
}
PATIENCE = 5
RANKED = ["normal", "lognormal", "exponential", "gamma", "weibull", "gumbel"]
QUICK_IN_SCIPY = [
    "normal",
    "lognormal",
    "exponential",
    "gamma",
    "pareto",
    "logistic",
    "laplace",
    "gumbel",
    "uniform",
    "beta",
]


def draws(family, n):
    return (CONTINUOUS | DISCRETE)[family][0].rvs(n, random_state=np.random.default_rng(n)) * 1.0


def scipy_fit(family, x):
    member, held = CONTINUOUS[family]
    return member.dist.fit(x, **held)


def scipy_job(family, x):
    if family in DISCRETE:
        return scipy_discrete_job(family, x)
    law, parameters, x = CONTINUOUS[family][0].dist, scipy_fit(family, x), np.sort(x)
    ks, cvm = stats.ks_1samp(x, law.cdf, parameters, method="asymp"), stats.cramervonmises(x, law.cdf, parameters)
    ad = -x.size - np.arange(1, 2 * x.size, 2) @ (law.logcdf(x, *parameters) + law.logsf(x[::-1], *parameters)) / x.size
    return [*parameters, law.logpdf(x, *parameters).sum(), ks.statistic, cvm.statistic, ad]


def scipy_discrete_job(family, x):
    member, bounds = DISCRETE[family]
    fitted, seen = stats.fit(member.dist, x, bounds), np.bincount(x.astype(int))
    expected = x.size * member.dist.pmf(np.arange(seen.size), *fitted.params)
    return [*fitted.params, fitted.nllf(), np.sum((seen - expected) ** 2 / expected)]


class GlueFit(BaseModel):
    family: str
    data: list[float]


@glue.post("/fit")
def glue_fit(request: GlueFit):
    return list(map(float, scipy_fit(request.family, np.array(request.data))))


def request(route, x, **body):
    path = f"/distributions/{route}"
    return Post(path, {"data": x.tolist(), **body}) if x.size <= 1000 else upload(path, arrow({"x": x}), **body)


def whole_job(family, n):
    x = draws(family, n)
    return request("fit", x, family=family), partial(scipy_job, family, x)


def cut_short(family, n):
    """The ratio is then a lower bound."""

    def peer():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(PATIENCE)
        with suppress(KeyboardInterrupt):
            scipy_side()
        signal.alarm(0)

    ours, scipy_side = whole_job(family, n)
    return ours, peer


def bare_fit(family, n):
    x = draws(family, n)
    return request("fit", x, family=family), partial(scipy_fit, family, x)


def against_glue(family):
    ours = request("fit", draws(family, 100), family=family)
    return ours, Post("/fit", ours.body)


def ranking(n):
    x = draws("gamma", n)
    return request("rank", x, families=RANKED), lambda: [scipy_job(family, x) for family in RANKED]


def censored(n):
    lives, watched = draws("weibull", n), np.random.default_rng(1).uniform(0, 60, n)
    hours, failed = np.minimum(lives, watched), lives <= watched
    body = {"family": "weibull", "column": "hours", "censoring": {"event": "failed"}}
    ours = upload("/distributions/fit", arrow({"hours": hours, "failed": failed * 1.0}), **body)
    return ours, lambda: scipy_fit("weibull", stats.CensoredData.right_censored(hours, ~failed))


def p_values(family, resamples):
    x, known = draws(family, 50), {"loc": 0} if CONTINUOUS[family][1] else {}
    peer = partial(stats.goodness_of_fit, CONTINUOUS[family][0].dist, x, known_params=known, n_mc_samples=resamples)
    return request("fit", x, family=family, resamples=resamples), peer


def summary(n):
    x, shares = draws("gamma", n), [0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.8, 0.9, 0.95, 0.975]
    return request("summarize", x), lambda: (stats.describe(x), np.quantile(x, shares), np.histogram(x, "auto"))


def cases():
    yield Case("Weibull fit, 1e5 values as Arrow", "scipy.stats, the fit alone", partial(bare_fit, "weibull", 10**5), 5)
    for family in ("normal", "gamma", "weibull"):
        yield Case(f"Fit {family} with intervals, 100 values", "glue, the fit alone", partial(against_glue, family), 1)
    for size, n in {"100": 100, "1e4": 10**4, "1e6": 10**6}.items():
        for family in [*QUICK_IN_SCIPY, "weibull"] if n == 10**6 else CONTINUOUS | DISCRETE:
            yield Case(f"Fit {size} values", "scipy.stats", partial(whole_job, family, n), family=family)
        yield Case(f"Rank 6 families, {size} values", "scipy.stats", partial(ranking, n))
        yield Case(f"Summarize {size} values", "scipy.stats, NumPy", partial(summary, n))
    for family in sorted({*CONTINUOUS, *DISCRETE} - {*QUICK_IN_SCIPY, "weibull"}):
        peer = f"scipy.stats, stopped at {PATIENCE} s"
        yield Case("Fit 1e6 values, the rest", peer, partial(cut_short, family, 10**6), family=family)
    yield Case("Censored Weibull fit, 1e4 values", "scipy.stats, the fit alone", partial(censored, 10**4))
    yield Case("Normal fit, p-values from 9,999 refits", "scipy goodness_of_fit", partial(p_values, "normal", 9999))
    yield Case("Weibull fit, p-values from 199 refits", "scipy goodness_of_fit", partial(p_values, "weibull", 199))
