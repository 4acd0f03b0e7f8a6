"""Forests, and the Models of trees and forests."""

import base64
import copy
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from galton.api.regression.trees import ForestRequest, TreeRequest, fit_decision_tree, fit_random_forest
from galton.api.replies.encoder import encode
from galton.engine.errors import Cancelled, Refusal
from galton.engine.job import Job, Workers
from galton.engine.model import open_model
from galton.engine.table import Table
from tests.support import ROOT, close, warned

FOREST, PREDICT = "/regression/forest", "/regression/predict"


def friedman(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(11, n))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + rng.normal(size=n)
    return {f"x{index}": column for index, column in enumerate(x)} | {"y": y}


def grow(data, new=None, job=None, **options):
    body = {"data": Table.of(data), "predict": new and Table.of(new), "formula": "y ~ .", "seed": 1} | options
    return (job or Job()).perform(fit_random_forest, ForestRequest(**body))


def stored(kind):
    return json.loads((ROOT / f"tests/stored_models/{kind}.json").read_text())


def test_out_of_bag_figures_foretell_new_rows():
    new = friedman(3000, 2)
    fit = grow(friedman(3000, 1), new, trees=100, importance="permutation")
    error = np.sqrt(np.mean((new["y"] - fit.predictions.estimate) ** 2))
    assert error < 1.02 * 1.967  # scikit-learn 1.9 with the same settings, the mean of 5 seeds
    assert fit.out_of_bag.rmse == close(error, 0.06)
    assert fit.out_of_bag.r_squared == pytest.approx(1 - error**2 / new["y"].var(), abs=0.02)
    assert fit.in_bag_fraction == pytest.approx(1 - np.exp(-1), abs=0.003)
    assert all(abs(fit.importances[f"x{index}"]) < 0.1 for index in (5, 6, 7))


def test_shuffling_a_line_doubles_its_variance():
    x = np.random.default_rng(1).normal(size=(2, 4000))
    fit = grow({"a": x[0], "b": x[1], "y": 3 * x[0]}, trees=20, max_features="all", importance="permutation")
    assert fit.importances == pytest.approx({"a": 18, "b": 0}, abs=0.7)


@pytest.mark.parametrize("confidence", [0.5, 0.9])
def test_intervals_follow_the_noise(confidence):
    rng = np.random.default_rng(3)
    x = rng.uniform(size=(2, 16000))
    y = np.sin(6 * x[1]) + (0.2 + 2 * x[0]) * rng.normal(size=16000)
    data, new = ({"a": x[0, part], "b": x[1, part], "y": y[part]} for part in (slice(4000), slice(4000, None)))
    predictions = grow(data, new, trees=60, confidence=confidence).predictions
    covered = (predictions.pred_low <= new["y"]) & (new["y"] <= predictions.pred_high)
    quarters = [covered[np.floor(4 * new["a"]) == quarter].mean() for quarter in range(4)]
    assert quarters == pytest.approx([confidence] * 4, abs=0.05)


def test_intervals_cover_with_few_rows():
    new, shares = friedman(200, 0), []
    for seed in range(1, 60):
        predictions = grow(friedman(30, seed), new, trees=50, confidence=0.8).predictions
        shares.append(np.mean((predictions.pred_low <= new["y"]) & (new["y"] <= predictions.pred_high)))
    assert np.mean(shares) == pytest.approx(0.81, abs=0.04)


@pytest.mark.parametrize("shape", ["tail", "smooth", "step"])
def test_no_resolution_is_lost(shape):
    """Between neighbouring rows, a forest with leaves of one row can only give values between theirs."""
    x = np.sort(np.random.default_rng(1).lognormal(0, 2, 20000))
    y = {"tail": x, "smooth": np.log(x), "step": 1.0 * (x > x[12345])}[shape]
    estimate = grow({"x": x, "y": y}, {"x": x[20:-20]}, trees=10, min_leaf=1).predictions.estimate
    assert (y[10:-30] - 1e-9 <= estimate).all()
    assert (estimate <= y[30:-10] + 1e-9).all()


@pytest.mark.parametrize("formula", ["y ~ .", "C(floor(y / 5)) ~ C(floor(9 * x0)) + x1 + x3"])
def test_threads_and_extras_change_nothing(formula):
    data = friedman(5000, 1)
    options = {"formula": formula, "trees": 30, "importance": "permutation", "return_model": True}
    with ThreadPoolExecutor(3) as pool:
        shared = grow(data, data, Job(threads=Workers(pool, 3)), **options)
    assert b"".join(encode(shared)) == b"".join(encode(grow(data, data, **options)))
    assert grow(data, formula=formula, trees=30).out_of_bag == shared.out_of_bag
    assert grow(data, formula=formula, trees=30, seed=2).out_of_bag != shared.out_of_bag


@pytest.mark.parametrize("formula", ["y ~ .", "C(high) ~ . - y"])
def test_fitted_values_of_many_rows_are_in_the_order_of_the_data(formula):
    data = friedman(20_000, 4)
    data["high"] = (data["y"] > 14).astype(float)
    fit = grow(data, data, formula=formula, trees=3, return_residuals=True)
    assert list(fit.fitted) == list(fit.predictions.label or fit.predictions.estimate)


