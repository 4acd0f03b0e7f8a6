"""Expected values come from refitting every fold with NumPy and SciPy."""

from functools import partial

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy import optimize

from galton.engine.job import Job
from galton.engine.regression.comparison import scoring
from galton.engine.regression.comparison.contenders import of_degrees
from galton.engine.regression.fit import Wanted
from galton.engine.regression.folds import Folds
from galton.engine.table import Table
from tests.support import close, warned

COMPARE = "/regression/compare"


def sine(n):
    rng = np.random.default_rng(5)
    x = rng.uniform(0, 1, n)
    return x, np.sin(4 * x) + rng.normal(0, 1 / 3, n)


def compare(api, x, y, more=None, **options):
    return api.post(COMPARE, data={"x": x.tolist(), "y": y.tolist()} | (more or {}), seed=3, **options)


def column(result, name):
    return [candidate[name] for candidate in result["candidates"]]


def scores(x, y, parameters, count, fit):
    n, folds = len(y), Folds.deal(len(y), count, seed=3)
    rss, held_out = np.sum((y - fit(x, y)(x)) ** 2), 0
    for seen, new in ((folds.training(fold), folds.held_out(fold)) for fold in range(folds.count)):
        held_out += np.sum((y[new] - fit(x[seen], y[seen])(x[new])) ** 2)
    depth, counted = n * (np.log(2 * np.pi * rss / n) + 1), parameters + 1
    return {
        "rss": rss,
        "r_squared": 1 - rss / n / y.var(),
        "aicc": depth + 2 * counted * n / (n - counted - 1),
        "bic": depth + counted * np.log(n),
        "cv_rmse": np.sqrt(held_out / n),
    }


