"""Expected values are exact solutions of the same doubles, from mpmath, and SciPy's linear programs."""

from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from scipy import optimize

from galton.api.bodies.json_tables import table_from_json
from galton.engine.job import Job, Workers
from galton.engine.regression.fit import Wanted
from galton.engine.regression.formula import read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.noise import ErrorSpec
from tests.support import close

mp = mpmath.mp.clone()
mp.dps = 150


def table_of(columns):
    return table_from_json({name: np.asarray(values).tolist() for name, values in columns.items()})


def fit(formula, errors=None, **columns):
    table = table_of(columns)
    return fit_linear(read_formula(formula, table), table, errors or ErrorSpec(), Wanted(residuals=True))


def estimates(result):
    return [one.estimate for one in result.coefficients]


def exactly(rows, y, weights=None):
    """The coefficients, their standard errors and their covariance."""
    roots = mp.diag([mp.sqrt(weight) for weight in (np.ones(len(y)) if weights is None else weights).tolist()])
    x, y = roots * mp.matrix(rows), roots * mp.matrix(y.tolist())
    inverse = (x.T * x) ** -1
    best = inverse * (x.T * y)
    covariance = inverse * mp.norm(y - x * best) ** 2 / (x.rows - x.cols)
    return [float(one) for one in best], [float(mp.sqrt(covariance[j, j])) for j in range(x.cols)], covariance


def powers(x, degrees):
    return [[mp.mpf(value) ** degree for degree in degrees] for value in x.tolist()]


def assert_exact(result, rows, y, weights=None):
    best, errors, _ = exactly(rows, y, weights)
    assert estimates(result) == close(best, 1e-14)
    assert [one.std_error for one in result.coefficients] == close(errors, 1e-10)


@pytest.mark.parametrize(
    ("low", "high", "degree"), [(-9, -3, 10), (0, 20, 5), (0, 1, 16), (1990, 2025, 6), (1.75e9, 1.75e9 + 900, 5)]
)
@pytest.mark.parametrize("noise", [1e-9, 1e3])
def test_polynomials(low, high, degree, noise):
    generator = np.random.default_rng(degree)
    x = generator.uniform(low, high, 30)
    y = np.sin(4 * (x - low) / (high - low)) + generator.normal(0, noise, 30)
    assert_exact(fit(f"y ~ poly(x, {degree})", x=x, y=y), powers(x, range(degree + 1)), y)


@pytest.mark.parametrize(
    ("terms", "degrees"), [("x^3 + x^2 + x", [0, 3, 2, 1]), ("x + x^3", [0, 1, 3]), ("poly(x, 3) - 1", [1, 2, 3])]
)
def test_powers_of_years_in_any_order_and_with_gaps(terms, degrees):
    x, y = np.arange(2000.0, 2025), np.random.default_rng(1).normal(size=25)
    assert_exact(fit(f"y ~ {terms}", x=x, y=y), powers(x, degrees), y)


@pytest.mark.parametrize("intercept", [0, 1])
def test_a_cubic_in_timestamps_for_each_group(intercept):
    x, g, y = 1.75e9 + 60 * np.arange(24), np.arange(24) % 2, np.random.default_rng(2).normal(size=24)
    rows = [
        [1 if intercept else 1 - b, b, *(power * level for power in row for level in (1 - b, b))]
        for b, row in zip(g.tolist(), powers(x, [1, 2, 3]), strict=True)
    ]
    assert_exact(fit(f"y ~ {intercept} + C(g) + C(g):poly(x, 3)", x=x, g=g, y=y), rows, y)


def test_weights_over_many_decades():
    x = np.geomspace(1e-3, 1e2, 20)
    y = x * np.random.default_rng(3).normal(2, 0.1, 20)
    assert_exact(fit("y ~ x + x^2", ErrorSpec("1/x^2"), x=x, y=y), powers(x, range(3)), y, 1 / x**2)


