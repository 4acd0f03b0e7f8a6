from functools import partial

import numpy as np

from benchmarks.harness import Case, Post
from tests.support import dist


def sides(count, low, high, expression, function, n):
    from SALib.analyze import sobol as analyze
    from SALib.sample import sobol as sample

    names = [f"x{index}" for index in range(count)]
    problem = {"num_vars": count, "names": names, "bounds": [[low, high]] * count}

    def peer():
        points = sample.sample(problem, n, calc_second_order=False, seed=1)
        return analyze.analyze(problem, function(*points.T), calc_second_order=False, seed=1)

    inputs = dict.fromkeys(names, dist("uniform", low=low, high=high))
    return Post("/montecarlo/sensitivity", {"inputs": inputs, "outputs": {"y": expression}, "n": n, "seed": 1}), peer


def ishigami(n):
    def function(a, b, c):
        return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)

    return sides(3, -np.pi, np.pi, "sin(x0) + 7*sin(x1)^2 + 0.1*x2^4*sin(x0)", function, n)


def g_function(count, n):
    def function(*columns):
        return np.prod([(abs(4 * x - 2) + index) / (1 + index) for index, x in enumerate(columns)], axis=0)

    expression = " * ".join(f"((abs(4*x{index} - 2) + {index})/{1 + index})" for index in range(count))
    return sides(count, 0, 1, expression, function, n)


def cases():
    yield Case("Sobol indices, 3 inputs, base 2^16", "SALib", partial(ishigami, 2**16), target=40)
    yield Case("Sobol indices, 3 inputs, base 2^10", "SALib", partial(ishigami, 2**10))
    yield Case("Sobol indices, 30 inputs, base 2^13", "SALib", partial(g_function, 30, 2**13))
