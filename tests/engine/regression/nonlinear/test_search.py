import numpy as np
import pytest
from scipy import optimize

from galton.engine.regression.fit import Wanted
from galton.engine.regression.noise import ErrorSpec
from galton.engine.regression.nonlinear.catalogue import CURVES
from galton.engine.regression.nonlinear.curve import named_curve, read_curve
from galton.engine.regression.nonlinear.fitting import Options, fit_curve
from galton.engine.regression.nonlinear.problem import steps_from
from galton.engine.shapes import Range
from galton.engine.table import Table
from tests.engine.regression.nonlinear.battery import FUNCTIONS, KINDS, draw_trial
from tests.support import close


def fit(formula, data, **options):
    table = Table.of(data)
    return fit_curve(read_curve(formula, table), table, ErrorSpec(), Wanted(), Options(**options))


def estimates(result):
    return {one.term: one.estimate for one in result.coefficients}


@pytest.mark.parametrize("kind", KINDS)
def test_no_start_does_as_well_as_scipy_from_the_truth(kind):
    trial = draw_trial(kind, 0)
    assert fit(trial.formula, trial.data).rss <= trial.rss * (1 + 1e-6)


@pytest.mark.parametrize("kind", ["logistic", "sine", "doublet", "kink", "two decays"])
def test_a_start_of_all_ones_does_too(kind):
    trial = draw_trial(kind, 1)
    assert fit(trial.formula, trial.data, start=dict.fromkeys(trial.truth, 1.0)).rss <= trial.rss * (1 + 1e-6)


@pytest.mark.parametrize("kind", ["decay", "sine", "step"])
def test_many_rows_are_searched_on_a_sample(kind):
    trial = draw_trial(kind, 2, n=30_000)
    assert fit(trial.formula, trial.data).rss <= trial.rss * (1 + 1e-6)


@pytest.mark.parametrize("name", CURVES)
def test_each_named_curve_returns_its_own_parameters(name):
    natural = {"energy": 20, "fast_rate": 2.5, "frequency": 0.7, "bottom": 0.2, "slow_rate": 0.3, "rate": 0.6, "Ki": 4}
    truth = {one: natural.get(one, 1.3 + 0.2 * place) for place, one in enumerate(CURVES[name].parameters)}
    x = np.linspace(0.1, 6, 40)
    y = eval(CURVES[name].formula[4:].replace("^", "**"), FUNCTIONS | truth | {"x": x})
    table = Table.of({"x": x, "y": y})
    assert estimates(fit_curve(named_curve(name, "x", "y", table), table, ErrorSpec(), Wanted())) == close(truth, 1e-7)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-150, 1e-100), (1e150, 1e100), (1, 1e-290), (1, 1e290)])
def test_units_change_nothing(x_unit, y_unit):
    x = np.arange(12.0)
    y = 2 + 5 * np.exp(-x / 3) + 0.05 * np.cos(7 * x)
    plain = fit("y ~ c + a*exp(-x/tau)", {"x": x, "y": y}).coefficients
    scaled = fit("y ~ c + a*exp(-x/tau)", {"x": x * x_unit, "y": y * y_unit}).coefficients
    for one, other, unit in zip(plain, scaled, [y_unit, y_unit, x_unit], strict=True):
        assert [other.estimate, other.std_error] == close([one.estimate * unit, one.std_error * unit], 1e-8)


def test_the_natural_form_is_returned_unless_the_start_implies_another():
    x = np.linspace(0, 10, 60)
    data = {"x": x, "y": np.exp(-((x - 3) ** 2)) + 2 * np.exp(-(((x - 7) / 0.5) ** 2))}
    formula = "y ~ a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)"
    assert estimates(fit(formula, data)) == close({"a": 1, "m": 3, "s": 1, "b": 2, "n": 7, "t": 0.5}, 1e-9)
    swapped = fit(formula, data, start={"m": 90.0, "n": -50.0, "s": -1.0})
    assert estimates(swapped) == close({"a": 2, "m": 7, "s": -0.5, "b": 1, "n": 3, "t": 1}, 1e-9)


