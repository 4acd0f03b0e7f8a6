"""How often the 95% intervals of /simulate and /sensitivity hold the truth, and how often a mean is withheld.

python -m benchmarks.coverage.simulate [TRIALS [intervals|precisions|indices|tails]]
"""

import math
import sys

import numpy as np
from scipy import stats

from galton.api.montecarlo.simulation import ModelFields
from galton.engine.job import Job
from galton.engine.montecarlo.driver import Goal, Precision
from galton.engine.montecarlo.simulation.sensitivity import sensitivity
from galton.engine.montecarlo.simulation.simulate import mean_of, simulate
from tests.support import dist

P = [0.5, 0.95]
NORMAL, UNIFORM = dist("normal", mean=0, sd=1), dist("uniform", low=0, high=1)


def facts(law):
    return [law.mean(), law.std(), *law.ppf(P)]


def lognormal(sdlog):
    return dist("lognormal", meanlog=0, sdlog=sdlog)


# Inputs, output, and the true mean, sd and quantiles.
PROBLEMS = {
    "Smooth": (dict.fromkeys("abc", dist("gamma", shape=3, rate=1)), "a + b + c", facts(stats.gamma(9))),
    "Uniform": ({"u": UNIFORM}, "u", facts(stats.uniform())),
    "Skewed": (dict.fromkeys("ab", lognormal(0.5**0.5)), "a * b", facts(stats.lognorm(1))),
    "Discrete": (dict.fromkeys("ab", dist("poisson", rate=4)), "a + b", facts(stats.poisson(8))),
    "Jump": (
        {"u": UNIFORM, "hit": dist("bernoulli", p=0.0117)},
        "u + 100*hit",
        [1.67, math.sqrt(1 / 12 + 117 * 0.9883), *(p / 0.9883 for p in P)],
    ),
    "Rare event": (dict.fromkeys("ab", NORMAL), "a + b > 4", facts(stats.bernoulli(stats.norm.sf(8**0.5)))),
    "Rare loss": (
        {"hit": dist("bernoulli", p=0.02), "loss": dist("exponential", rate=1)},
        "hit * loss",
        [0.02, math.sqrt(0.04 - 0.02**2), 0, 0],
    ),
}

# Inputs, output, and its mean if it has one.
TAILS = {
    "Cauchy": ({"x": dist("cauchy", location=0, scale=1)}, "x", math.nan),
    "N(10, 1) / N(2, 1)": ({"a": NORMAL, "b": NORMAL}, "(10 + a) / (2 + b)", math.nan),
    "N(10, 1) / N(3, 1)": ({"a": NORMAL, "b": NORMAL}, "(10 + a) / (3 + b)", math.nan),
    "Pareto, shape 1.5": ({"x": dist("pareto", shape=1.5, scale=1)}, "x", 3),
    "Pareto, shape 2": ({"x": dist("pareto", shape=2, scale=1)}, "x", 2),
    "u^(-2/3)": ({"u": UNIFORM}, "u^(-2/3)", 3),
    "Lognormal, sdlog 4": ({"x": lognormal(4)}, "x", math.exp(8)),
    "Lognormal, sdlog 3": ({"x": lognormal(3)}, "x", math.exp(4.5)),
    "Lognormal, sdlog 2": ({"x": lognormal(2)}, "x", math.exp(2)),
    "Lognormal, sdlog 1": ({"x": lognormal(1)}, "x", math.exp(0.5)),
    "exp(N(0, 1))": ({"x": NORMAL}, "exp(x)", math.exp(0.5)),
    "Pareto, shape 3": ({"x": dist("pareto", shape=3, scale=1)}, "x", 1.5),
    "Pareto, shape 1, capped": ({"x": dist("pareto", shape=1, scale=1)}, "min(x, 100)", 1 + math.log(100)),
    "Logarithm of a Pareto": ({"x": dist("pareto", shape=1, scale=1)}, "log(x)", 1),
    "Loguniform over 9 decades": ({"x": dist("loguniform", low=1e-9, high=1)}, "x", 1 / math.log(1e9)),
    "Noise and a rare loss": ({"z": NORMAL, "u": UNIFORM, "x": lognormal(0.5)}, "z + 1000*(u < 0.003)*x", 3.39945),
    "The same, by a normal": ({"z": NORMAL, "t": NORMAL, "x": lognormal(0.5)}, "z + 1000*(t > 2.74778)*x", 3.39945),
    "Loss of sdlog 2 in 0.1%": ({"k": dist("bernoulli", p=0.001), "x": lognormal(2)}, "k*x", 0.001 * math.exp(2)),
    "Loss of sdlog 2 in 5%": ({"k": dist("bernoulli", p=0.05), "x": lognormal(2)}, "k*x", 0.05 * math.exp(2)),
}


