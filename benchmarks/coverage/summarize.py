"""How often the 95% intervals of a summary hold the truth: `python -m benchmarks.coverage.summarize`."""

import numpy as np
from scipy import stats

from galton.engine.distributions.summarize import summarize
from galton.engine.table import Table

LAWS = {
    "normal": stats.norm(),
    "uniform": stats.uniform(),
    "laplace": stats.laplace(),
    "exponential": stats.expon(),
    "lognormal(0, 0.5)": stats.lognorm(0.5),
    "lognormal(0, 1)": stats.lognorm(1),
}


def coverage(law, n, runs):
    """The shares of intervals that held the mean, and the sd."""
    mean, sd, held = law.mean(), law.std(), []
    for x in law.rvs((runs, n), random_state=1):
        summary = summarize(Table.of({"x": x}), None, [0.5], None, 0.95)
        held.append([row.conf_low <= truth <= row.conf_high for row, truth in [(summary.mean, mean), (summary.sd, sd)]])
    return np.mean(held, axis=0)


if __name__ == "__main__":
    np.seterr(all="ignore")
    print("| Truth | `mean`, n = 8, 20, 100 | `sd`, n = 8, 20, 100 |\n| --- | --- | --- |")
    for name, law in LAWS.items():
        columns = np.transpose([coverage(law, n, 4000) for n in (8, 20, 100)])
        cells = [", ".join(f"{100 * share:.1f}" for share in column) for column in columns]
        print(f"| {' | '.join([name, *cells])} |", flush=True)
