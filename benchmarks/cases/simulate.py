import json
from functools import partial

import numpy as np
from fastapi import APIRouter
from scipy import stats

from benchmarks.harness import Case, Post
from galton.engine.estimate import DEFAULT_PROBABILITIES
from tests.support import dist

PEER = "SciPy, NumPy"
INPUTS = {
    "labour": (dist("pert", low=80, mode=100, high=160), stats.beta(2, 4, 80, 80)),
    "rate": (dist("normal", mean=50, sd=4), stats.norm(50, 4)),
    "parts": (dist("lognormal", meanlog=7, sdlog=0.4), stats.lognorm(0.4, 0, np.exp(7))),
    "delay": (dist("triangular", low=0, mode=2, high=10), stats.triang(0.2, 0, 10)),
    "markup": (dist("uniform", low=1.1, high=1.3), stats.uniform(1.1, 0.2)),
}
SPECS = {name: spec for name, (spec, _) in INPUTS.items()}
LAWS = [law for _, law in INPUTS.values()]
COST = "(labour*rate + parts + 120*delay) * markup"


def cost(labour, rate, parts, delay, markup):
    return (labour * rate + parts + 120 * delay) * markup


def summary(values):
    """Less than Galton reports: no intervals, tail means or shortest interval."""
    return values.mean(), values.std(), np.quantile(values, DEFAULT_PROBABILITIES), np.histogram(values, 200)


def draw(laws, n):
    generator = np.random.default_rng(1)
    return [law.rvs(n, random_state=generator) for law in laws]


def through_quantiles(uniforms):
    return summary(cost(*(law.ppf(column) for law, column in zip(LAWS, uniforms.T, strict=True))))


def post(n, inputs=SPECS, outputs=None, **options):
    body = {"inputs": inputs, "outputs": outputs or {"out": COST}, "n": n, "seed": 1}
    return Post("/montecarlo/simulate", body | options)


def plain(n, **options):
    return post(n, **options), lambda: summary(cost(*draw(LAWS, n)))


glue = APIRouter()


@glue.post("/simulate")
def glue_simulate(request: dict):
    generator, inputs = np.random.default_rng(1), request["inputs"]
    draws = [
        getattr(stats, name).rvs(*arguments, size=request["n"], random_state=generator) for name, arguments in inputs
    ]
    mean, sd, quantiles, (counts, edges) = summary(cost(*draws))
    return {"mean": mean, "sd": sd, "quantiles": quantiles.tolist(), "counts": counts.tolist(), "edges": edges.tolist()}


def small(n):
    inputs = [(law.dist.name, law.args) for law in LAWS]
    return post(n), Post("/simulate", {"inputs": inputs, "n": n})


def to_a_precision():
    return post(None, precision={"absolute": 0.9}), plain(10**7)[1]  # it takes about as many draws


def stratified(method, n):
    engine = {"sobol": stats.qmc.Sobol, "lhs": stats.qmc.LatinHypercube}[method]
    return post(n, method=method), lambda: through_quantiles(engine(5, rng=1).random(n))


def correlated(n):
    pairs = [{"pair": ["labour", "delay"], "spearman": 0.6}, {"pair": ["rate", "parts"], "pearson": 0.3}]
    matrix = np.eye(5)
    matrix[[0, 3, 1, 2], [3, 0, 2, 1]] = 0.62, 0.62, 0.31, 0.31

    def peer():
        normals = np.random.default_rng(1).standard_normal((n, 5)) @ np.linalg.cholesky(matrix).T
        return through_quantiles(stats.norm.cdf(normals))

    return post(n, correlations=pairs), peer


def with_drivers(n):
    def peer():
        inputs = draw(LAWS, n)
        return summary(values := cost(*inputs)), stats.spearmanr(np.column_stack([*inputs, values]))

    return post(n, drivers=True), peer


def with_draws(n):
    def peer():
        inputs = draw(LAWS, n)
        return summary(values := cost(*inputs)), json.dumps([column.tolist() for column in (*inputs, values)])

    return post(n, return_draws=True), peer


def yearly_losses(n):
    inputs = {
        "intensity": dist("gamma", shape=6, rate=2),
        "events": dist("poisson", rate="intensity"),
        "losses": {"count": "events", "each": dist("lognormal", meanlog=8, sdlog=1.2)},
    }

    def peer():
        generator = np.random.default_rng(1)
        events = generator.poisson(generator.gamma(6, 0.5, n))
        return summary(np.bincount(np.repeat(np.arange(n), events), generator.lognormal(8, 1.2, events.sum()), n))

    return post(n, inputs, {"out": "losses"}), peer