def simulator(inputs, output, method="random"):
    return ModelFields(inputs=inputs, outputs={"out": output}, method=method).simulator(10**6)


def covers(estimate, truth):
    """A missing end is an open one."""
    return not (estimate.conf_low > truth or estimate.conf_high < truth)


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def table(head, rows):
    print("|", " | ".join(head), "|\n|" + " --- |" * len(head))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def intervals(trials):
    for name, (inputs, output, truths) in PROBLEMS.items():
        for method in ("random", "lhs", "sobol"):
            model, cells = simulator(inputs, output, method), []
            for n in (2**10, 2**14):
                runs = (simulate(model, Goal(n, seed), P).outputs["out"] for seed in range(trials))
                hits = [list(map(covers, [run.mean, run.sd, *run.quantiles], truths, strict=True)) for run in runs]
                cells += map(percent, np.transpose(hits))
            yield name, f"`{method}`", *cells


def precisions(trials):
    inputs, output, (truth, *_) = PROBLEMS["Skewed"]
    for method, width in {"random": 0.012, "lhs": 0.006, "sobol": 0.003}.items():
        model, precision = simulator(inputs, output, method), Precision(absolute=width)
        means = (mean_of(model, Goal(10**12, seed, precision=precision)) for seed in range(trials))
        yield f"`{method}`", percent([covers(mean, truth) for mean in means])


def indices(trials):
    inputs = dict.fromkeys("abc", dist("uniform", low=-math.pi, high=math.pi))
    ishigami = simulator(inputs, "sin(a) + 7*sin(b)^2 + 0.1*c^4*sin(a)", "sobol")
    part = math.expm1(0.25) / math.expm1(0.5)
    product = simulator(dict.fromkeys("ab", lognormal(0.5)), "a * b", "sobol")
    long_tailed = simulator({"a": dist("student_t", df=3), "b": NORMAL}, "a + 2*b", "sobol")
    problems = {
        "Ishigami": (ishigami, [0.31390519, 0.44241114, 0], [0.55758886, 0.44241114, 0.24368366]),
        "Product of lognormals": (product, [part] * 2, [1 - part] * 2),
        "Sum with a t of 3 degrees of freedom": (long_tailed, [3 / 7, 4 / 7], [3 / 7, 4 / 7]),
    }
    for name, (model, first, total) in problems.items():
        for n in (2**10, 2**14):
            runs = [sensitivity(model, Goal(n, seed)).outputs["out"] for seed in range(trials)]
            firsts = [list(map(covers, run.first_order.values(), first, strict=True)) for run in runs]
            yield (
                name,
                n,
                percent(firsts),
                percent([list(map(covers, run.total.values(), total, strict=True)) for run in runs]),
            )


def tails(trials):
    for name, (inputs, output, truth) in TAILS.items():
        model, cells = simulator(inputs, output), []
        for n in (100, 1000, 10_000, 100_000):
            means = [mean_of(model, Goal(n, seed)) for seed in range(trials)]
            withheld = [math.isnan(mean.conf_low) for mean in means]
            missed = [
                not (gone or mean.conf_low <= truth <= mean.conf_high)
                for gone, mean in zip(withheld, means, strict=True)
            ]
            cells.append(f"{percent(withheld)} / {percent(missed)}")
        yield name, *cells


STUDIES = {
    intervals: [
        "Problem",
        "Method",
        *(f"{one}, {n}" for n in ("2^10", "2^14") for one in ("Mean", "sd", "p50", "p95")),
    ],
    precisions: ["Run to a precision", "Mean"],
    indices: ["Sobol indices", "n", "First order", "Total"],
    tails: ["Withheld / given and wrong", "n = 100", "1,000", "10,000", "100,000"],
}

if __name__ == "__main__":
    count, *wanted = sys.argv[1:] or [1000]
    for study, head in STUDIES.items():
        if not wanted or study.__name__ in wanted:
            Job().perform(table, head, study(int(count)))
