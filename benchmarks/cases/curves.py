from functools import partial

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel
from scipy import optimize, stats

from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def dose_response(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def two_peaks(x, a, m, s, b, n, t):
    return a * np.exp(-(((x - m) / s) ** 2)) + b * np.exp(-(((x - n) / t) ** 2))


# The function, its formula, the truth and a fair start.
CURVES = {
    "decay": (decay, "y ~ a*exp(-k*x) + c", [5, 0.6, 1], {"a": 3, "k": 1, "c": 0.5}),
    "4PL": (
        dose_response,
        "y ~ bottom + (top - bottom)/(1 + (ec50/x)^hill)",
        [0.5, 6, 2, 1.8],
        {"bottom": 0.2, "top": 5, "ec50": 3, "hill": 1},
    ),
    "two peaks": (
        two_peaks,
        "y ~ a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)",
        [5, 3.5, 1, 3, 6, 1.5],
        {"a": 4, "m": 3, "s": 1.3, "b": 4, "n": 6.5, "t": 1},
    ),
}


class GlueCurve(BaseModel):
    curve: str
    data: dict[str, list[float]]
    start: dict[str, float]


@glue.post("/curve")
def glue_curve(request: GlueCurve):
    import lmfit

    model = lmfit.Model(CURVES[request.curve][0])
    if "ec50" in request.start:
        model.set_param_hint("ec50", min=0)  # or it steps below 0 and gives up
    fit = model.fit(np.array(request.data["y"]), x=np.array(request.data["x"]), **request.start)
    return {"parameters": {name: [one.value, one.stderr] for name, one in fit.params.items()}, "rss": fit.chisqr}


def noisy(curve, n):
    function, _, truth, _ = CURVES[curve]
    random = np.random.default_rng(1)
    x = random.uniform(0.05, 10, n)
    return {"x": x, "y": function(x, *truth) + random.normal(0, 0.1, n)}


def small(curve):
    _, formula, _, start = CURVES[curve]
    body = {"data": noisy(curve, 100), "start": start}
    return Post("/regression/nonlinear", body | {"formula": formula}), Post("/curve", body | {"curve": curve})


def large(curve, n):
    (function, formula, _, start), data = CURVES[curve], noisy(curve, n)
    ours = upload("/regression/nonlinear", arrow(data), formula=formula, start=start)
    return ours, lambda: optimize.curve_fit(function, data["x"], data["y"], list(start.values()))


def unstarted(curve):
    """The peer is even told a box of the right size."""
    (function, formula, truth, _), data = CURVES[curve], noisy(curve, 100)

    def loss(point):
        return np.square(function(data["x"], *point) - data["y"]).sum()

    ours = Post("/regression/nonlinear", {"data": data, "formula": formula})
    return ours, lambda: optimize.differential_evolution(loss, [(0.01, 10)] * len(truth), rng=0)


def unknowns(count):
    """The peer finds each root and the two ends of its interval on the same band."""
    data, readings = noisy("4PL", 100), np.linspace(1.5, 5, count)
    estimates, covariance = optimize.curve_fit(dose_response, data["x"], data["y"], CURVES["4PL"][2])
    critical = stats.t.ppf(0.975, 96)
    model = {
        "format": 1,
        "kind": "nonlinear",
        "response": {"name": "y"},
        "predictors": [{"name": "x", "low": 0.05, "high": 10}],
        "terms": list(CURVES["4PL"][3]),
        "estimates": estimates,
        "covariance_root": np.linalg.cholesky(covariance),
        "df": 96,
        "noise": {"scale": 0.1},
        "curve": CURVES["4PL"][1].removeprefix("y ~ "),
        "variables": {"x": "x"},
    }

    def edge(x, reading, side):
        value = dose_response(x, *estimates)
        if not side:
            return value - reading
        slopes = (dose_response(x, *(estimates + 1e-7 * np.eye(4)).T) - value) / 1e-7
        return value + side * critical * np.sqrt(slopes @ covariance @ slopes + 0.01) - reading

    def peer():
        return [optimize.brentq(edge, 0.05, 10, (reading, side)) for reading in readings for side in (0, 1, -1)]

    return Post("/regression/invert", {"model": model, "y": readings}), peer


def cases():
    for curve in CURVES:
        yield Case(f"Curve from a start, {curve}, 100 rows", "glue, lmfit", partial(small, curve), throughput=True)
    for curve, n in [("decay", 10**5), ("decay", 10**6), ("two peaks", 10**6)]:
        yield Case(f"Curve from a start, {curve}, {n:,} rows as Arrow", "curve_fit", partial(large, curve, n))
    for curve in ("4PL", "two peaks"):
        yield Case(f"Curve with no start, {curve}, 100 rows", "differential_evolution", partial(unstarted, curve))
    for count in (96, 5000):
        yield Case(f"Curve inverted for {count:,} unknowns", "brentq on the band", partial(unknowns, count))
