"""The hypergeometric distribution. SciPy takes seconds for one tail of a large population."""

import math
from typing import Any

import numpy as np

from galton.engine.distributions.special.quadrature import weighted_nodes
from galton.engine.distributions.special.terms import elementwise, log_binomial_term
from galton.engine.distributions.tails import log_complement, patched
from galton.engine.kernels import In2, Out, helper, kernel

_LONGEST_SUM = 2000
_LOG_NEGLIGIBLE = 42


def log_mass(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    p = draws / np.maximum(population, 1)
    q = (np.maximum(population, 1) - draws) / np.maximum(population, 1)
    among_successes = log_binomial_term(x, successes - x, p, q)
    among_failures = log_binomial_term(draws - x, population - successes - (draws - x), p, q)
    return among_successes + among_failures - log_binomial_term(draws, population - draws, p, q)


def logcdf(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    """The smaller tail is summed. The upper one is the lower tail of the failures drawn."""
    upper = (x + 0.5) * population > draws * successes
    x, successes = np.where(upper, draws - x - 1, x), np.where(upper, population - successes, successes)
    urn = population, successes, draws
    smaller = log_mass(x, *urn) + np.log(ratio := elementwise(_tail_over_mass, x, *urn))
    smaller = patched(smaller, ratio == np.inf, _log_long_tail, x, *urn)
    return np.where(upper, log_complement(smaller), smaller)


def logsf(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    return logcdf(draws - x - 1, population, population - successes, draws)


def _log_long_tail(x: Any, *urn: Any) -> Any:
    """A Gauss rule for the sum. Its length is rounded up, so that few different rules are needed."""
    terms = np.ceil(2 ** (np.ceil(8 * np.log2(elementwise(_terms_needed, x, *urn))) / 8))
    return np.logaddexp.reduce(weighted_nodes(log_mass, x - terms, x, *urn, discrete=True, order=28)[1])


@helper
def _reach(x: float, population: float, successes: float, draws: float) -> float:
    """How many steps down from `x` the mass becomes negligible, going by a parabola through its log."""
    spare = population - successes - draws + x
    slope = -math.log(x * spare / ((successes - x + 1) * (draws - x + 1)))
    curvature = 1 / x + 1 / spare + 1 / (successes - x + 1) + 1 / (draws - x + 1)
    return 2 * _LOG_NEGLIGIBLE / (slope + math.sqrt(slope * slope + 2 * _LOG_NEGLIGIBLE * curvature))


@kernel
def _terms_needed(rows: In2[np.float64], out: Out[np.float64]) -> None:
    for index in range(out.size):
        out[index] = _reach(rows[0, index], rows[1, index], rows[2, index], rows[3, index])


@kernel
def _tail_over_mass(rows: In2[np.float64], out: Out[np.float64]) -> None:
    """Infinite where the sum would be long."""
    for index in range(out.size):
        x, population, successes, draws = rows[0, index], rows[1, index], rows[2, index], rows[3, index]
        term = 1.0
        total = math.inf if _reach(x, population, successes, draws) > _LONGEST_SUM else 1.0
        while x > 0 and term > 1e-19 * total:
            term *= x * (population - successes - draws + x) / ((successes - x + 1) * (draws - x + 1))
            total += term
            x -= 1
        out[index] = total
