"""The service under load, on loopback: `python -m benchmarks.operations start|latency|cluster|soak [seconds]`."""

import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import psutil

from benchmarks.harness import Connection, Post, arrow
from tests.support import dist, server
from tests.system.test_cluster import Dask

SIMULATE = "/montecarlo/simulate"
MODEL = {
    "inputs": {name: dist("gamma", shape=2 + place, rate=1) for place, name in enumerate("abcdf")},
    "outputs": {"y": "a*b + c/d - f"},
    "seed": 1,
}


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def examples(api):
    paths = api.http.get("/openapi.json").json()["paths"].items()
    return {
        path: one["post"]["requestBody"]["content"]["application/json"]["example"]
        for path, one in paths
        if "post" in one
    }


def start():
    with server() as api:
        bodies = examples(api)
    began = time.perf_counter()
    with server() as api:
        ready, resident = time.perf_counter() - began, psutil.Process(api.process.pid).memory_info().rss
        first = {path: seconds(lambda: api.post(path, **body)) for path, body in bodies.items()}  # noqa: B023
        print(
            f"ready in {ready:.2f} s with {resident / 2**20:.0f} MB; slowest first request {max(first.values()):.3f} s"
        )
        for kind in ("svg", "png"):
            added = {}
            for path, body in [*bodies.items()] * 2:
                added[path] = seconds(lambda: api.http.post(f"{path}?format={kind}", json=body)) - first[path]  # noqa: B023
            print(f"{kind} adds {statistics.median(added.values()):.3f} s, at most {max(added.values()):.3f} s")


def latency(duration=10):
    small = [
        Post("/distributions/evaluate", {"distribution": dist("normal", mean=0, sd=1), "x": [0]}),
        Post("/regression/linear", {"data": {"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}, "formula": "y ~ x"}),
        Post(SIMULATE, MODEL | {"n": 10_000}),
    ]
    with server(time_limit=duration + 2) as api, ThreadPoolExecutor(8) as pool:
        for _ in range(8):
            pool.submit(api.http.post, SIMULATE, json=MODEL | {"precision": {"absolute": 1e-9}})
        time.sleep(1)
        connection, times, end = (
            Connection(api.http.base_url.port),
            {one.path: [] for one in small},
            time.time() + duration,
        )
        while time.time() < end:
            for post in small:
                times[post.path].append(seconds(lambda: connection.exchange(post.wire())))  # noqa: B023
                time.sleep(0.002)
    for path, taken in times.items():
        print(f"{path}: median {1000 * np.median(taken):.1f} ms, p99 {1000 * np.quantile(taken, 0.99):.1f} ms")


def cluster():
    def billion(api):
        api.post(SIMULATE, **MODEL, n=10**8)
        return statistics.median(seconds(lambda: api.post(SIMULATE, **MODEL, n=10**9)) for _ in range(3))

    with server(threads=2) as api:
        local = billion(api)
    with ExitStack() as stack:
        dask = Dask(stack, stack.enter_context(tempfile.TemporaryDirectory()))
        dask.tasks_done(workers=2)
        remote = billion(stack.enter_context(server(dask_scheduler=dask.address)))
    print(f"1e9 draws: two threads {local:.2f} s, two workers {remote:.2f} s: {local / remote:.0%}")


def soak(duration=600):
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=200_000) for name in ("a", "b", "y")}
    files = [
        arrow(columns),
        ("a,b,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in zip(*columns.values(), strict=True))).encode(),
    ]

    def client(api, bodies, seed, end):
        choose, statuses = random.Random(seed), Counter()
        while time.time() < end:
            path, luck = choose.choice(list(bodies)), choose.random()
            with suppress(httpx.ReadTimeout):
                if luck < 0.03:
                    reply = api.upload("/regression/linear", choose.choice(files), formula="y ~ .")
                elif luck < 0.04:
                    reply = api.http.post(SIMULATE, json=MODEL | {"n": 10**10}, timeout=0.3)  # and leaves
                elif luck < 0.14:
                    reply = api.http.post(path, json=bodies[path] | {choose.choice(list(bodies[path])): "?"})
                else:
                    kind = choose.choices(
                        ["json", "events", "csv", "arrow", "vega", "svg", "png"], [70, 10, 6, 6, 6, 1, 1]
                    )
                    reply = api.http.post(f"{path}?format={kind[0]}", json=bodies[path])
                statuses[reply.status_code] += 1
        return statuses

    with server() as api, ThreadPoolExecutor(6) as pool:
        end, resident = time.time() + duration, []
        clients = [pool.submit(client, api, examples(api), seed, end) for seed in range(6)]
        while time.time() < end:
            resident.append(psutil.Process(api.process.pid).memory_info().rss / 2**20)
            time.sleep(1)
        print("statuses:", dict(sum((one.result() for one in clients), Counter())))
    print("median resident MB in each tenth:", [round(np.median(part)) for part in np.array_split(resident, 10)])


if __name__ == "__main__":
    {"start": start, "latency": latency, "cluster": cluster, "soak": soak}[sys.argv[1]](*map(int, sys.argv[2:]))
