"""Streamed summaries against those of the same draws, sorted."""

import numpy as np
import pytest

from galton.api.montecarlo.simulation import ModelFields
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.ranking.grid import Grid
from galton.engine.montecarlo.ranking.tally import Pile
from galton.engine.montecarlo.simulation.simulate import simulate
from tests.support import close, dist

INPUTS = {"z": dist("normal", mean=0, sd=1), "u": dist("uniform", low=0, high=1)}
OUTPUTS = {
    "normal": "z",
    "far from zero": "5e9 + z/4",
    "tiny": "1e-300 * z",
    "huge": "1e300 * z",
    "cauchy": "tan(pi*(u - 0.5))",
    "wide": "exp(8*z)",
    "payoff": "max(z - 0.2, 0)",
    "capped": "clip(z, -1, 1.3)",
    "two narrow modes": "if(u < 0.25, z*1e-6, 1e6 + z)",
    "few atoms": "round(3*z)",
    "many atoms": "floor(30000*u)",
    "cents": "round(40*z, 2)",
    "small atom": "if(u < 0.002, 0.001, z)",
    "rare": "(u < 2e-5) * exp(z)",
    "truth": "u < 0.1",
}
P = [1e-5, 0.001, 0.025, 0.25, 0.5, 0.8, 0.975, 0.9999, 0.99999]


@pytest.fixture(scope="module", params=[("random", 1_000_001), ("lhs", 600_001)], ids=str)
def streamed(request):
    method, n = request.param
    simulator = ModelFields(inputs=INPUTS, outputs=OUTPUTS, method=method).simulator(n)
    with np.errstate(all="ignore"):
        draws = dict(zip(sorted(OUTPUTS), np.sort(simulator.table(1, n)[len(INPUTS) :]), strict=True))
        return simulate(simulator, Goal(n, 1), P).outputs, draws


@pytest.mark.parametrize("name", OUTPUTS)
def test_streamed_summary(streamed, name):
    output, draws = streamed[0][name], streamed[1][name]
    n = draws.size
    assert (output.min, output.max) == (draws[0], draws[-1])
    for quantile, exact in zip(output.quantiles, np.quantile(draws, P), strict=True):
        assert abs(quantile.estimate - exact) <= 0.1 * quantile.std_error + 1e-15 * abs(exact), quantile
        if name in ("few atoms", "many atoms", "cents") and exact in draws:
            assert quantile.estimate == exact
        if np.isfinite(quantile.mean_above):
            share = np.clip(np.arange(1, n + 1) - n * quantile.p, 0, 1)
            excess = (draws - exact) @ (share / share.sum())
            assert quantile.mean_above == pytest.approx(exact + excess, abs=1e-4 * excess, rel=1e-14)

    counts = np.histogram(draws, output.histogram.edges)[0]
    assert output.histogram.counts.sum() == n
    assert (np.abs(output.histogram.counts - counts) <= 2 + 0.75 * np.sqrt(counts)).all()
    low, high = output.shortest_interval.ends
    reach = round(0.95 * n)
    assert high - low == close((draws[reach:] - draws[:-reach]).min(), 2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_locates_as_a_search_does(seed):
    generator = np.random.default_rng(seed)
    values = generator.standard_cauchy(3000) ** generator.integers(1, 9) * 10.0 ** generator.integers(-300, 250)
    edges = np.unique(values[: generator.choice([1, 2, 5, 1000])])
    values = np.append(values, [0, -0.0, 1.7e308, -1.7e308])
    assert np.array_equal(Grid(edges).locate(values), edges.searchsorted(values, "right"))


def test_far_tails_get_bins_of_their_own():
    values, pile = np.random.default_rng(1).lognormal(size=2**21), Pile(256)
    for part in np.split(values, [300, *range(4096, values.size, 4096)]):
        pile.add(part)
    bins, ranks = pile.bins(), np.array([0, 10, 1000, values.size - 1000, values.size - 1])
    assert bins.counts.sum() == values.size
    assert bins.counts.size < 40_000
    assert bins.at(ranks) == close(np.sort(values)[ranks], 2e-3)
