"""The worst relative error of each function against mpmath: `python -m benchmarks.accuracy.families [name ...]`."""

import sys

import numpy as np

from benchmarks.accuracy.exact_families import exact, mp
from galton.engine.distributions.distribution import Member
from galton.engine.distributions.families import FAMILIES

PROBABILITIES = np.array([1e-300, 1e-100, 1e-20, 1e-7, 0.01, 0.3, 0.5])
FUNCTIONS = ["pdf", "cdf", "sf", "logpdf", "logcdf", "logsf", "quantile"]
ORDINARY = {name: [family.example] for name, family in FAMILIES.items()}
EXTREME = {
    "normal": [(1e300, 1e298), (0, 1e-300)],
    "student_t": [(0.05, 0, 1), (1, 0, 1), (2, 0, 1), (30, 0, 1), (1e4, 0, 1), (1e12, 0, 1)],
    "logistic": [(0, 1e-300)],
    "laplace": [(0, 1e300)],
    "cauchy": [(0, 1e-5)],
    "exponential": [(1e-300,), (1e100,)],
    "lognormal": [(5, 1e-3), (0, 15)],
    "gamma": [(1e-8, 1), (0.01, 1), (0.6, 4), (150, 1), (9e3, 1), (2e4, 1), (1e8, 1), (1e15, 1)],
    "chi_squared": [(0.1,), (1,), (1e9,)],
    "weibull": [(0.02, 1), (1, 1e-200), (1e6, 3)],
    "loglogistic": [(0.05, 1), (1e6, 3)],
    "pareto": [(0.01, 1e-100), (1e6, 3)],
    "f": [(0.1, 0.1), (1, 1), (3, 1e9), (1e6, 2e6)],
    "uniform": [(-1e300, 1e300), (1e9, 1e9 + 1), (-1, 0)],
    "loguniform": [(1e-300, 1e300), (1, 1.000001)],
    "beta": [
        (1e-5, 1e-5),
        (0.01, 3),
        (0.5, 0.5),
        (30, 70),
        (9e7, 2e8),
        (2e8, 1e11),
        (2, 1e10),
        (1e5, 0.5),
        (1e4, 3e4),
        (1e12, 3e12),
    ],
    "pert": [(0, 0, 1), (-1, 0, 0), (0, 1e-9, 1e9)],
    "triangular": [(0, 0, 1), (-1, 0, 0), (0, 1e-9, 1e9)],
    "gumbel": [(0, 1e-200)],
    "gev": [(0, 1, 0), (0, 1, 1e-12), (0, 1, -1e-9), (0, 1, -0.5), (0, 1, 4)],
    "generalized_pareto": [(0, 1, 0), (0, 1, 1e-12), (0, 1, -1e-9), (0, 1, -0.5), (0, 1, 5)],
    "discrete_uniform": [(-1e15, 1e15)],
    "bernoulli": [(1e-20,), (1 - 1e-12,)],
    "binomial": [(1000, 0.999), (1e6, 0.3), (1e12, 0.3), (1e12, 1e-11), (1e15, 0.5)],
    "poisson": [(1e-10,), (1500,), (1e7,), (1e15,)],
    "negative_binomial": [(1e-3, 5), (0.5, 1e9), (1e12, 4), (1e6, 1e9)],
    "geometric": [(1e-12,), (1 - 1e-9,)],
    "hypergeometric": [(1e4, 3e3, 2e3), (1e7, 3e6, 2e6), (1e10, 3e9, 2e9), (1e10, 5, 1e9), (1e15, 1e9, 1e8)],
}


def relative_error(found, right, floor=0.0):
    if not 1e-305 < abs(right) < 1e308 and not floor:
        return 0.0 if found == float(right) or abs(found - float(right)) < 1e-305 else np.inf
    error = 0.0 if found == float(right) else float(abs(found - right) / max(abs(right), floor))
    return np.inf if np.isnan(error) else error


def quantile_error(member, tail, p, x):
    """The distance to the right quantile over its size, or over the spread where that is larger and `x` is central."""
    name, parameters, (low, high) = member.family.name, member.parameters, member.support
    sign = 1 if tail == "cdf" else -1
    if member.discrete:
        step = max(1, np.spacing(x))
        before = exact(name, x - step, parameters)[tail] if x > low else tail == "sf"
        reached = sign * (exact(name, x, parameters)[tail] / p - 1) > -1e-13 and sign * (before / p - 1) < 1e-13
        return 0.0 if reached else step / max(abs(x), 1)
    inner = np.clip(x, np.nextafter(low, high) + 1e-307 * (low == 0), np.nextafter(high, low) - 1e-307 * (high == 0))
    if np.isnan(x):
        return np.inf
    at = exact(name, float(inner), parameters)
    if inner != x:  # right if the quantile lies beyond the last double
        return 0.0 if sign * (at[tail] - p) * np.sign(inner - x) >= -1e-9 * p else float(p / at["pdf"] / abs(inner))
    distance = abs(mp.log(at[tail] / p)) * at[tail] / at["pdf"]
    return float(distance / max(abs(x), p / at["pdf"] if p > 0.001 else 0))


def errors(name, parameters):
    """Yields the function, its error and the input, from one tail to the other and past underflow."""
    member = Member(FAMILIES[name], tuple(map(float, parameters)))
    lower, upper = member.quantile(PROBABILITIES), member.upper_quantile(PROBABILITIES)
    for tail, quantiles in (("cdf", lower), ("sf", upper)):
        for p, x in zip(PROBABILITIES, quantiles, strict=True):
            yield "quantile", quantile_error(member, tail, p, x), f"{tail} = {p:g}"
    middle, (low, high) = lower[-1], member.support
    beyond = [middle + 4 * (lower[0] - middle), middle + 4 * (upper[0] - middle), lower[0] / 1e3]
    points = np.concatenate([lower, upper, beyond])
    points = np.unique(np.floor(points) if member.discrete else points)
    if member.discrete:
        points = points[(low <= points) & (points <= high)]
    else:
        points = points[(low < points) & (points < high) & ((points == 0) | (abs(np.log(abs(points))) < 700))]
    rights = [exact(name, x, member.parameters) for x in points]
    for function in FUNCTIONS[:-1]:
        for x, found, right in zip(points, getattr(member, function)(points), rights, strict=True):
            yield function, relative_error(found, right[function], floor=function == "logpdf"), f"x = {x:.17g}"


def worst(members):
    found = dict.fromkeys(FUNCTIONS, (0.0, ""))
    for name, parameters in members:
        for function, error, where in errors(name, parameters):
            found[function] = max(found[function], (error, f"{name}{parameters}, {where}"))
    return found


def main(names):
    print("| Function | Members | Worst error | At |\n| --- | --- | --- | --- |")
    for title, table in (("ordinary", ORDINARY), ("extreme", EXTREME)):
        members = [(name, parameters) for name in names or FAMILIES for parameters in table[name]]
        for function, (error, where) in worst(members).items():
            print(f"| `{function}` | {title} | {error:.0e} | {where} |")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(sys.argv[1:])
