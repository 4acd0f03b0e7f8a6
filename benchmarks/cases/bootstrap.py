from functools import partial

import numpy as np

from benchmarks.harness import Case, Post


def skewness(x, axis):
    centred = x - x.mean(axis, keepdims=True)
    return (centred * centred * centred).mean(axis) / x.std(axis, ddof=1) ** 3


def correlation(x, y, axis):
    x, y = x - x.mean(axis, keepdims=True), y - y.mean(axis, keepdims=True)
    return np.vecdot(x, y, axis=axis) / np.sqrt(np.vecdot(x, x, axis=axis) * np.vecdot(y, y, axis=axis))


def deviation(x, axis):
    return np.median(np.abs(x - np.median(x, axis, keepdims=True)), axis)


PEERS = {
    "mean(x)": np.mean,
    "median(x)": np.median,
    "sd(x)": partial(np.std, ddof=1),
    "quantile(x, 0.9)": partial(np.quantile, q=0.9),
    "corr(x, y)": correlation,
    "mean(x) / mean(y)": lambda x, y, axis: x.mean(axis) / y.mean(axis),
    "mean((x - mean(x))^3) / sd(x)^3": skewness,
    "median(abs(x - median(x)))": deviation,
}


def sides(statistic, n):
    from scipy import stats

    generator = np.random.default_rng(1)
    x = generator.lognormal(size=n)
    data = {"x": x, "y": x + generator.lognormal(size=n)} if "y" in statistic else {"x": x}
    options = {"vectorized": True, "paired": len(data) > 1, "batch": max(1, 2**18 // n), "rng": generator}
    ours = Post("/montecarlo/bootstrap", {"data": data, "statistic": statistic, "seed": 1})
    return ours, lambda: stats.bootstrap(tuple(data.values()), PEERS[statistic], **options)


def cases():
    rows = [("mean(x)", 10_000, 8), ("median(x)", 10_000, 20), ("mean(x)", 20, 2), ("mean(x)", 200, 2)]
    for statistic, n, target in [*rows, ("median(x)", 50, 2), *((other, 1_000, 2) for other in list(PEERS)[2:])]:
        yield Case(f"BCa of `{statistic}`, {n:,} rows", "scipy.stats.bootstrap", partial(sides, statistic, n), target)