def test_bands_of_a_polynomial_in_timestamps():
    x, y, new = 1.75e9 + 60 * np.arange(16), np.random.default_rng(4).normal(size=16), np.array([1.75e9 + 470])
    row, covariance = mp.matrix(powers(new, range(5))), exactly(powers(x, range(5)), y)[2]
    predictions = fit("y ~ poly(x, 4)", x=x, y=y).model.predict(table_of({"x": new}), 0.95)
    assert predictions.std_error[0] == close(float(mp.sqrt((row * covariance * row.T)[0])), 1e-12)


@pytest.mark.parametrize("offset", [0, 273.15, 1e9])
def test_collinearity_within_rounding_drops_the_later_column(offset):
    a, b, y = np.random.default_rng(5).normal(size=(3, 20))
    total = [float(f"{value:.15g}") for value in 1.8 * a + b + offset]
    result = estimates(fit("y ~ a + b + total", a=a, b=b, total=total, y=y))
    assert result[:3] == close(estimates(fit("y ~ a + b", a=a, b=b, y=y)))
    assert np.isnan(result[3])


def test_near_collinearity_is_fitted():
    a, b, y = np.random.default_rng(6).normal(size=(3, 20))
    b = a + 1e-9 * b
    assert estimates(fit("y ~ a + b", a=a, b=b, y=y)) == close(
        exactly([[1, *row] for row in zip(a, b, strict=True)], y)[0]
    )


def test_a_dropped_column_whose_square_is_kept():
    x, y = np.arange(10.0, 20), np.random.default_rng(7).normal(size=10)
    intercept, slope, square = exactly(powers(x, range(3)), y)[0]
    result = estimates(fit("y ~ z + x + x^2", z=2 * x, x=x, y=y))
    assert result == pytest.approx([intercept, slope / 2, np.nan, square], rel=1e-10, nan_ok=True)


def test_more_columns_than_rows():
    result = fit("y ~ poly(x, 5)", x=[1, 2, 3], y=[1, 4, 9])
    assert estimates(result) == pytest.approx([0, 0, 1, np.nan, np.nan, np.nan], abs=0, nan_ok=True)


@pytest.mark.parametrize("collinear", [False, True])
def test_many_blocks_give_the_same_bytes_on_threads(collinear):
    a, b, c, y = np.random.default_rng(8).normal(size=(4, 110_000))
    columns = {"a": a, "b": b, "c": a + b if collinear else c, "y": y}
    alone = fit("y ~ .", **columns)
    with ThreadPoolExecutor(3) as pool:
        threaded = Job(threads=Workers(pool, 3)).perform(lambda: fit("y ~ .", **columns))
    np.testing.assert_array_equal(threaded.covariance, alone.covariance)
    np.testing.assert_array_equal(threaded.residuals, alone.residuals)
    expected = np.linalg.lstsq(np.column_stack([np.ones(y.size), a, b, c][: 4 - collinear]), y)[0]
    assert estimates(alone)[: 4 - collinear] == close(expected.tolist(), 1e-10)


@pytest.mark.parametrize("seed", range(24))
def test_laplace_reaches_the_least_absolute_sum(seed):
    generator, n = np.random.default_rng(seed), 4000 if seed < 4 else 3 * seed
    tied = seed % 2
    a, b = generator.integers(0, 3, (2, n)) if tied else generator.normal(size=(2, n))
    y = a + (generator.integers(0, 3, n) if tied else generator.exponential(size=n) ** 2)
    y[0] += 10**7 * (seed % 3 == 0)
    result = fit("y ~ a + b", ErrorSpec(loss="laplace"), a=a, b=b, y=y)
    least = -optimize.linprog(-y, A_eq=[np.ones(n), a, b], b_eq=np.zeros(3), bounds=(-1, 1)).fun
    assert np.abs(y - estimates(result) @ np.array([np.ones(n), a, b])).sum() == close(least, 1e-11)
