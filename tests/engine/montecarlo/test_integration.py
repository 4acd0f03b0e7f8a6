import math
import pickle
from math import e, gamma, log, pi, sqrt

import numpy as np
import pytest
from scipy import integrate as quadrature
from scipy import special

from galton.engine.errors import Refusal
from galton.engine.montecarlo.driver import Goal, Precision
from galton.engine.montecarlo.integration import Integrand, integrate, make_plan
from galton.engine.montecarlo.integration.density import Density
from galton.engine.shapes import Range

UNIT, BOTH, LINE, HALF = (0, 1), (-1, 1), (None, None), (0, None)
METHODS = ["auto", "sobol", "mean", "hit_or_miss", "adaptive", "riemann"]


def integrand(text, ends, names="x"):
    return Integrand(text, dict.fromkeys(names, Range(low=ends[0], high=ends[1])))


def integral(text, ends, names="x", method="auto", n=2**14, seed=1, precision=None):
    return integrate(make_plan(integrand(text, ends, names), method, seed), Goal(n, seed, precision=precision))


def assert_holds(result, truth, relative_error):
    assert result.integral.std_error <= relative_error * abs(truth)
    assert abs(result.integral.estimate - truth) <= 4.5 * result.integral.std_error


def refusal(*arguments, **options):
    with pytest.raises(Refusal) as caught:
        integral(*arguments, **options)
    return caught.value


def bell(names, centre, variance):
    return f"exp(-({' + '.join(f'({name} - {at})^2' for name, at in zip(names, centre, strict=True))})/{variance})"


def squares(count):
    names = [f"x{index}" for index in range(count)]
    return " + ".join(f"{name}^2" for name in names), names


@pytest.mark.parametrize(
    ("text", "ends", "truth"),
    [
        ("exp(-(x - 730)^2/0.5)", (0, 1e4), sqrt(pi / 2)),
        ("exp(-(x - 1e9)^2/1e-6)", LINE, sqrt(pi) * 1e-3),
        ("exp(-(x/1e-200)^2)", LINE, sqrt(pi) * 1e-200),
        ("exp(-((x - 3e200)/1e195)^2)", LINE, sqrt(pi) * 1e195),
        ("1e-300*exp(-(x - 5)^2)", LINE, sqrt(pi) * 1e-300),
        ("1 + 1e6*exp(-((x - 0.3)/1e-7)^2)", UNIT, 1 + 0.1 * sqrt(pi)),
        ("1 + exp(-((x - 0.3)/1e-7)^2)", UNIT, 1 + 1e-7 * sqrt(pi)),
        ("exp(-x^2) + exp(-100*(x - 5000)^2) + 2*exp(-abs(x + 1e6))", LINE, 1.1 * sqrt(pi) + 4),
        ("exp(-x^2 + 1460*x - 532900)", LINE, sqrt(pi)),
        ("exp(-(log(x) - 20)^2/1e-6)/x", HALF, sqrt(pi) * 1e-3),
        ("1/((x - 0.3)^2 + 1e-16)", LINE, pi * 1e8),
        ("1/cosh(x - 7000)^2", LINE, 2),
        ("x > 730 and x < 730.01", HALF, 0.01),
        ("max(0, 1 - abs(x - 7e4))", LINE, 1),
        ("1 + 100*max(0, 1 - 1e6*abs(x - 0.3))", UNIT, 1.0001),
        ("x^300*(1 - x)^500", UNIT, special.beta(301, 501)),
        ("1/sqrt(x)", UNIT, 2),
        ("log(x)", UNIT, -1),
        ("x^-0.99", UNIT, 100),
        ("x^-0.999*exp(-x)", HALF, gamma(0.001)),
        ("-(-x)^-1.001", (None, -1), -1000),
        ("x^-0.95*(1 - x)^-0.95", UNIT, special.beta(0.05, 0.05)),
        ("x^-0.999*(x > 1e-300)", UNIT, 1000 * (1 - 10**-0.3)),
        ("1/sqrt(1 - x^2)", BOTH, pi),
        ("1/sqrt(abs(x - 1/3))", UNIT, 2 * (sqrt(1 / 3) + sqrt(2 / 3))),
        ("sqrt(tan(x))", (0, pi / 2), pi / sqrt(2)),
        ("1/(x - 1 + 1e-10)", (1, 2), log(1e10)),
        ("x^-1.1", (1, None), 10),
        ("1/(x*log(x)^2)", (2, None), 1 / log(2)),
        ("1/x", (1e-100, 1e100), 200 * log(10)),
        ("sin(x)^2/x^2", HALF, pi / 2),
        ("cos(x)/(1 + x^2)", LINE, pi / e),
        ("x^3/(exp(x) - 1)", HALF, pi**4 / 15),
        ("exp(x)/(1 + exp(x))^2", LINE, 1),
        ("x^100*exp(-x)", HALF, gamma(101)),
        ("1 - erf(x)", HALF, 1 / sqrt(pi)),
        ("1 - erf(x/7)", HALF, 7 / sqrt(pi)),
        ("1 - tanh(x/3)^2", LINE, 6),
        ("tanh(1e6*(x - 0.3)) - tanh(1e6*(x - 0.3001))", UNIT, 2e-4),
        ("exp(3*x)*exp(-x^2/100)", LINE, 10 * sqrt(pi) * math.exp(225)),
        ("exp(-1e6*sin(x)^2)", (1, 20), 6 * pi * special.i0e(5e5)),
        ("1 - x/sqrt(1 + x^2)", HALF, 1),
        ("(exp(x) - 1 - x)/x^2", UNIT, sum(1 / math.factorial(k) / (k - 1) for k in range(2, 20))),
        ("sqrt(2 - x^2)", (0, sqrt(2)), pi / 2),
        ("if(x > 0, sqrt(x), 0)", BOTH, 2 / 3),
        ("x < 0.500001", UNIT, 0.500001),
        ("x*1e300", (0, 1e4), 5e307),
        ("x^150*exp(-x)", HALF, gamma(151)),
        ("(-x)^121*exp(-x)", HALF, -gamma(122)),
        ("1.05^x*exp(-0.049*x)", HALF, 1 / (0.049 - log(1.05))),
        ("exp(0.99*x)/(1 + exp(x))", LINE, pi / math.sin(0.99 * pi)),
        ("cosh(x)/cosh(1.001*x)", LINE, pi / 1.001 / math.cos(pi / 2.002)),
        ("exp(x)/exp(x)", (0, 2000), 2000),
        ("x^15*(1 + x^2)^-8.1", HALF, special.beta(8, 0.1) / 2),
        ("x^-203*(1 + 1/x)^-202*x^200", HALF, special.beta(200, 2)),
    ],
)
def test_one_variable(text, ends, truth):
    assert_holds(integral(text, ends), truth, 5e-3)


