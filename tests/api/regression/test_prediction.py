"""Expected values are the textbook formulas for a line."""

import copy
import json

import numpy as np
import pytest
from scipy import stats

from galton.engine.regression.linear.fitting import LinearModel
from tests.support import ROOT, close, warned

FIT, PREDICT = "/regression/linear", "/regression/predict"
X, Y = np.array([1.0, 2, 3, 4, 5, 6]), np.array([2.1, 3.9, 6.2, 7.8, 10.1, 12.2])
DATA = {"x": X.tolist(), "y": Y.tolist(), "g": [*"aabbcc"]}
STORED = json.loads((ROOT / "tests/stored_models/linear.json").read_text())
"""`log(y) ~ g + x + I(2*x)` on DATA, with weights `x`."""


def bands(x, y, weights, new, new_weight, confidence=0.95):
    inverse = np.linalg.inv(x.T * weights @ x)
    best, df = inverse @ (x.T * weights) @ y, len(y) - x.shape[1]
    variance, factor = weights @ (y - x @ best) ** 2 / df, stats.t.isf((1 - confidence) / 2, df)
    mean, error = new @ best, np.sqrt(variance * new @ inverse @ new)
    reach = factor * np.sqrt(error**2 + variance / new_weight(mean))
    ends = {"conf_low": mean - factor * error, "conf_high": mean + factor * error}
    return {"estimate": mean, "std_error": error, **ends, "pred_low": mean - reach, "pred_high": mean + reach}


def first_row(predictions, names):
    return {name: predictions[name][0] for name in names}


@pytest.mark.parametrize(
    ("text", "weights", "new_weight"),
    [(None, X**0, lambda mean: 1), ("1/x", 1 / X, lambda mean: 1 / 2.5), ("1/y^2", Y**-2, lambda mean: mean**-2)],
)
def test_bands(api, text, weights, new_weight):
    fit = api.post(FIT, data=DATA, formula="y ~ x", weights=text, confidence=0.9, predict={"x": [2.5]})
    expected = bands(np.column_stack([X**0, X]), Y, weights, np.array([1, 2.5]), new_weight, 0.9)
    assert first_row(fit["predictions"], expected) == close(expected, 1e-10)
    unused = {"y": [1e6], "junk": ["a"]}
    assert api.post(PREDICT, model=fit["model"], data={"X ": [2.5]} | unused, confidence=0.9) == fit["predictions"]


def test_the_stored_model_still_opens(api):
    found = api.post(PREDICT, model=STORED, data={"x": [3.5], "g": ["b"]})
    x = np.column_stack([X**0, [0, 0, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1], X])
    expected = bands(x, np.log(Y), X, np.array([1, 1, 0, 3.5]), lambda mean: 3.5)
    assert first_row(found, expected) == close(expected, 1e-10)
    unlogged = np.exp([expected[name] for name in ("estimate", "pred_low", "pred_high")]).tolist()
    assert [column[0] for column in found["back_transformed"].values()] == close(unlogged, 1e-10)
    assert found["response"] == "log(y)"


def test_rows_that_cannot_be_predicted(api):
    found = api.post(PREDICT, model=STORED, data={"x": [None, 2, 2, 9], "g": ["a", None, "new", "c"]})
    assert [value is None for value in found["pred_high"]] == [True, True, True, False]
    assert warned(found) == {"undefined", "unseen_level", "extrapolation"}


def test_a_row_that_breaks_a_collinearity_has_no_prediction(api):
    new = {"x": [2, 2], "z": [3.2, 9]}
    fit = api.post(FIT, data=DATA | {"z": (0.1 * X + 3).tolist()}, formula="y ~ x + z", predict=new)
    assert fit["predictions"]["estimate"] == [close(np.polyval(np.polyfit(X, Y, 1), 2)), None]


def test_an_unknown_sigma_leaves_only_the_mean(api):
    model = api.post(FIT, data=DATA | {"sd": [0.2] * 6}, formula="y ~ x", sigma="sd")["model"]
    without, given = (api.post(PREDICT, model=model, data={"x": [3.5]} | more) for more in ({}, {"sd": [2]}))
    assert (without["std_error"], without["pred_low"]) == (close([0.2 / np.sqrt(6)]), [None])
    assert given["pred_high"] == close([Y.mean() + stats.norm.isf(0.025) * np.sqrt(4 + 0.04 / 6)])


def test_dates(api):
    data = {"day": ["2026-02-26", "2026-02-27", "2026-03-01"], "y": [10, 12, 16]}
    found = api.post(FIT, data=data, formula="y ~ day", predict={"day": ["2026-03-05"]})["predictions"]
    assert found["estimate"] == close([24])
    assert "2026-02-26 to 2026-03-01" in found["warnings"][0]["message"]


def test_draws_of_a_coefficient_follow_students_t(api):
    model = LinearModel.model_validate(api.post(FIT, data=DATA, formula="y ~ x + I(2*x)")["model"])
    draws = model.draw(np.random.default_rng(1).random((model.draw_dimensions(), 20_000)))
    line = stats.linregress(X, Y)
    assert model.drawn_terms() == ["intercept", "x"]
    assert stats.kstest(draws["intercept"], stats.t(4, line.intercept, line.intercept_stderr).cdf).pvalue > 0.01


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:2]:
            yield from places_in(value[key], (*path, key))


@pytest.mark.parametrize("damage", [None, [], -1, 7, 1e308, "("], ids=repr)
def test_no_damage_to_a_model_is_a_fault(api, damage):
    for *path, last in list(places_in(STORED))[1:]:
        model = part = copy.deepcopy(STORED)
        for key in path:
            part = part[key]
        part[last] = damage
        reply = api.http.post(PREDICT, json={"model": model, "data": {"x": [3.5], "g": ["b"]}})
        assert reply.status_code in (200, 422), (path, last)


def test_a_response_sent_with_new_rows_does_not_enter_their_weights(api):
    new = {"x": [2], "y": [1000]}
    found = api.post(FIT, data=DATA, formula="sqrt(y) ~ x", weights="1/y", predict=new)["predictions"]
    assert found["pred_low"] == found["pred_high"] == [None]
