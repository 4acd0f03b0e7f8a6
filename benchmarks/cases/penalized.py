import warnings

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel

from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()


class GluePenalized(BaseModel):
    x: list[list[float]]
    y: list[float]
    l1_ratio: float
    alpha: float


@glue.post("/penalized")
def glue_penalized(request: GluePenalized):
    model = fitted_by_scikit_learn(np.array(request.x).T, np.array(request.y), request.l1_ratio, request.alpha)
    return {"intercept": model.intercept_, "coefficients": model.coef_.tolist()}


def simulated(n, p):
    """Columns that share a factor, and a response that depends on ten of them."""
    rng = np.random.default_rng(2)
    x = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    return x, x[:, :10] @ rng.normal(size=10) + rng.normal(0, 2, n)


def fitted_by_scikit_learn(x, y, l1_ratio, alpha):
    from sklearn import linear_model

    x, (n, p) = (x - x.mean(axis=0)) / x.std(axis=0), x.shape
    if l1_ratio == 0 and alpha is None:
        model = linear_model.RidgeCV(n * np.geomspace(1e-4, 1e3, 100))  # leave-one-out, its quickest
    elif l1_ratio == 0:
        model = linear_model.Ridge(n * alpha)
    elif alpha is None:
        model = linear_model.ElasticNetCV(l1_ratio=l1_ratio, cv=10, eps=1e-4 if n > p else 1e-2)
    else:
        model = linear_model.ElasticNet(alpha, l1_ratio=l1_ratio, precompute=n > p)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(x, y)


def case(name, n, p, l1_ratio, alpha=None, target=2):
    instant = n * p <= 2000 and alpha is not None

    def sides():
        x, y = simulated(n, p)
        columns = {f"x{place}": x[:, place] for place in range(p)} | {"y": y}
        request = {"formula": "y ~ .", "l1_ratio": l1_ratio, "alpha": alpha, "seed": 1}
        if x.size > 2000:
            ours = upload("/regression/penalized", arrow(columns), **request)
        else:
            ours = Post("/regression/penalized", request | {"data": columns})
        if instant:
            return ours, Post("/penalized", {"x": x.T, "y": y, "l1_ratio": l1_ratio, "alpha": alpha})
        return ours, lambda: fitted_by_scikit_learn(x, y, l1_ratio, alpha)

    return Case(f"{name}, {n:,} x {p:,}", "glue, " * instant + "scikit-learn", sides, target, throughput=instant)


def cases():
    yield case("Cross-validated lasso", 100_000, 100, 1, target=8)
    yield case("Cross-validated lasso", 100, 10, 1)
    yield case("Cross-validated lasso", 100, 1_500, 1)
    yield case("Cross-validated elastic net", 200, 500, 0.5)
    yield case("Cross-validated elastic net", 3_000, 300, 0.5)
    yield case("Cross-validated ridge", 20_000, 50, 0)
    yield case("Lasso at one alpha", 100, 10, 1, 0.1)
    yield case("Ridge at one alpha", 100_000, 50, 0, 0.1)
