"""Families on the whole numbers."""

import math
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.family import COUNT, LARGEST_COUNT, POSITIVE, PROBABILITY, Constraint, Domain, Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Limit, Recipe, between_extremes
from galton.engine.distributions.special import beta, gamma, hypergeometric
from galton.engine.distributions.special.terms import log_binomial_term, log_poisson_term
from galton.engine.distributions.steps import first_whole, just_over, just_under
from galton.engine.distributions.tails import Formula, Tail, Tails, log_complement, logarithm

_WHOLE = Domain("a whole number within 2^53 of 0", -LARGEST_COUNT, LARGEST_COUNT, closed=True, whole=True)
_EXPECTED_COUNT = Domain("from 0 to 2^53", 0, LARGEST_COUNT, closed=True)


def _counts(
    *, cdf: Formula, sf: Formula, logcdf: Formula, logsf: Formula, guess: Formula | None = None, **record: Any
) -> Family:
    """A family whose quantiles are searched for, from a `guess` at a normal score or else from its mean and sd."""

    def start(z: Any, *parameters: Any) -> Any:
        if guess:
            return np.rint(guess(z, *parameters))
        return np.rint(family.mean(*parameters) + z * family.sd(*parameters))

    def quantile(p: Any, *parameters: Any) -> Any:
        first = start(special.ndtri(p), *parameters)
        return first_whole(lambda x, p, *rest: family.cdf(x, *rest) >= p, first, just_under(p), *parameters)

    def upper_quantile(p: Any, *parameters: Any) -> Any:
        first = start(-special.ndtri(p), *parameters)
        return first_whole(lambda x, p, *rest: family.sf(x, *rest) <= p, first, just_over(p), *parameters)

    tails = Tails(Tail(cdf, logcdf, quantile), Tail(sf, logsf, upper_quantile))
    family = Family(kind="discrete", tails=tails, **record)
    return family


def _with_logs(cdf: Formula, sf: Formula) -> dict[str, Formula]:
    return {"cdf": cdf, "sf": sf, "logcdf": logarithm(cdf, sf), "logsf": logarithm(sf, cdf)}


def _by_way_of(lower: Tail, upper: Tail, arguments: Formula) -> dict[str, Formula]:
    """Tails that equal those of a continuous distribution, at other `arguments`."""
    formulas = {"cdf": lower.probability, "sf": upper.probability, "logcdf": lower.log, "logsf": upper.log}
    return {name: lambda *given, tail=tail: tail(*arguments(*given)) for name, tail in formulas.items()}


def _from_zero(varies: Any) -> tuple[float, Any]:
    return 0.0, np.where(varies, np.inf, 0.0)[()]


def _skewed(z: Any, mean: Any, sd: Any, skew_times_sd: Any) -> Any:
    """The quantile by Cornish and Fisher."""
    return np.maximum(mean + sd * z + skew_times_sd * (z * z - 1) / 6, 0)


def _discrete_uniform_from_moments(mean: float, sd: float) -> tuple[float, float]:
    half = (np.hypot(1, math.sqrt(12) * sd) - 1) / 2
    return np.rint(mean - half), np.rint(mean + half)


DISCRETE_UNIFORM = _counts(
    name="discrete_uniform",
    parameters={"low": _WHOLE, "high": _WHOLE},
    constraints=(Constraint("high", "at least `low`", lambda low, high: low <= high),),
    example=(1, 6),
    formula="1 / (high - low + 1)",
    support=lambda low, high: (low, high),
    support_words="low, ..., high",
    log_density=lambda x, low, high: 0 * x - np.log(high - low + 1),
    **_with_logs(
        lambda x, low, high: (x - low + 1) / (high - low + 1), lambda x, low, high: (high - x) / (high - low + 1)
    ),
    guess=lambda z, low, high: low - 1 + np.ceil(special.ndtr(z) * (high - low + 1)),
    mean=lambda low, high: (low + high) / 2,
    sd=lambda low, high: np.sqrt((high - low) * (high - low + 2) / 12),
    from_moments=_discrete_uniform_from_moments,
    fitting=between_extremes(lambda low, high: high - low + 1, whole=True),
)


def _chance_limits(x: Observed, trials: float, levels: Any) -> Any:
    """Jeffreys's limits, like the other pivots here. They cover as stated on average, where "exact" ones cover more."""
    return special.betaincinv(x.n * x.mean + 0.5, x.n * (trials - x.mean) + 0.5, levels)


