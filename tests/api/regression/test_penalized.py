"""Expected values are the conditions for a minimum, closed forms in mpmath, and plain refits."""

import json

import mpmath
import numpy as np
import pytest

from galton.engine.regression.folds import Folds
from galton.engine.regression.penalized.ridge import ridge_path
from tests.support import ROOT, by_term, close, pitfall, warned

PENALIZED = "/regression/penalized"


def fit(api, x, y, formula="y ~ .", **options):
    data = {f"x{place:03}": column for place, column in enumerate(x.T.tolist())}
    return api.post(PENALIZED, data=data | {"y": y.tolist()}, formula=formula, **options)


def values(result):
    return np.array(list(by_term(result).values()))


def simulated(kind, seed=0):
    rng = np.random.default_rng(seed)
    x = {
        "plain": lambda: rng.normal(size=(43, 5)),
        "tall": lambda: rng.normal(size=(9000, 15)) * 0.1 + rng.normal(size=(9000, 1)),
        "wide": lambda: rng.normal(size=(20, 150)),
        "powers": lambda: rng.uniform(size=(30, 1)) ** np.arange(1, 17),
        "sparse": lambda: (rng.uniform(size=(200, 12)) < 0.05)[:, [*range(12), 0]] * 1.0,
        "units": lambda: (rng.normal(size=(60, 30)) + 3) * 10 ** rng.uniform(-8, 8, 30),
    }[kind]()
    return x, 5 + (x / x.std(axis=0))[:, :3].sum(axis=1) + rng.normal(size=len(x))


@pytest.mark.parametrize("kind", ["plain", "tall", "wide", "powers", "sparse", "units"])
@pytest.mark.parametrize(
    ("l1_ratio", "alpha", "standardize", "intercept"),
    [
        (1, 0.05, True, True),
        (1, 1e-6, True, True),
        (0.3, 0.01, False, True),
        (0.8, 0.1, True, False),
        (0, 1, True, True),
    ],
)
def test_the_conditions_for_a_minimum_hold(api, kind, l1_ratio, alpha, standardize, intercept):
    x, y = simulated(kind)
    options = {"l1_ratio": l1_ratio, "alpha": alpha, "standardize": standardize}
    result = fit(api, x, y, "y ~ ." if intercept else "y ~ . - 1", **options)
    slopes, scales = values(result)[intercept:], x.std(axis=0) if standardize else 1
    residuals = y - x @ slopes - intercept * values(result)[0]
    gradient = (x - intercept * x.mean(axis=0)).T @ residuals / len(y) - alpha * (1 - l1_ratio) * scales**2 * slopes
    threshold = alpha * l1_ratio * scales
    excess = np.where(slopes, np.abs(gradient - threshold * np.sign(slopes)), np.abs(gradient) - threshold)
    assert (excess / x.std(axis=0)).max() < 1e-9
    assert abs(intercept * residuals.mean()) < 1e-8
    assert (result["rss"], result["nonzero"]) == (close(residuals @ residuals, 1e-6), np.count_nonzero(slopes))


@pytest.mark.parametrize("kind", ["powers", "units"])
def test_ridge_with_a_tiny_penalty(api, kind):
    (x, y), alpha = simulated(kind), 1e-14
    with mpmath.workdps(70):
        centred = (mpmath.eye(len(y)) - mpmath.ones(len(y)) / len(y)) * mpmath.matrix(x.tolist())
        gram = centred.T * centred + len(y) * alpha * mpmath.eye(x.shape[1])
        exact = list(map(float, mpmath.lu_solve(gram, centred.T * mpmath.matrix(y.tolist()))))
    assert values(fit(api, x, y, l1_ratio=0, alpha=alpha, standardize=False))[1:] == close(exact, 1e-6)


def test_the_penalty_and_the_stored_model(api):
    given, right = pitfall("penalty-convention")
    assert by_term(api.post(PENALIZED, **given, formula="y ~ .")) == close(right["coefficients"], 1e-10)
    model = json.loads((ROOT / "tests/stored_models/penalized.json").read_text())
    found = api.post("/regression/predict", model=model, data={"a": [2], "b": [4], "c": [5]})
    assert found["estimate"] == close([right["coefficients"]["intercept"] + 2 * right["coefficients"]["a"]], 1e-10)
    assert found["conf_low"] == [None]


