"""The hypergeometric distribution. SciPy takes seconds for one tail of a large population."""

from typing import Any

import numpy as np

from galton.engine.distributions.special.terms import elementwise, log_binomial_term
from galton.engine.distributions.tails import log_complement
from galton.engine.kernels import In2, Out, kernel


def log_mass(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    p = draws / np.maximum(population, 1)
    q = np.where(draws == 0, 1, (population - draws) / population)
    among_successes = log_binomial_term(x, successes - x, p, q)
    among_failures = log_binomial_term(draws - x, population - successes - (draws - x), p, q)
    return among_successes + among_failures - log_binomial_term(draws, population - draws, p, q)


def logcdf(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    """The smaller tail is summed. The upper one is the lower tail of the failures drawn."""
    upper = x + 0.5 > draws * successes / population
    x, successes = np.where(upper, draws - x - 1, x), np.where(upper, population - successes, successes)
    urn = population, successes, draws
    smaller = log_mass(x, *urn) + np.log(elementwise(_tail_over_mass, x, *urn))
    return np.where(upper, log_complement(smaller), smaller)


def logsf(x: Any, population: Any, successes: Any, draws: Any) -> Any:
    return logcdf(draws - x - 1, population, population - successes, draws)


@kernel
def _tail_over_mass(rows: In2[np.float64], out: Out[np.float64]) -> None:
    for index in range(out.size):
        x, population, successes, draws = rows[0, index], rows[1, index], rows[2, index], rows[3, index]
        term = total = 1.0
        while x > 0 and term > 1e-19 * total:
            term *= x * (population - successes - draws + x) / ((successes - x + 1) * (draws - x + 1))
            total += term
            x -= 1
        out[index] = total
