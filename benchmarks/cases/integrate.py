"""Smooth integrands run at the peer's number of points, and peaked ones to the error that the peer reaches."""

from functools import partial

import numpy as np

from benchmarks.harness import Case, Post

WEIGHTS = np.array([0.9, 1.4, 0.6, 1.1, 1.7, 0.8])
CENTRE = np.array([0.35, 0.55, 0.45, 0.7, 0.4, 0.6])


def request(integrand, dimensions, **options):
    bounds = {f"x{axis}": {"low": 0, "high": 1} for axis in range(dimensions)}
    return Post("/montecarlo/integrate", {"integrand": integrand, "bounds": bounds, "seed": 1, **options})


def bell(dimensions, width, centre=CENTRE):
    """The same function as text, and for points in columns."""
    scales, centre = WEIGHTS[:dimensions] / width, centre[:dimensions]
    squares = " + ".join(f"({scale}*(x{axis} - {centre[axis]}))^2" for axis, scale in enumerate(scales))
    return f"exp(-({squares}))", lambda x: np.exp(-(scales**2) @ np.square(x.reshape(dimensions, -1) - centre[:, None]))


def wave(dimensions):
    text = " + ".join(f"{weight}*x{axis}" for axis, weight in enumerate(WEIGHTS[:dimensions]))
    return f"cos({text})", lambda x: np.cos(WEIGHTS[:dimensions] @ x.reshape(dimensions, -1))


def twins(dimensions, width):
    (first, one), (second, other) = bell(dimensions, width), bell(dimensions, width, 1 - CENTRE)
    return f"{first} + {second}", lambda x: one(x) + other(x)


def smooth(integrand, dimensions, n):
    from scipy import integrate, stats

    text, function = integrand(dimensions)

    def peer():
        points = stats.qmc.Sobol(dimensions, rng=1)
        return integrate.qmc_quad(function, [0] * dimensions, [1] * dimensions, n_points=n // 8, qrng=points)

    return request(text, dimensions, n=n), peer


def peaked(integrand, dimensions, n):
    import gvar
    import vegas

    text, function = integrand(dimensions)

    def peer():
        gvar.ranseed(1)
        integrator, batched = vegas.Integrator([[0, 1]] * dimensions), vegas.rbatchintegrand(function)
        integrator(batched, nitn=5, neval=n)
        return integrator(batched, nitn=10, neval=n)

    return request(text, dimensions, precision={"absolute": 1.96 * peer().sdev}), peer


def cases():
    for name, integrand, dimensions, n, target in [
        ("bell", partial(bell, width=1), 6, 2**22, 3),
        ("wave", wave, 6, 2**22, 3),
        ("wave", wave, 3, 2**17, 2),
        ("bell", partial(bell, width=1), 2, 2**13, 2),
    ]:
        sides = partial(smooth, integrand, dimensions, n)
        yield Case(f"Integral of a {name}, {dimensions} dimensions, {n:,} points", "scipy qmc_quad", sides, target)
    for name, integrand, dimensions, n in [
        ("a narrow peak", partial(bell, width=0.02), 4, 10_000),
        ("a narrow peak", partial(bell, width=0.05), 6, 100_000),
        ("two narrow peaks", partial(twins, width=0.03), 4, 30_000),
    ]:
        sides = partial(peaked, integrand, dimensions, n)
        yield Case(f"Integral of {name}, {dimensions} dimensions, to the same error", "vegas", sides)