def risk_register(n):
    inputs = {
        "hit": dist("bernoulli", p=0.3),
        "orders": dist("poisson", rate=40),
        "faults": dist("binomial", n=20, p=0.1),
        "size": dist("normal", mean=30, sd=15) | {"truncate": {"low": 0}},
    }
    laws = [stats.bernoulli(0.3), stats.poisson(40), stats.binom(20, 0.1), stats.truncnorm(-2, np.inf, 30, 15)]

    def peer():
        hit, orders, faults, size = draw(laws, n)
        return summary(np.where(faults > 2, 5 * faults, 0) + hit * size + np.maximum(orders - 45, 0))

    return post(n, inputs, {"out": "if(faults > 2, 5*faults, 0) + hit*size + max(orders - 45, 0)"}), peer


def trigonometry(n):
    def peer():
        a, b, c = np.random.default_rng(1).uniform(-3, 3, (3, n))
        return summary(np.sin(a) + 7 * np.sin(b) ** 2 + np.cos(a * c) * np.exp(c / 3))

    inputs = dict.fromkeys("abc", dist("uniform", low=-3, high=3))
    return post(n, inputs, {"out": "sin(a) + 7*sin(b)^2 + cos(a*c)*exp(c/3)"}), peer


def many_inputs(family, n, count=200):
    tasks = [(task, task + 2 + task / 50, task + 9) for task in range(count)]
    inputs = {f"task{low}": dist(family, low=low, mode=mode, high=high) for low, mode, high in tasks}

    def peer():
        generator = np.random.default_rng(1)
        if family == "triangular":
            return summary(sum(generator.triangular(*task, n) for task in tasks))
        shapes = [(1 + 4 * (mode - low) / 9, 1 + 4 * (high - mode) / 9) for low, mode, high in tasks]
        return summary(sum(low + 9 * generator.beta(*shape, n) for low, shape in enumerate(shapes)))

    return post(n, inputs, {"out": " + ".join(inputs)}), peer


def fitted_line(n):
    from galton.api.app import OPERATIONS, encode

    x = np.arange(20.0)
    table = {"x": x.tolist(), "y": (3 + 2 * x + np.sin(x)).tolist()}
    fit = next(one for one in OPERATIONS if one.path == "/regression/linear")
    model = fit.answer(fit.request_type.model_validate({"data": table, "formula": "y ~ x"})).model

    def peer():
        return summary(stats.multivariate_t([3, 2], [[0.1, -0.007], [-0.007, 0.001]], 18, seed=1).rvs(n) @ [1, 21])

    inputs = {"line": {"model": json.loads(b"".join(encode(model)))}}
    return post(n, inputs, {"out": "line.intercept + 21*line.x"}), peer


def many_outputs(n, count=50):
    def peer():
        labour, rate, parts, *_ = draw(LAWS[:3], n)
        return [summary(labour * rate * 1.02**year + parts) for year in range(count)]

    return post(n, outputs={f"year{year}": f"labour*rate*1.02^{year} + parts" for year in range(count)}), peer


def cases():
    yield Case("Simulate 5 inputs, 1e7 draws", PEER, partial(plain, 10**7), target=10)
    for power in (6, 5):
        yield Case(f"Simulate 5 inputs, 1e{power} draws", PEER, partial(plain, 10**power))
    for power in (4, 3):
        yield Case(f"Simulate 5 inputs, 1e{power} draws", "glue, SciPy", partial(small, 10**power))
    yield Case("Simulate by Sobol points, 2^20", "scipy.stats.qmc", partial(stratified, "sobol", 2**20), target=25)
    yield Case("Simulate by Latin hypercube, 1e6", "scipy.stats.qmc", partial(stratified, "lhs", 10**6))
    yield Case("Simulate to a precision, about 1e7", PEER, to_a_precision)
    yield Case("Simulate with correlations, 1e6", PEER, partial(correlated, 10**6))
    yield Case("Simulate with drivers, 1e5", PEER, partial(with_drivers, 10**5))
    yield Case("Simulate and return the draws, 1e5", "SciPy, json", partial(with_draws, 10**5))
    yield Case("Simulate frequency times severity, 1e6", "NumPy", partial(yearly_losses, 10**6))
    yield Case("Simulate discrete and truncated inputs, 1e6", PEER, partial(risk_register, 10**6))
    yield Case("Simulate trigonometry, 1e6", "NumPy", partial(trigonometry, 10**6))
    yield Case("Simulate from a fitted line, 1e6", PEER, partial(fitted_line, 10**6))
    for family in ("triangular", "pert"):
        yield Case(f"Simulate 200 {family} inputs, 1e5", "NumPy", partial(many_inputs, family, 10**5))
    yield Case("Simulate 50 outputs, 1e5", PEER, partial(many_outputs, 10**5))
