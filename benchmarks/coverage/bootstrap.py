"""How often the 95% intervals of /bootstrap hold the truth, with 999 resamples.

python -m benchmarks.coverage.bootstrap [TRIALS]
"""

import math
import sys
from functools import partial

import numpy as np

from benchmarks.coverage.simulate import covers, percent, table
from galton.engine.job import Job
from galton.engine.montecarlo.bootstrap import bootstrap
from galton.engine.results import with_warnings
from galton.engine.table import Table

RANDOM = np.random.default_rng(1)
SIZES = (20, 100, 500)
# The statistic, what draws each column, and the truth.
PROBLEMS = {
    "Smooth: mean of a normal": ("mean(x)", RANDOM.standard_normal, 0),
    "Skewed: mean of an exponential": ("mean(x)", RANDOM.standard_exponential, 1),
    "Median of an exponential": ("median(x)", RANDOM.standard_exponential, math.log(2)),
    "Standard deviation of a normal": ("sd(x)", RANDOM.standard_normal, 1),
    "Correlation of 0.71": ("corr(x, x + y)", RANDOM.standard_normal, math.sqrt(0.5)),
    "Ratio of means": ("mean(x) / mean(y)", RANDOM.standard_exponential, 1),
    "Discrete: mean of a Poisson": ("mean(x)", lambda n: RANDOM.poisson(2, n) * 1.0, 2),
    "Rare event: 1 row in 20": ("mean(x < 0.05)", RANDOM.random, 0.05),
}


def cell(statistic, draw, truth, n, method, trials):
    """The coverage, and in brackets the share of samples that were warned of a narrow interval."""
    held, warned = [], []
    for seed in range(trials):
        data = Table.of({"x": draw(n), "y": draw(n)})
        result = with_warnings(partial(bootstrap, data, statistic, seed=seed, resamples=999, method=method))
        if not math.isnan(result.statistic.conf_low):
            held.append(covers(result.statistic, truth))
            warned.append(any(warning.pointer == "#/data" for warning in result.warnings))
    return f"{percent(held)} ({np.mean(warned):.0%})"


def rows(trials):
    settings = [*((n, "bca") for n in SIZES), (SIZES[1], "percentile")]
    for name, problem in PROBLEMS.items():
        yield name, *(cell(*problem, n, method, trials) for n, method in settings)


if __name__ == "__main__":
    head = ["Problem", *(f"BCa, {n} rows" for n in SIZES), f"Percentile, {SIZES[1]} rows"]
    Job().perform(table, head, rows(int((sys.argv[1:] or [2000])[0])))