@pytest.mark.parametrize("start", [{}, {"w": 2 * np.pi + 1.1}, {"w": 6 * np.pi - 1.1}])
def test_the_lowest_alias_with_its_phase_in_one_turn(start):
    x = np.arange(40.0)
    found = fit("y ~ a*sin(w*x + p)", {"x": x, "y": -3 * np.sin(1.1 * x + 7)}, start=start)
    assert estimates(found) == close({"a": 3, "w": 1.1, "p": 7 - 3 * np.pi}, 1e-9)


def test_a_bounded_amplitude_does_not_hide_the_lowest_alias():
    x, start = np.arange(40.0), {"a": 1, "w": 2 * np.pi - 1.1, "p": 2}
    found = fit("y ~ a*sin(w*x + p)", {"x": x, "y": np.sin(1.1 * x + 1)}, start=start, bounds={"a": Range(low=0)})
    assert estimates(found) == close({"a": 1, "w": 1.1, "p": 1}, 1e-9)


def test_uneven_rows_resolve_more_than_their_mean_spacing():
    x = np.sort(np.random.default_rng(0).uniform(0, 50, 50))
    assert estimates(fit("y ~ a*cos(w*x + p)", {"x": x, "y": np.cos(7 * x + 1)}))["w"] == close(7, 1e-9)


def test_bounded_steps_agree_with_scipy():
    random = np.random.default_rng(0)
    columns = random.normal(size=(200, 12, 5)) + 2 * random.normal(size=(200, 12, 1))
    low, high = -random.random((200, 4)), random.random((200, 4)) / 2
    found = steps_from(np.ascontiguousarray(np.linalg.qr(columns, mode="r")), low, high)
    for step, one, *bounds in zip(found.steps, columns, low, high, strict=True):
        assert step == pytest.approx(optimize.lsq_linear(one[:, :4], one[:, 4], bounds, "bvls").x, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_threshold_lands_in_the_best_gap_of_many(seed):
    random = np.random.default_rng(seed)
    x = np.sort(random.random(20_000))
    y = (x > 0.3) + random.normal(size=x.size)
    sums, counts = (y - y.mean()).cumsum()[:-1], np.arange(1, x.size)
    best = np.argmax(sums**2 / counts / counts[::-1])
    assert estimates(fit("y ~ if(x < m, a, b)", {"x": x, "y": y}))["m"] == close(x[best : best + 2].mean())


@pytest.mark.parametrize("seed", range(6))
def test_a_square_wave_puts_every_row_on_its_side(seed):
    random = np.random.default_rng(seed)
    x, w, p = np.sort(random.uniform(0, 10, 200)), random.uniform(2, 8), random.uniform(-3, 3)
    sides = np.sign(np.sin(w * x + p))
    found = estimates(fit("y ~ a*sign(sin(w*x + p)) + c", {"x": x, "y": 2 * sides + random.normal(1, 0.2, x.size)}))
    assert (np.sign(np.sin(found["w"] * x + found["p"])) == sides).all()
    assert found["w"] == close(w, 0.02)


@pytest.mark.parametrize("wave", ["abs(sin(w*x + p))", "sin(w*x + p)^2", "max(sin(w*x + p), 0)", "exp(cos(w*x + p))"])
@pytest.mark.parametrize("start", [{}, {"w": 2 * np.pi - 0.7}, {"w": np.pi - 0.7}])
def test_a_wave_inside_a_function_has_its_lowest_frequency(wave, start):
    x = np.arange(60.0) + 7.3
    y = 1 + 2 * eval(wave.replace("^", "**"), FUNCTIONS | {"x": x, "w": 0.7, "p": 1})
    assert estimates(fit(f"y ~ c + a*{wave}", {"x": x, "y": y}, start=start))["w"] == close(0.7, 1e-7)


def test_a_phase_keeps_its_digits_on_the_way_down_from_a_far_alias():
    trial = draw_trial("harmonics", 100)
    assert fit(trial.formula, trial.data).rss <= trial.rss * (1 + 1e-6)