@pytest.mark.parametrize(("n", "folds"), [(33, 10), (33, 100), (203, 4), (9000, 7)])
def test_degrees_score_as_refitting_would(api, n, folds):
    (x, y), degrees = sine(n), [2, 0, 16, 5]
    result = compare(api, x, y, degrees=degrees, folds=folds)
    for degree, candidate in zip(degrees, result["candidates"], strict=True):
        expected = scores(x, y, degree + 1, folds, lambda x, y, degree=degree: Polynomial.fit(x, y, degree))
        assert {name: candidate[name] for name in expected} == pytest.approx(expected, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize(("criterion", "score"), [(None, "bic"), ("aicc", "aicc"), ("cv", "cv_rmse")])
def test_the_best_and_its_model(api, criterion, score):
    (x, y), degrees = sine(30), [1, 2, 3, 4, 16]
    result = compare(api, x, y, degrees=degrees, criterion=criterion, return_residuals=True)
    assert result["best"] == np.argmin(column(result, score))
    expected = Polynomial.fit(x, y, degrees[result["best"]])
    assert api.post("/regression/predict", model=result["model"], data={"x": [0.5]})["estimate"] == close(
        [expected(0.5)]
    )
    assert result["fitted"] == close(expected(x), 1e-9)


def test_curves_beside_formulas_and_failures(api):
    x = np.linspace(0, 10, 15)
    y = 5 * x / (2 + x) + np.random.default_rng(1).normal(0, 0.1, 15)

    def saturating(x, y):
        [top, half], _ = optimize.curve_fit(lambda x, top, half: top * x / (half + x), x, y, xtol=1e-14, ftol=1e-14)
        return lambda x: top * x / (half + x)

    result = compare(
        api, x, y, degrees=[2], curves=["michaelis_menten", "y ~ a*b*x"], formulas=["y ~ log(x)", "y ~ x - 1"]
    )
    _, curve, *failed, origin = result["candidates"]
    expected = scores(x, y, 2, 10, saturating)
    assert (result["best"], {name: curve[name] for name in expected}) == (1, close(expected, 1e-5))
    assert [(one["error"]["code"], one["rss"]) for one in failed] == [("not_identifiable", None), ("not_finite", None)]
    assert origin["r_squared"] == close(1 - origin["rss"] / 15 / y.var())


def test_a_formula_with_parameters_is_a_curve(api):
    x, y = sine(20)
    result = compare(api, x, y, {"bp": x.tolist()}, formulas=["y ~ x", "y ~ a*x + b"])
    assert column(result, "cv_rmse")[1] == close(column(result, "cv_rmse")[0], 1e-6)
    assert warned(result) == {"method_changed"}
    data = {"x": x.tolist(), "y": y.tolist(), "tension": x.tolist()}
    for misspelt in ("y ~ x*tensoin", "y ~ x + age"):
        assert api.refused(COMPARE, data=data, formulas=[misspelt])["code"] == "expression"


def test_the_memory_of_one_candidate_serves_the_next():
    claims, table = [], Table.of(dict(zip("xy", sine(1000), strict=True)))
    for count in (1, 5):
        claims.append([])
        job, contenders = Job(reserve=lambda size, _: claims[-1].append(size)), of_degrees([2] * count, "x", "y", table)
        job.perform(partial(scoring.compare, contenders, table, "bic", Wanted(), folds=5, seed=1))
    assert sum(claims[0]) == sum(claims[1]) > 0


def test_all_candidates_see_the_same_rows(api):
    x, y = sine(20)
    result = compare(api, x, y, {"z": [None, *range(19)]}, formulas=["y ~ x", "y ~ z"])
    assert (result["n"], warned(result)) == (19, {"rows_dropped"})
    assert column(result, "rss")[0] == close(np.polyfit(x[1:], y[1:], 1, full=True)[1][0])


@pytest.mark.parametrize("criterion", ["bic", "cv"])
def test_of_exact_fits_the_simplest_wins(api, criterion):
    x = np.arange(9.0)
    assert compare(api, x, x**2 / 3, degrees=[4, 1, 8, 2], criterion=criterion)["best"] == 3


def test_a_choice_that_predicts_badly_is_flagged(api):
    x = np.arange(8.0)
    result = compare(api, x, np.array([0.1, 1.2, 1.7, 3.1, 4.3, 4.9, 5.6, 7.2]), degrees=[1, 6])
    assert (result["best"], "overfit" in warned(result)) == (1, True)


def test_a_level_of_one_row_is_predicted_without_its_term(api):
    result = compare(api, np.arange(5.0), np.array([1.0, 3, 1, 3, 9]), {"g": [*"aaaab"]}, formulas=["y ~ g"])
    assert column(result, "cv_rmse") == close([np.sqrt((4 * (4 / 3) ** 2 + 7**2) / 5)])
    assert "collinear" in warned(result)


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({"formulas": ["y ~ x", "exp(y) ~ x"]}, "#/formulas/1"),
        ({"formulas": ["y ~ x", "y ~ xx"]}, "#/formulas/1"),
        ({"curves": ["hil"]}, "#/curves/0"),
        ({"degrees": [1] * 600, "folds": 200}, "#/folds"),
        ({"formulas": ["y ~ log(-x)"]}, "#"),
        ({"degrees": []}, "#"),
    ],
)
def test_refusals_point_at_their_cause(api, options, pointer):
    x, y = sine(200)
    assert api.refused(COMPARE, data={"x": x.tolist(), "y": y.tolist()}, **options)["errors"][0]["pointer"] == pointer


def test_a_held_out_row_does_not_help_to_place_a_threshold(api):
    """Without its row, 4 or 4.5 falls on the wrong side of the gap's middle. Those two are missed by the whole step."""
    x = [1, 2, 3, 4, 4.5, 9, 10, 11]
    data = {"x": x, "y": [0, 0, 0, 0, 8, 8, 8, 8]}
    result = api.post("/regression/compare", data=data, curves=["y ~ if(x < m, a, b)"], folds=8)
    assert result["candidates"][0]["cv_rmse"] == close(4)


def test_a_curve_is_not_scored_on_rows_that_alone_determine_it(api):
    """Without either of the last two rows, any line through the other fits."""
    x, y = np.arange(8.0), np.array([0.1, 0.9, 2.1, 3.0, 3.9, 5.1, 7.5, 11.5])
    result = compare(api, x, y, curves=["line", "segmented"], criterion="cv")
    assert (result["best"], column(result, "cv_rmse")[1], warned(result)) == (0, None, {"undefined"})