@pytest.mark.parametrize(
    ("text", "ends", "names", "truth"),
    [
        (f"1 + 1e18*{bell('abcdfg', [0.3, 0.4, 0.6, 0.7, 0.2, 0.9], 1e-6)}", UNIT, "abcdfg", 1 + pi**3),
        (
            f"{bell('abcd', [0.3] * 4, 1e-4)} + 1e4*{bell('abcd', [0.1, 0.9, 0.5, 0.2], 1e-6)}",
            UNIT,
            "abcd",
            2e-8 * pi**2,
        ),
        (bell("abc", [1e6, 3e4, 500], 1), LINE, "abc", pi**1.5),
        (bell("abcd", [0] * 4, 1e-6), UNIT, "abcd", (pi * 1e-6) ** 2 / 16),
        (f"sqrt(1 + 1e12*{bell('xy', [0.3, 0.4], 1e-12)})", UNIT, "xy", 1 + 2e-6 * pi),
        ("exp(-1e4*(x - y - 100)^2 - (x + y - 5000)^2)", LINE, "xy", pi / 200),
        ("exp(-(x/1e-100)^2 - (y/1e100)^2)", LINE, "xy", pi),
        ("exp(-1e4*(sin(x)^2 + sin(y)^2))", (1, 17), "xy", 25 * (pi * special.i0e(5e3)) ** 2),
        ("exp(-100*(y - x^2)^2 - (1 - x)^2)", LINE, "xy", pi / 10),
        ("exp(-(x - y)^2/1e-10)", UNIT, "xy", sqrt(pi) * 1e-5),
        ("if((x - 0.3)^2 + (y - 0.4)^2 > 1e-8, 0, 1)", UNIT, "xy", pi * 1e-8),
        ("exp(x + 2*y)*(x < 0.3)*(y < 0.05)", UNIT, "xy", math.expm1(0.3) * math.expm1(0.1) / 2),
        ("a + b + c + d + f + g + h + i < 1", UNIT, "abcdfghi", 1 / gamma(9)),
        (
            " + ".join("*".join(f"max(0, 1 - 1e3*abs({x} - {at}))" for x in "abcdfg") for at in (0.2, 0.7)),
            UNIT,
            "abcdfg",
            2e-18,
        ),
        (
            " + ".join("*".join(f"1/(1e-8 + ({x} - {at})^2)" for x in "abcd") for at in (2, 7)),
            LINE,
            "abcd",
            2e16 * pi**4,
        ),
        (f"x^20 + 1e12*{bell('xyz', [0.3, 0.6, 0.2], 1e-8)}", UNIT, "xyz", 1 / 21 + pi**1.5),
        ("1/(x + y)", UNIT, "xy", log(4)),
        ("1/(1 - x*y*z)", UNIT, "xyz", special.zeta(3)),
        ("1/sqrt(abs(x - y))", UNIT, "xy", 8 / 3),
        ("exp(-x^2 - y^2 - z^2)/(x^2 + y^2 + z^2)", LINE, "xyz", 2 * pi**1.5),
        ("(1 + x^2 + y^2)^-1.2", LINE, "xy", 5 * pi),
        ("exp(-(x + 1)*y^2 - x)*y", HALF, "xy", e * special.exp1(1) / 2),
        (f"{squares(20)[0]} < 1", BOTH, squares(20)[1], pi**10 / gamma(11)),
        (f"exp(-({squares(40)[0]}))", LINE, squares(40)[1], pi**20),
        (squares(300)[0], UNIT, squares(300)[1], 100),
        ("x", (0, 2), "xyz", 8),
    ],
    ids=lambda value: str(value)[:30],
)
def test_several_variables(text, ends, names, truth):
    assert_holds(integral(text, ends, names, n=2**15), truth, 0.05)


