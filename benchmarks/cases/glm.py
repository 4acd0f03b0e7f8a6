import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel
from scipy import special

from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()


class GlueGlm(BaseModel):
    family: str
    link: str
    x: list[list[float]]
    y: list[float]


@glue.post("/glm")
def glue_glm(request: GlueGlm):
    found = fitted_by_statsmodels(request.family, request.link, np.array(request.x).T, np.array(request.y))
    return [np.asarray(part).tolist() for part in found]


def simulated(family, n, p):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, p))
    predictor = 0.3 + x @ rng.normal(size=p) / np.sqrt(2 * p)
    draw = {
        "binomial": lambda: rng.binomial(1, special.expit(2 * predictor)),
        "poisson": lambda: rng.poisson(np.exp(predictor)),
        "gamma": lambda: rng.gamma(3, np.exp(predictor) / 3),
        "negative_binomial": lambda: rng.poisson(rng.gamma(2, np.exp(predictor) / 2)),
    }
    return x, draw[family]().astype(float)


def fitted_by_statsmodels(family, link, x, y):
    """Its Newton fits for discrete responses are quicker than its GLM, so they are the peer where they apply."""
    import statsmodels.api as sm

    design = np.column_stack([np.ones(len(y)), x])
    if family == "gamma":
        fit = sm.GLM(y, design, sm.families.Gamma(sm.families.links.Log())).fit()
    elif family == "negative_binomial":
        fit = sm.NegativeBinomial(y, design).fit(disp=False)
    else:
        fit = {"logit": sm.Logit, "probit": sm.Probit, "log": sm.Poisson}[link](y, design).fit(disp=False)
    return fit.params, fit.conf_int(), fit.pvalues, fit.aic


def case(family, link, n, p, target=2):
    small = n <= 1000

    def sides():
        x, y = simulated(family, n, p)
        columns = {f"x{place}": x[:, place] for place in range(p)} | {"y": y}
        request = {"formula": "y ~ .", "family": family, "link": link}
        if small:
            peer = Post("/glm", {"family": family, "link": link, "x": x.T, "y": y})
            return Post("/regression/glm", request | {"data": columns}), peer
        return upload("/regression/glm", arrow(columns), **request), lambda: fitted_by_statsmodels(family, link, x, y)

    return Case(f"GLM {family} {link}, {n:,} x {p}", "glue, " * small + "statsmodels", sides, target, throughput=small)


def cases():
    yield case("binomial", "logit", 1_000_000, 10, target=3)
    yield case("poisson", "log", 1_000_000, 10, target=3)
    yield case("binomial", "logit", 100, 3)
    yield case("binomial", "logit", 50_000, 100)
    yield case("binomial", "probit", 100_000, 5)
    yield case("gamma", "log", 20_000, 8)
    yield case("negative_binomial", "log", 200, 3)
    yield case("negative_binomial", "log", 100_000, 5)
