"""How often the search with no start does as well as a fit started at the truth, in random units.

python -m benchmarks.accuracy.curve_battery [TRIALS] [FIRST_SEED] [KIND ...]
"""

import statistics
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from galton.engine.errors import Refusal
from galton.engine.regression.fit import Wanted
from galton.engine.regression.noise import ErrorSpec
from galton.engine.regression.nonlinear.curve import read_curve
from galton.engine.regression.nonlinear.fitting import fit_curve
from galton.engine.table import Table
from tests.engine.regression.nonlinear.battery import KINDS, draw_trial


def outcome(kind, seed):
    """Whether the search succeeded, and its time."""
    trial = draw_trial(kind, seed)
    table, began = Table.of(trial.data), time.process_time()
    try:
        rss = fit_curve(read_curve(trial.formula, table), table, ErrorSpec(), Wanted()).rss
    except Refusal:
        rss = np.inf
    return rss <= trial.rss * (1 + 1e-6), time.process_time() - began


def main(trials="10", first="0", *kinds):
    everything = []
    for kind in kinds or KINDS:
        outcomes = {seed: outcome(kind, seed) for seed in range(int(first), int(first) + int(trials))}
        if missed := [seed for seed, (found, _) in outcomes.items() if not found]:
            print(f"{kind}: missed {len(missed)} of {len(outcomes)}, at seeds {missed}")
        everything += outcomes.values()
    found, seconds = zip(*everything, strict=True)
    print(f"{sum(found)} of {len(found)} found; median {statistics.median(seconds):.3f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    with np.errstate(all="ignore"), threadpool_limits(1):
        main(*sys.argv[1:])