@pytest.mark.parametrize(
    ("text", "ends", "names"),
    [
        *(
            (text, UNIT, "x")
            for text in ["1/x", "x^-1.5", "1/(x - 0.3)", "1/(x - 1/3)^2", "1 + 1e-9/x", "1/(1 - cos(x))"]
        ),
        *((text, (2, None), "x") for text in ["1/x", "1e-40/x", "1/(x*log(x))", "1/sqrt(1 + x^2)", "1", "exp(x)"]),
        *((text, HALF, "x") for text in ["sin(x)", "sin(x)/x", "sin(x^2)", "x % 1", "exp(-x^2)/(x - 5)"]),
        *((text, (0.5, 2), "x") for text in ["tan(x)", "1/log(x)", "1/(x^2 - 2)"]),
        *((text, UNIT, "xy") for text in ["1/(x^2 + y^2)", "1/abs(x - y)", "1/(x*y)", "1/(1 - x*y)^2"]),
        *((text, LINE, "xy") for text in ["1/(1 + x^2 + y^2)", "exp(-(x - 0.37*y)^2)", "exp(-x^2)", "x + y < 1"]),
        ("1/x", BOTH, "x"),
        ("x^-0.999", HALF, "x"),
        ("exp(x)/(x - 1)", (1, 2), "x"),
        ("exp(-x)/(x - 1)", (1, 2), "x"),
        ("x^20 + 1/x", UNIT, "x"),
        ("exp(x)*exp(-x)/(1 + x)", HALF, "x"),
        ("exp(-x*y)", HALF, "xy"),
        ("z/(x^2 + y^2)", UNIT, "xyz"),
    ],
)
def test_divergent_integrals_are_refused(text, ends, names):
    assert refusal(text, ends, names).code == "divergent"


@pytest.mark.parametrize(
    ("text", "ends", "names"),
    [
        ("exp(-(sqrt(x^2 + y^2) - 1)^2/1e-12)", (-2, 2), "xy"),
        ("exp(-(y - x^2)^2)", LINE, "xy"),
        ("exp(-1e8*sin(x)^2)", (1, 2000), "x"),
        ("1/((x - y)^2 + (y - z)^2)", UNIT, "xyz"),
    ],
)
def test_what_cannot_be_sampled_is_refused(text, ends, names):
    assert refusal(text, ends, names).code == "not_converged"


@pytest.mark.parametrize(
    ("text", "ends", "words"),
    [
        ("sqrt(x)", BOTH, "`sqrt` is undefined at x = -"),
        ("exp(x)", (0, 2000), "overflows"),
        ("x^200*exp(-x)", HALF, "large"),
        ("1e300", (0, 1e9), "large"),
    ],
)
def test_values_that_are_not_finite_are_refused(text, ends, words):
    assert words in refusal(text, ends).detail


def test_a_volume_that_underflows_is_not_taken_for_zero():
    text, names = squares(40)
    assert refusal(f"1e300*({text})", (0, 1e-9), names).pointer == "#/bounds"


@pytest.mark.parametrize("seed", range(4))
def test_poles_at_several_corners_are_all_found(seed):
    watson = gamma(1 / 4) ** 4 / 4
    assert_holds(integral("1/(1 - cos(x)*cos(y)*cos(z))", (0, pi), "xyz", seed=seed), watson, 0.02)