@pytest.mark.parametrize("formula", ["y ~ . + C(code)", "C(code) ~ ."])
def test_sorting_in_each_node_grows_the_same_trees_as_dealing(monkeypatch, formula):
    rng, data = np.random.default_rng(5), friedman(5000, 5)
    data |= {"code": data["y"] // 8, "tied": rng.integers(4, size=5000) * 1.0}
    data["with_gaps"] = np.where(rng.random(5000) < 0.2, np.nan, data["x3"])
    models = []
    for deals in (0, 1000):
        monkeypatch.setattr("galton.engine.regression.trees.ordering.DEALS_FOR_A_SORT", deals)
        models.append(grow(data, formula=formula, trees=3, return_model=True).model.trees)
    assert models[0] == models[1]


def test_one_long_tree_can_be_stopped():
    class Leaving(Job):
        checks_while_growing = 0

        def check(self):
            self.checks_while_growing += "growing a tree" in reserved
            if self.checks_while_growing == 3:
                raise Cancelled

    reserved = []
    request = TreeRequest(data=Table.of(friedman(400_000, 1)), formula="y ~ .")
    with pytest.raises(Cancelled):
        Leaving(reserve=lambda _, purpose: reserved.append(purpose)).perform(fit_decision_tree, request)
    assert reserved[-1] == "growing a tree"


def test_a_model_must_fit_a_body():
    data, job = friedman(2000, 1), Job(max_body_bytes=100_000)
    with pytest.raises(Refusal, match="post back"):
        grow(data, job=job, return_model=True)
    assert grow(data, data, job, trees=50).model is None


@pytest.mark.parametrize("response", ["y", "C(y)"])
def test_a_posted_model_predicts_as_the_fit_did(api, response):
    rng = np.random.default_rng(1)
    data = {"x": [*rng.normal(size=59), None], "g": list("abc" * 20), "y": rng.integers(0, 3, 60).tolist()}
    options = {"trees": 20, "return_model": True, "return_residuals": True}
    fit = api.post(FOREST, data=data, formula=f"{response} ~ .", predict=data, **options)
    predictions = api.post(PREDICT, model=fit["model"], data=data)
    assert predictions == fit["predictions"]
    assert fit["fitted"] == predictions["estimate" if response == "y" else "label"]
    if response != "y":
        confusion = fit["out_of_bag"]["confusion"]
        assert sum(confusion[one][one] for one in "012") / 60 == pytest.approx(fit["out_of_bag"]["accuracy"], abs=0.02)
        assert np.sum(list(predictions["probabilities"].values()), axis=0) == close(1)


def test_one_row_and_a_constant(api):
    alone = api.post(FOREST, data={"x": [1], "y": [0.7]}, formula="y ~ x", predict={"x": [1]})
    assert (alone["out_of_bag"]["rmse"], alone["predictions"]["pred_low"]) == (None, [None])
    flat = api.post(FOREST, data={"x": list(range(30)), "y": [0.7] * 30}, formula="y ~ x", predict={"x": [1]})
    assert [flat["predictions"][name] for name in ("estimate", "pred_low", "pred_high")] == [[0.7]] * 3
    assert "only 1" in api.refused(FOREST, data={"x": [1], "y": [1]}, formula="y ~ x", max_features=3)["detail"]


def test_stored_models_still_predict(api):
    """Both were fitted to y = 10 above x = 20, plus 5 in group b."""
    new = {"x": [5, 5, 35, 35], "g": ["a", "b", "a", "b"]}
    assert api.post(PREDICT, model=stored("tree"), data=new)["label"] == ["0", "5", "10", "15"]
    forest = api.post(PREDICT, model=stored("forest"), data=new, confidence=0.8)
    assert forest["estimate"] == pytest.approx([0, 5, 10, 15], abs=0.5)
    assert None not in forest["pred_low"]
    assert warned(forest) == {"undefined"}


@pytest.mark.parametrize("kind", ["tree", "forest"])
def test_damaged_trees_are_refused_or_harmless(kind):
    rng, refused = np.random.default_rng(1), 0
    table = ForestRequest(data={"x": [5, None, 35], "g": ["a", "z", None]}, formula="").data
    for _ in range(400):
        model = copy.deepcopy(stored(kind))
        packed = model["trees"][rng.choice(["questions", "numbers", "lists"])]
        raw = bytearray(base64.b64decode(packed["base64"][0]))
        place = rng.integers(len(raw))
        raw[place : place + rng.integers(2)] = rng.choice([0, 1, 2, 4, 5, 255], rng.integers(3)).tolist()
        packed["base64"] = [base64.b64encode(raw).decode()]
        try:
            assert open_model(model).predict(table, 0.5).response == "y"
        except Refusal:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    "damage",
    [{"features": []}, {"classes": ["0"]}, {"classes": None}, {"exponent": 10**9}, {"trees": {"count": 2}}],
)
def test_damaged_models_are_refused(api, damage):
    model = stored("tree")
    model |= {name: model[name] | part if name == "trees" else part for name, part in damage.items()}
    assert api.refused(PREDICT, model=model, data={"x": [1], "g": ["a"]})["code"] == "invalid_model"
