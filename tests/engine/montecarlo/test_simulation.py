import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

from galton.api.montecarlo.simulation import ModelFields
from galton.api.replies.encoder import encode
from galton.engine import run
from galton.engine.job import Job, Workers
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.simulation.sensitivity import sensitivity
from galton.engine.montecarlo.simulation.simulate import mean_of, simulate
from tests.support import dist

NORMAL = dist("normal", mean=0, sd=1)


def simulator(inputs, expression, **fields):
    return ModelFields(inputs=inputs, outputs={"y": expression}, **fields).simulator(10**6)


class Shipping(ThreadPoolExecutor):
    """Pickles work and results, as a cluster does."""

    def submit(self, *task):
        work, *arguments = pickle.loads(pickle.dumps(task))
        return super().submit(lambda: pickle.loads(pickle.dumps(work(*arguments))))


@pytest.mark.parametrize("method", ["random", "lhs"])
def test_threads_and_clusters_give_the_same_bytes(method, monkeypatch):
    monkeypatch.setattr(run, "_CHUNKS_PER_CLUSTER_TASK", 1)
    inputs = {"a": NORMAL, "b": dist("gamma", shape=2, rate=1), "k": dist("poisson", rate="b")}
    inputs["sum"] = {"count": "k", "each": NORMAL}
    model = simulator(inputs, "a + sum", correlations=[{"pair": ["a", "b"], "pearson": 0.5}], method=method)
    n = 700_001 if method == "random" else 2_700_001
    with ThreadPoolExecutor(3) as threads, Shipping(2) as cluster:
        jobs = Job(), Job(threads=Workers(threads, 3), cluster=lambda: Workers(cluster, 2))
        alone, spread = (encode(job.perform(simulate, model, Goal(n, 5), [0.1, 0.99])) for job in jobs)
    assert alone == spread


def test_watching_the_progress_changes_nothing():
    model, goal, events = simulator({"x": NORMAL}, "exp(1.5*x)"), Goal(10**6, 1), []
    jobs = Job(), Job(watcher=lambda progress: events.append(progress()))
    plain, watched = (encode(job.perform(simulate, model, goal, [0.9999])) for job in jobs)
    assert plain == watched
    assert (events[-1].done, events[-1].estimate) == (goal.n, mean_of(model, goal))


def test_memory_does_not_grow_with_the_draws():
    model, peaks = simulator({"x": NORMAL}, "exp(x)"), []
    for n in (10**6, 2 * 10**7):
        tracemalloc.start()
        simulate(model, Goal(n, 1), [0.5])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2**20


@pytest.mark.parametrize(
    ("distribution", "expression", "heavy"),
    [
        (dist("cauchy", location=0, scale=1), "x", True),
        (dist("pareto", shape=1.8, scale=1), "max(x - 5, 0)", True),
        (dist("lognormal", meanlog=0, sdlog=4), "-x", True),
        (NORMAL, "10/(2 + x)", True),
        (dist("uniform", low=0, high=1), "1/x", True),
        (dist("lognormal", meanlog=0, sdlog=1.5), "x", False),
        (dist("student_t", df=3), "x", False),
        (dist("cauchy", location=0, scale=1), "atan(x)", False),
        (dist("pareto", shape=1, scale=1), "min(x, 100)", False),
        (dist("loguniform", low=1e-12, high=1), "x", False),
        (NORMAL, "x + 1e6*(x > 3.4)", False),
        (NORMAL, "if(x > 3, exp(3*(x - 3)), 0)", False),
        (NORMAL, "1/(10 + x)", False),
    ],
)
def test_a_mean_is_withheld_just_when_the_tail_is_heavy(distribution, expression, heavy):
    model = simulator({"x": distribution}, expression)
    withheld = [np.isnan(mean_of(model, Goal(10_000, seed)).estimate) for seed in range(40)]
    assert withheld.count(heavy) >= 39


def occasional_losses(chance, sdlog):
    """Ways to state one, with a mean of `chance * exp(sdlog^2 / 2)`."""
    loss = dist("lognormal", meanlog=0, sdlog=sdlog)
    return [
        simulator({"hit": dist("bernoulli", p=chance), "loss": loss}, "hit * loss"),
        simulator({"z": NORMAL, "loss": loss}, f"if(z < {special.ndtri(chance)}, loss, 0)"),
        simulator({"hits": dist("poisson", rate=chance), "loss": {"count": "hits", "each": loss}}, "loss"),
    ]


def test_a_very_skewed_loss_has_no_interval_from_a_few_hits():
    for model in occasional_losses(0.001, 2):
        assert np.isnan([mean_of(model, Goal(10_000, seed)).conf_low for seed in range(20)]).all()


def test_a_very_skewed_loss_has_a_mean_from_many_hits():
    for model in occasional_losses(0.05, 2):
        means = [mean_of(model, Goal(20_000, seed)) for seed in range(100)]
        assert sum(mean.conf_low < 0.05 * np.exp(2) < mean.conf_high for mean in means) >= 89


def test_a_slight_skewed_loss_does_not_cost_a_sum_its_interval():
    inputs = {"z": NORMAL, "hit": dist("bernoulli", p=0.001), "loss": dist("lognormal", meanlog=0, sdlog=2)}
    assert mean_of(simulator(inputs, "100*z + hit*loss"), Goal(10_000, 1)).std_error == pytest.approx(1, rel=0.03)


def test_sobol_indices_allow_for_a_long_tail():
    model = simulator({"a": dist("pareto", shape=3.5, scale=1), "b": NORMAL}, "a + b/2", method="sobol")
    variance = 3.5 / (2.5**2 * 1.5)
    indices = [sensitivity(model, Goal(4096, seed)).outputs["y"].total["a"] for seed in range(300)]
    assert np.mean([one.conf_low < variance / (variance + 0.25) < one.conf_high for one in indices]) > 0.89


@pytest.mark.parametrize("method", ["random", "lhs", "sobol"])
def test_intervals_hold_their_coverage(method):
    model = simulator(dict.fromkeys("ab", NORMAL), "exp(0.3*a + 0.4*b)", method=method)
    truths, hits = [np.exp(0.125), np.sqrt(np.expm1(0.25) * np.exp(0.25)), 1], []
    for seed in range(400):
        y = simulate(model, Goal(2048, seed), [0.5]).outputs["y"]
        estimates = zip([y.mean, y.sd, *y.quantiles], truths, strict=True)
        hits.append([one.conf_low <= truth <= one.conf_high for one, truth in estimates])
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=0.035)