BERNOULLI = _counts(
    name="bernoulli",
    parameters={"p": PROBABILITY},
    example=(0.3,),
    formula="p^x * (1 - p)^(1 - x)",
    support=lambda p: (np.floor(p), np.ceil(p)),
    support_words="0, 1",
    log_density=lambda x, p: np.where(x == 1, np.log(p), np.log1p(-p)),
    **_with_logs(lambda x, p: 0 * x + (1 - p), lambda x, p: 0 * x + p),
    guess=lambda z, p: 1.0 * (special.ndtr(-z) < p),
    draw=lambda generator, p: generator.random(p.shape) < p,
    mean=lambda p: p,
    sd=lambda p: np.sqrt(p * (1 - p)),
    from_moments=lambda mean, sd: (mean,),
    fitting=Recipe(solve=lambda x: (x.mean,), pivot=lambda x, levels: (_chance_limits(x, 1, levels),)),
)


def _binomial_from_moments(mean: float, sd: float) -> tuple[float, float]:
    n = np.rint(np.divide(mean * mean, mean - sd * sd))
    return n, mean / n


BINOMIAL = _counts(
    name="binomial",
    parameters={"n": COUNT, "p": PROBABILITY},
    example=(20, 0.3),
    formula="gamma(n + 1) / (gamma(x + 1)*gamma(n - x + 1)) * p^x * (1 - p)^(n - x)",
    support=lambda n, p: (n * (p == 1), n * (p > 0)),
    support_words="0, ..., n",
    log_density=lambda x, n, p: log_binomial_term(x, n - x, p, 1 - p),
    **_by_way_of(beta.TAILS.upper, beta.TAILS.lower, lambda x, n, p: ((p, 1 - p), x + 1, n - x)),
    guess=lambda z, n, p: _skewed(z, n * p, np.sqrt(n * p * (1 - p)), 1 - 2 * p),
    mean=lambda n, p: n * p,
    sd=lambda n, p: np.sqrt(n * p * (1 - p)),
    from_moments=_binomial_from_moments,
    draw=lambda generator, n, p: generator.binomial(n.astype(np.int64), p),
    recurrence=lambda n, p: (np.exp(n * np.log1p(-p)), np.divide(p, p - 1), np.divide((n + 1) * p, 1 - p)),
    fitting=Recipe(
        solve=lambda x, n: (n, x.mean / n),
        pivot=lambda x, levels, n: (n, _chance_limits(x, n, levels)),
        given={"n": None},
    ),
)

POISSON = _counts(
    name="poisson",
    parameters={"rate": _EXPECTED_COUNT},
    example=(4,),
    formula="rate^x * exp(-rate) / gamma(x + 1)",
    support=lambda rate: _from_zero(rate > 0),
    support_words="0, 1, 2, ...",
    log_density=log_poisson_term,
    **_by_way_of(gamma.TAILS.upper, gamma.TAILS.lower, lambda x, rate: (rate, x + 1)),
    guess=lambda z, rate: _skewed(z, rate, np.sqrt(rate), 1),
    mean=lambda rate: rate,
    sd=np.sqrt,
    from_moments=lambda mean, sd: (mean,),
    draw=np.random.Generator.poisson,
    recurrence=lambda rate: (np.exp(-rate), 0, rate),
    fitting=Recipe(
        solve=lambda x: (x.mean,), pivot=lambda x, levels: (special.gammaincinv(x.n * x.mean + 0.5, levels) / x.n,)
    ),
)


def _chances(size: Any, mean: Any) -> tuple[Any, Any]:
    return size / (size + mean), mean / (size + mean)


def _negative_binomial_guess(z: Any, size: Any, mean: Any) -> Any:
    """The quantile of a gamma with the same moments (Wilson and Hilferty 1931)."""
    ninth = (np.divide(1, size) + np.divide(1, np.maximum(mean, 1e-300))) / 9
    return mean * np.maximum(1 - ninth + z * np.sqrt(ninth), 0) ** 3


def _negative_binomial_recurrence(size: Any, mean: Any) -> tuple[Any, Any, Any]:
    _, failure = _chances(size, mean)
    return np.exp(-size * np.log1p(mean / size)), failure, (size - 1) * failure


def _negative_binomial_draw(generator: np.random.Generator, size: Any, mean: Any) -> Any:
    rate = generator.standard_gamma(size) / size * mean
    return np.where(rate < LARGEST_COUNT, generator.poisson(np.minimum(rate, LARGEST_COUNT)), rate)


