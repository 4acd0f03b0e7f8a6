"""A forest's error on held-out rows, beside scikit-learn's: `python -m benchmarks.accuracy.forest`."""

import numpy as np

from benchmarks.cases.trees import friedman, peer_forest
from galton.api.regression.trees import ForestRequest, fit_random_forest
from galton.engine.table import Table

ROWS, HELD_OUT, TREES = 50_000, 20_000, 100


def rare_tail(n):
    """Lognormal predictors, with much of the signal in the top thousandth of one."""
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 2, (n, 20))
    return x, np.log(x[:, 0]) + np.sqrt(x[:, 1]) + 30 * (x[:, 2] > 480) + rng.normal(size=n)


def table(x, **more):
    return Table.of({f"x{place}": column.copy() for place, column in enumerate(x.T)} | more)


if __name__ == "__main__":
    for name, (x, y) in {"uniform": friedman(ROWS + HELD_OUT, 20)[:2], "skewed": rare_tail(ROWS + HELD_OUT)}.items():
        data, new = table(x[:ROWS], y=y[:ROWS]), table(x[ROWS:])
        ours = fit_random_forest(ForestRequest(data=data, formula="y ~ .", trees=TREES, seed=1, predict=new))
        theirs = peer_forest(TREES, classes=0).set_params(random_state=1).fit(x[:ROWS], y[:ROWS]).predict(x[ROWS:])
        errors = [np.sqrt(np.mean((one - y[ROWS:]) ** 2)) for one in (ours.predictions.estimate, theirs)]
        print(f"{name} predictors: RMSE {errors[0]:.4f}, scikit-learn's {errors[1]:.4f}")