@pytest.mark.parametrize(
    ("text", "names", "method", "truth", "most"),
    [
        ("abs(x + y - 1)^-0.7", "xy", "auto", 2 / (0.3 * 1.3), 1),
        ("x^-0.3", "x", "sobol", 1 / 0.7, 0.985),
        ("x + 1000*(x < 0.0155)", "x", "sobol", 16, 1),
    ],
)
def test_intervals_cover_poles_and_jumps(text, names, method, truth, most):
    plan = make_plan(integrand(text, UNIT, names), method, 1)
    runs = [plan.run(Goal(2**13, seed)).summary for seed in range(400)]
    assert 0.92 < np.mean([not (run.conf_low > truth or run.conf_high < truth) for run in runs]) <= most


def test_mass_beyond_the_last_digit_is_in_the_error():
    assert_holds(integral("abs(1 - x)^-0.9", (0, 2)), 20, 0.1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_counts_area_below_the_axis_as_negative(method):
    result = integral("x^3 - 20*x - 3", (-3, 5), method=method, n=2**17)
    assert_holds(result, -48, 0.03)
    assert result.method == method.replace("auto", "sobol")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_refuses_divergence_and_finds_or_refuses_a_peak(method):
    assert refusal("1/x", UNIT, method=method).code == "divergent"
    peak = "1 + 1e7*exp(-((x - 0.3)/1e-7)^2)"
    if method in ("auto", "adaptive"):
        assert_holds(integral(peak, UNIT, method=method), 1 + sqrt(pi), 1e-3)
    else:
        assert '`method: "auto"`' in refusal(peak, UNIT, method=method).detail


@pytest.mark.parametrize("method", METHODS)
def test_every_method_runs_to_a_precision(method):
    result = integral("exp(x)", UNIT, method=method, n=10**12, precision=Precision(relative=2e-3))
    assert result.stopped == "precision"
    assert_holds(result, e - 1, 1.1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_plan_can_travel_to_a_cluster(method):
    plan = make_plan(integrand("exp(-60*(x^2 + x*y + y^2))", BOTH, "xy"), method, 1)
    assert pickle.loads(pickle.dumps(plan.run))(Goal(4096, 2)) == plan.run(Goal(4096, 2))


def test_darts_outgrow_a_box_that_is_too_small():
    darts = make_plan(integrand("10*x", BOTH), "hit_or_miss", 1).run
    low = type(darts)(darts.uniform, bottom=0, top=1)
    area = low(Goal(10**5, 1)).summary
    assert abs(area.estimate) < 4 * area.std_error < 0.4


@pytest.mark.parametrize(("text", "ends"), [("1/sqrt(x)", UNIT), ("exp(-x)", HALF)])
def test_darts_need_a_box(text, ends):
    assert refusal(text, ends, method="hit_or_miss").pointer == "#/method"


def test_a_riemann_sum_is_the_midpoint_sum():
    result = integral("x^2*y", (0, 4), "xy", method="riemann", n=17)
    assert (result.n, result.integral.estimate) == (16, pytest.approx(21 * 8))
    assert result.integral.conf_low < 512 / 3 < result.integral.conf_high


def test_a_riemann_sum_that_aliases_owns_up():
    found = integral("cos(2000*pi*x)^2", UNIT, method="riemann", n=1000).integral
    assert found.estimate == pytest.approx(1)
    assert found.conf_low < 0.5


@pytest.mark.parametrize(("text", "ends"), [("x > 2", UNIT), ("1/x", (2, 2)), ("0", LINE)])
def test_a_proven_zero_is_exact(text, ends):
    assert set(vars(integral(text, ends).integral).values()) == {0}


def test_an_unproven_zero_has_no_interval():
    assert math.isnan(integral("x - x", UNIT).integral.conf_high)


def test_enclosures_hold_every_value():
    random = np.random.default_rng(1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "min({}, {})", "({} < {})", "({} % {})", "abs({})^{}"]
    forms += [
        "if({} > 0, {}, 1)",
        "cosh({}) + sin({})",
        "exp({}) - {}^2",
        "floor({}) * atan({})",
        "-{} + sqrt(abs({}))",
    ]
    for _ in range(300):
        parts = ["x", "y", "2.5", "(x + 3)"]
        for form in random.choice(forms, 3):
            parts.append(form.format(parts[-1], random.choice(parts)))
        function = integrand(parts[-1], (-1, 2), "xy")
        low, high = function.enclosures[function.root]
        values = function(random.uniform(-1, 2, (function.dimensions, 200)))
        assert not ((values < low) | (values > high)).any(), parts[-1]


def test_a_density_integrates_to_its_quantiles():
    knots = np.array([-1, 0, 1e-9, 0.5, 2, 7])
    density = Density(knots, np.array([0, 3, 5, 0, 0, 1.0]))
    shares = np.array([1e-6, 0.1, 0.5, 0.999])
    for share, x in zip(shares, density.quantile(shares), strict=True):
        mass, _ = quadrature.quad(lambda at: density(np.array([at]))[0], -2, x, points=knots[knots < x])
        assert mass == pytest.approx(share, rel=1e-9)
