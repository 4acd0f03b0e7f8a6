"""Every family from its textbook definition, in mpmath's arithmetic."""

import math
from functools import cache
from itertools import pairwise

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 50
exp, log, sqrt, lgamma, inf = mp.exp, mp.log, mp.sqrt, mp.loggamma, mp.inf

LARGE = 300
RULE = np.transpose(np.polynomial.legendre.leggauss(14)).tolist()


def _decay(z):
    return exp(-z) if z < 1e100 else mp.zero


def _from_hazard(hazard):
    return -mp.expm1(-hazard) if hazard < 1e3 else mp.one, _decay(hazard)


def _integral(log_density, x, mode, sd, ends):
    """Both tails of a sharp peak, by quadrature of the smaller."""
    side, at_x = (1 if x > mode else -1), log_density(x)
    room = abs(ends[x > mode] - x)
    step = min(sd, room) * mp.mpf(10) ** -12
    unit = min(sd, step / abs(log_density(x + side * step) - at_x), room)
    cuts = sorted({min(room / unit, cut) for cut in (0, 2, 5, 10, 22, 45)})
    part = sum(
        (end - start) * weight / 2 * exp(log_density(x + side * unit * (start + (end - start) * (node + 1) / 2)) - at_x)
        for start, end in pairwise(map(mp.mpf, cuts))
        for node, weight in RULE
    )
    tail = part * unit * exp(at_x)
    return (1 - tail, tail) if x > mode else (tail, 1 - tail)


def _gamma(x, a):
    def log_density(x):
        return (a - 1) * log(x) - x - lgamma(a) if x > 0 else -inf

    if a > LARGE:
        return log_density(x), *_integral(log_density, x, a - 1, sqrt(a), (0, inf))
    if x < a + 1:
        return log_density(x), (lower := mp.gammainc(a, 0, x, regularized=True)), 1 - lower
    return log_density(x), 1 - (upper := mp.gammainc(a, x, inf, regularized=True)), upper


def _beta(x, y, a, b):
    if x > y:
        density, upper, lower = _beta(y, x, b, a)
        return density, lower, upper
    constant = lgamma(a + b) - lgamma(a) - lgamma(b)

    def log_density(x):
        return (a - 1) * log(x) + (b - 1) * mp.log1p(-x) + constant if 0 < x < 1 else -inf

    if min(a, b) > LARGE or (b > LARGE and x * b > 2 * a + 30):
        return log_density(x), *_integral(log_density, x, a / (a + b), sqrt(a * b / (a + b) ** 3) + 1 / b, (0, 1))
    with mp.workdps(60 + int(LARGE / 3)):
        lower = x**a * (1 - x) ** b / a / mp.beta(a, b) * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
        return log_density(x), lower, 1 - lower


def _scaled(standard, slope):
    return standard[0] + log(slope), *standard[1:]


def _normal(z):
    return -z * z / 2 - log(2 * mp.pi) / 2, mp.ncdf(z), mp.ncdf(-z)


def _logistic(z):
    return -abs(z) - 2 * mp.log1p(exp(-abs(z))), 1 / (1 + exp(-z)), 1 / (1 + exp(z))


def _exponential(z):
    return -z, *_from_hazard(z)


def _gumbel(z):
    return -z - exp(-z), *_from_hazard(exp(-z))[::-1]


def _symmetric(z, log_density, beyond):
    return (log_density, beyond, 1 - beyond) if z < 0 else (log_density, 1 - beyond, beyond)


def _student(z, df):
    density = lgamma((df + 1) / 2) - lgamma(df / 2) - log(df * mp.pi) / 2 - (df + 1) / 2 * mp.log1p(z * z / df)
    return _symmetric(
        z, density, _beta(df / (df + z * z), z * z / (df + z * z), df / 2, mp.mpf(0.5))[1] / 2 if z else 0.5
    )


def _bent(standard, x, location, scale, shape):
    z = (x - location) / scale
    return _scaled(standard(mp.log1p(shape * z) / shape if shape else z), 1 / (scale * (1 + shape * z)))


@mp.workdps(700)
def _triangular(x, low, mode, high):
    if x < mode:
        lower = (x - low) ** 2 / ((high - low) * (mode - low))
        return log(2 * lower / (x - low)), lower, 1 - lower
    upper = (high - x) ** 2 / ((high - low) * (high - mode))
    return log(2 * upper / (high - x)), 1 - upper, upper


def _pert(x, low, mode, high):
    width = high - low
    shapes = 1 + 4 * (mode - low) / width, 1 + 4 * (high - mode) / width
    return _scaled(_beta((x - low) / width, (high - x) / width, *shapes), 1 / width)


def _f(x, df1, df2):
    total = df1 * x + df2
    return _scaled(_beta(df1 * x / total, df2 / total, df1 / 2, df2 / 2), df1 * df2 / total**2)