@pytest.mark.parametrize(("kind", "l1_ratio"), [("plain", 1), ("wide", 0.5), ("sparse", 1), ("powers", 0), ("tall", 1)])
def test_cross_validation_equals_refitting_each_fold(api, kind, l1_ratio):
    x, y = simulated(kind)
    result, folds = fit(api, x, y, l1_ratio=l1_ratio, folds=3, seed=7), Folds.deal(len(y), 3, seed=7)
    step, squares = result["path"][55], []
    for fold in range(3):
        seen, new = folds.training(fold), folds.held_out(fold)
        intercept, *slopes = values(fit(api, x[seen], y[seen], l1_ratio=l1_ratio, alpha=step["alpha"]))
        squares.append(np.mean((y[new] - intercept - x[new] @ slopes) ** 2))
    mean = np.average(squares, weights=folds.sizes)
    error = np.sqrt(np.average((squares - mean) ** 2, weights=folds.sizes) / 2)
    assert [step["cv_rmse"], step["cv_rmse"] + step["cv_std_error"]] == close(np.sqrt([mean, mean + error]), 1e-6)
    assert step["coefficients"] == close(values(fit(api, x, y, l1_ratio=l1_ratio, alpha=step["alpha"])), 1e-8)


def test_the_two_rules(api):
    least, simpler = (fit(api, *simulated("plain"), l1_ratio=1, rule=rule, seed=1) for rule in ("min", "one_se"))
    path = least["path"]
    best = min(path, key=lambda step: step["cv_rmse"])
    within = [step["alpha"] for step in path if step["cv_rmse"] <= best["cv_rmse"] + best["cv_std_error"]]
    assert (least["alpha"], least["seed"], values(least).tolist()) == (best["alpha"], 1, best["coefficients"])
    assert simpler["alpha"] == max(within) > least["alpha"]
    assert [path[0]["nonzero"], path[1]["nonzero"] > 0] == [0, True]


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_the_choice_is_free_of_units(api, l1_ratio, unit):
    x, y = simulated("plain")
    plain, scaled = (fit(api, x * one, y * one, l1_ratio=l1_ratio, seed=1) for one in (1, unit))
    assert values(scaled)[1:] == close(values(plain)[1:], 1e-8)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_grid_reaches_as_low_as_the_data_need(api, l1_ratio):
    x, _ = simulated("plain")
    assert by_term(fit(api, x, 1e6 * x[:, 0], l1_ratio=l1_ratio, seed=1))["x000"] == close(1e6, 1e-9)


def test_constant_and_duplicate_columns(api):
    x, y = simulated("plain")
    padded, alone = np.column_stack([x[:, 0], x[:, 0], np.full(len(y), 0.1)]), x[:, :1]
    lasso = fit(api, padded, y, l1_ratio=1, alpha=0.1)
    assert values(lasso) == close([*values(fit(api, alone, y, l1_ratio=1, alpha=0.1)), 0, 0], 1e-10)
    assert sum(warning["code"] == "collinear" for warning in lasso["warnings"]) == 2
    half = values(fit(api, alone, y, l1_ratio=0, alpha=0.05))[1] / 2
    assert values(fit(api, padded, y, l1_ratio=0, alpha=0.1))[1:] == close([half, half, 0], 1e-10)
    plain = fit(api, padded, y, l1_ratio=1, alpha=0)
    assert values(plain).tolist() == pytest.approx([*np.polyfit(x[:, 0], y, 1)[::-1], None, None])


def test_categories_are_coded_against_their_baseline(api):
    data = {"g": [*"aabb"], "y": [1, 3, 11, 13]}
    result = api.post(
        PENALIZED, data=data, formula="y ~ g", l1_ratio=1, alpha=1, reference={"g": "b"}, predict={"g": [*"az"]}
    )
    assert by_term(result) == close({"intercept": 11, "g[a]": -8})
    assert result["predictions"]["estimate"] == pytest.approx([3, None])
    assert "unseen_level" in warned(result["predictions"])


def test_nothing_to_penalize_or_to_hold_out(api):
    data = {"x": [1, 2], "y": [1, 3]}
    assert "no term" in api.refused(PENALIZED, data=data, formula="y ~ 1", l1_ratio=1, alpha=1)["detail"]
    assert "3 rows" in api.refused(PENALIZED, data=data, formula="y ~ x", l1_ratio=1)["detail"]


@pytest.mark.parametrize("shape", [(801, 900), (870, 830)])
def test_a_ridge_path_of_many_columns_solves_the_normal_equations(shape):
    generator, alphas = np.random.default_rng(0), np.array([1e3, 1, 0.1])
    columns, y = generator.normal(size=shape), generator.normal(size=shape[1])
    for alpha, found in zip(alphas, ridge_path(columns, y, alphas), strict=True):
        expected = np.linalg.solve(columns @ columns.T + alpha * np.eye(shape[0]), columns @ y)
        np.testing.assert_allclose(found, expected, atol=1e-9 * abs(expected).max())
