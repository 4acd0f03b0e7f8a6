"""Against a real scheduler and two worker processes on loopback."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from tests.support import dist, events, free_port, server

SIMULATE = "/montecarlo/simulate"
MODEL = {"inputs": {"x": dist("gamma", shape=2, rate=1), "z": dist("normal", mean=0, sd=1)}, "outputs": {"out": "x*z"}}
DASK = str(Path(sys.executable).parent / "dask")


class Dask:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.port = stack, folder, free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.scheduler = self.start_scheduler()
        self.workers = [self.start_worker(), self.start_worker()]

    def start_scheduler(self):
        return self._start("scheduler", "--port", str(self.port))

    def start_worker(self):
        options = ["--nthreads", "1", "--no-nanny", "--preload", "galton.api.serving.worker"]
        return self._start("worker", self.address, *options)

    def _start(self, *arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen([DASK, *arguments, *private], cwd=self.folder, stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def tasks_done(self, workers):
        with Client(self.address, timeout=60) as client:
            client.wait_for_workers(workers, timeout=120)
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        dask = Dask(stack, tmp_path_factory.mktemp("dask"))
        dask.api = stack.enter_context(server(dask_scheduler=dask.address))
        yield dask


def test_small_runs_stay_local(cluster):
    before = cluster.tasks_done(workers=2)
    cluster.api.post(SIMULATE, **MODEL, n=1_000_000)
    assert cluster.tasks_done(workers=2) == before


@pytest.mark.parametrize(
    ("route", "body"),
    [
        (SIMULATE, MODEL),
        (SIMULATE, MODEL | {"method": "sobol"}),
        ("/montecarlo/pi", {}),
        ("/montecarlo/monopoly", {}),
        ("/montecarlo/integrate", {"integrand": "x^2", "bounds": {"x": {"low": 0, "high": 1}}, "method": "mean"}),
    ],
)
def test_the_same_bytes_as_local_threads(api, cluster, route, body):
    body, before = body | {"n": 50_000_000, "seed": 1}, cluster.tasks_done(workers=2)
    reply = cluster.api.http.post(route, json=body)
    assert (reply.status_code, reply.content) == (200, api.http.post(route, json=body).content)
    assert cluster.tasks_done(workers=2) > before


def kill_during_run(cluster, process, body):
    with cluster.api.http.stream("POST", SIMULATE + "?format=events", json=body) as reply:
        for name, data in events(reply):
            if name == "progress" and data["done"] > 10_000_000:
                process.kill()
    assert process.wait(10)
    return data


def test_losing_a_worker_changes_nothing(api, cluster):
    body = MODEL | {"n": 300_000_000, "seed": 2}
    assert kill_during_run(cluster, cluster.workers[0], body) == api.post(SIMULATE, **body)


def test_losing_the_scheduler_is_a_503_until_it_is_back(cluster):
    problem = kill_during_run(cluster, cluster.scheduler, MODEL | {"n": 10**11})
    assert (problem["status"], problem["code"]) == (503, "cluster_unavailable")
    body = MODEL | {"n": 50_000_000}
    assert "Dask" in cluster.api.problem(cluster.api.http.post(SIMULATE, json=body), 503)["detail"]
    cluster.api.post(SIMULATE, **MODEL)
    cluster.start_scheduler()
    cluster.start_worker()
    cluster.tasks_done(workers=1)
    cluster.api.post(SIMULATE, **body)