def _log_choose(n, k):
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _binomial(x, n, p):
    tails = _beta(1 - p, p, n - x, x + 1)[1:] if x < n else (1, 0)
    return _log_choose(n, x) + x * log(p) + (n - x) * log(1 - p), *tails


def _negative_binomial(x, size, mean):
    p, q = size / (size + mean), mean / (size + mean)
    return _log_choose(x + size - 1, x) + size * log(p) + x * log(q), *_beta(p, q, size, x + 1)[1:]


def _hypergeometric(x, population, successes, draws):
    """Sums the smaller tail's terms over the first, in extended precision."""
    density = (
        _log_choose(successes, x) + _log_choose(population - successes, draws - x) - _log_choose(population, draws)
    )
    upper = x > draws * successes / population
    last, good = (draws - x, population - successes) if upper else (x, successes)
    k = np.longdouble(int(last)) - np.arange(min(int(last), 100 + 6 * math.isqrt(int(min(draws, successes)))))
    ratios = k * (int(population - good - draws) + k) / ((int(good) - k + 1) * (int(draws) - k + 1))
    tail = exp(density) * (mp.mpf(float(np.cumprod(ratios).sum())) + (not upper))
    return (density, 1 - tail, tail) if upper else (density, tail, 1 - tail)


# Each gives the log density, the cdf and the sf at a point inside the support.
DEFINITIONS = {
    "normal": lambda x, mean, sd: _scaled(_normal((x - mean) / sd), 1 / sd),
    "student_t": lambda x, df, location, scale: _scaled(_student((x - location) / scale, df), 1 / scale),
    "logistic": lambda x, location, scale: _scaled(_logistic((x - location) / scale), 1 / scale),
    "laplace": lambda x, location, scale: _symmetric(
        z := (x - location) / scale, -abs(z) - log(2 * scale), exp(-abs(z)) / 2
    ),
    "cauchy": lambda x, location, scale: _symmetric(
        z := (x - location) / scale, -log(mp.pi * scale * (1 + z * z)), mp.atan2(1, abs(z)) / mp.pi
    ),
    "exponential": lambda x, rate: _scaled(_exponential(rate * x), rate),
    "lognormal": lambda x, meanlog, sdlog: _scaled(_normal((log(x) - meanlog) / sdlog), 1 / (x * sdlog)),
    "gamma": lambda x, shape, rate: _scaled(_gamma(x * rate, shape), rate),
    "chi_squared": lambda x, df: _scaled(_gamma(x / 2, df / 2), 0.5),
    "weibull": lambda x, shape, scale: _scaled(_exponential(z := (x / scale) ** shape), shape * z / x),
    "loglogistic": lambda x, shape, scale: _scaled(_logistic(shape * log(x / scale)), shape / x),
    "pareto": lambda x, shape, scale: _scaled(_exponential(shape * log(x / scale)), shape / x),
    "f": _f,
    "uniform": lambda x, low, high: (-log(high - low), (x - low) / (high - low), (high - x) / (high - low)),
    "loguniform": lambda x, low, high: (-log(x * (span := log(high / low))), log(x / low) / span, log(high / x) / span),
    "beta": lambda x, a, b: _beta(x, 1 - x, a, b),
    "pert": _pert,
    "triangular": _triangular,
    "gumbel": lambda x, location, scale: _bent(_gumbel, x, location, scale, 0),
    "gev": lambda *arguments: _bent(_gumbel, *arguments),
    "generalized_pareto": lambda *arguments: _bent(_exponential, *arguments),
    "discrete_uniform": lambda x, low, high: (-log(count := high - low + 1), (x - low + 1) / count, (high - x) / count),
    "bernoulli": lambda x, p: (log(p), 1, 0) if x else (log(1 - p), 1 - p, p),
    "binomial": _binomial,
    "poisson": lambda x, rate: (x * log(rate) - rate - lgamma(x + 1), *_gamma(rate, x + 1)[:0:-1]),
    "negative_binomial": _negative_binomial,
    "geometric": lambda x, p: (log(p) + x * mp.log1p(-p), *_from_hazard(-(x + 1) * mp.log1p(-p))),
    "hypergeometric": _hypergeometric,
}


@cache
def exact(name, x, parameters):
    """All six functions at one point."""
    logpdf, cdf, sf = DEFINITIONS[name](mp.mpf(float(x)), *map(mp.mpf, parameters))
    logs = {"logcdf": log(cdf) if cdf < 0.5 else mp.log1p(-sf), "logsf": log(sf) if sf < 0.5 else mp.log1p(-cdf)}
    return {"pdf": _decay(-logpdf), "cdf": cdf, "sf": sf, "logpdf": logpdf, **logs}