NEGATIVE_BINOMIAL = _counts(
    name="negative_binomial",
    parameters={"size": POSITIVE, "mean": _EXPECTED_COUNT},
    example=(2, 6),
    formula="gamma(x + size) / (gamma(size)*gamma(x + 1)) * (size/(size + mean))^size * (mean/(size + mean))^x",
    support=lambda size, mean: _from_zero(mean > 0),
    support_words="0, 1, 2, ...",
    log_density=lambda x, size, mean: log_binomial_term(size, x, *_chances(size, mean)) - np.log1p(x / size),
    **_by_way_of(beta.TAILS.lower, beta.TAILS.upper, lambda x, size, mean: (_chances(size, mean), size, x + 1)),
    guess=_negative_binomial_guess,
    mean=lambda size, mean: mean,
    sd=lambda size, mean: np.sqrt(mean * (1 + mean / size)),
    from_moments=lambda mean, sd: (np.divide(mean * mean, sd * sd - mean), mean),
    draw=_negative_binomial_draw,
    recurrence=_negative_binomial_recurrence,
    fitting=Recipe(
        start=lambda x: (x.mean / max(x.sd**2 / x.mean - 1, 0.05), x.mean),
        limits={"size": Limit("the poisson family", "the counts vary no more than a Poisson's")},
        log_prior=lambda size, mean: -np.log(size + mean),
    ),
)

GEOMETRIC = _counts(
    name="geometric",
    parameters={"p": Domain("above 0 and at most 1", math.ulp(0), 1, closed=True)},
    example=(0.2,),
    formula="p * (1 - p)^x",
    support=lambda p: _from_zero(p < 1),
    support_words="0, 1, 2, ...",
    log_density=lambda x, p: np.log(p) + special.xlog1py(x, -p),
    cdf=lambda x, p: -np.expm1((x + 1) * np.log1p(-p)),
    sf=lambda x, p: np.exp((x + 1) * np.log1p(-p)),
    logcdf=lambda x, p: log_complement((x + 1) * np.log1p(-p)),
    logsf=lambda x, p: (x + 1) * np.log1p(-p),
    guess=lambda z, p: np.floor(special.log_ndtr(-z) / np.log1p(-p)),
    draw=lambda generator, p: np.floor(generator.standard_exponential(p.shape) / -np.log1p(-p)),
    mean=lambda p: (1 - p) / p,
    sd=lambda p: np.sqrt(1 - p) / p,
    from_moments=lambda mean, sd: (np.divide(1, 1 + mean),),
    fitting=Recipe(
        solve=lambda x: (1 / (1 + x.mean),),
        pivot=lambda x, levels: (special.betaincinv(x.n, x.n * x.mean + 0.5, levels),),
    ),
)


def _hypergeometric_sd(population: Any, successes: Any, draws: Any) -> Any:
    margins = successes * (population - successes) * draws * (population - draws)
    return np.sqrt(margins / np.maximum(population - 1, 1)) / np.maximum(population, 1)


def _hypergeometric_draw(generator: np.random.Generator, population: Any, successes: Any, draws: Any) -> Any:
    """NaN, which leaves it to the quantile function, where the population is too large for NumPy."""
    small = population < 1e9
    urn = np.where(small, [successes, population - successes, draws], 0).astype(np.int64)
    return np.where(small, generator.hypergeometric(*urn), np.nan)


def _hypergeometric_start(x: Observed, population: float, draws: float) -> tuple[Any, Any, Any]:
    return population, np.clip(np.rint(population * x.mean / draws), x.highest, population - draws + x.lowest), draws


HYPERGEOMETRIC = _counts(
    name="hypergeometric",
    parameters={"population": COUNT, "successes": COUNT, "draws": COUNT},
    constraints=(
        Constraint("successes", "at most `population`", lambda population, successes, draws: successes <= population),
        Constraint("draws", "at most `population`", lambda population, successes, draws: draws <= population),
    ),
    example=(50, 18, 12),
    formula=(
        "gamma(successes + 1) * gamma(population - successes + 1) * gamma(draws + 1) * gamma(population - draws + 1)"
        " / (gamma(population + 1) * gamma(x + 1) * gamma(successes - x + 1) * gamma(draws - x + 1)"
        " * gamma(population - successes - draws + x + 1))"
    ),
    support=lambda population, successes, draws: (
        np.maximum(draws - (population - successes), 0),
        np.minimum(successes, draws),
    ),
    support_words="max(0, draws + successes - population), ..., min(draws, successes)",
    log_density=hypergeometric.log_mass,
    cdf=lambda *arguments: np.exp(hypergeometric.logcdf(*arguments)),
    sf=lambda *arguments: np.exp(hypergeometric.logsf(*arguments)),
    logcdf=hypergeometric.logcdf,
    logsf=hypergeometric.logsf,
    mean=lambda population, successes, draws: draws * successes / np.maximum(population, 1),
    sd=_hypergeometric_sd,
    draw=_hypergeometric_draw,
    fitting=Recipe(
        start=_hypergeometric_start,
        given={"population": None, "draws": None},
        reach=lambda fixed: (0, min(fixed["draws"], fixed.get("successes", math.inf))),
        kinked=True,
    ),
)
