"""Streams, limits, overload, keys, logs and shutdown, on real servers."""

import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import dist, events, server, warned

SIMULATE = "/montecarlo/simulate"
MODEL = {"inputs": {"x": dist("gamma", shape=2, rate=1)}, "outputs": {"out": "2*x"}, "seed": 1}
ENDLESS = MODEL | {"precision": {"absolute": 1e-12}}
SMALL = {"distribution": dist("normal", mean=0, sd=1), "x": [0]}
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def tight():
    with server(time_limit=6, stream_time_limit=1, max_body_bytes=10**6, memory_bytes=2**29, threads=3) as running:
        yield running


def metric(api, name, **labels):
    samples = [
        one for family in text_string_to_metric_families(api.http.get("/metrics").text) for one in family.samples
    ]
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


def eventually(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def is_idle(api):
    return psutil.Process(api.process.pid).cpu_percent(0.3) < 10


def test_a_stream_ends_with_the_plain_answer_whatever_the_threads(api, tight):
    body = MODEL | {"n": 20_000_000}
    *progress, last = events(api.http.post(SIMULATE + "?format=events", json=body))
    done = [data["done"] for _, data in progress]
    assert done == sorted(done)
    assert {name for name, _ in progress} == {"progress"}
    assert progress[-1][1]["estimate"]["estimate"] == pytest.approx(4, abs=0.1)
    assert last == ("result", tight.post(SIMULATE, **body))


def test_a_stream_refuses_a_bad_request_plainly_and_a_later_failure_by_event(tight):
    tight.problem(tight.http.post(SIMULATE + "?format=events", json={}))
    name, problem = list(events(tight.http.post(SIMULATE + "?format=events", json=ENDLESS)))[-1]
    assert (name, problem["code"]) == ("error", "time_limit")
    assert "1 s" in problem["detail"]


@pytest.mark.parametrize("query", ["", "?format=events"])
def test_work_stops_when_the_client_leaves(api, query):
    with suppress(httpx.ReadTimeout), api.http.stream("POST", SIMULATE + query, json=ENDLESS, timeout=0.5) as reply:
        next(reply.iter_lines())
    eventually(lambda: is_idle(api))
    eventually(lambda: metric(api, "galton_requests_in_progress") == 1)


def test_limits_are_published_and_held(tight):
    limits = tight.http.get("/limits").json()
    assert (limits["max_body_bytes"], limits["memory_bytes"], limits["bins"]) == (10**6, 2**29, 10_000)
    for content in (b" " * 1_000_001, iter([b" " * 600_000] * 2)):
        tight.problem(tight.http.post(SIMULATE, content=content, headers=JSON), 413)
    problem = tight.refused("/distributions/sample", distribution=SMALL["distribution"], n=40_000_000)
    assert (problem["code"], "512 MiB" in problem["detail"]) == ("limit", True)


def test_a_stalled_upload_is_ended(tight):
    with socket.create_connection(("127.0.0.1", tight.http.base_url.port), timeout=30) as connection:
        head = f"POST {SIMULATE}?format=events HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\n"
        connection.sendall(head.encode() + b"content-length: 9\r\n\r\n{")
        assert connection.recv(100).startswith(b"HTTP/1.1 422")


def test_a_crowd_gets_answers_or_503_and_others_pass(tight):
    with ThreadPoolExecutor(48) as pool:
        crowd = [pool.submit(tight.http.post, SIMULATE, json=ENDLESS) for _ in range(48)]
        eventually(lambda: metric(tight, "galton_requests_in_progress") > 20)
        tight.post("/distributions/evaluate", **SMALL)
        assert not all(one.done() for one in crowd)
        replies = [one.result() for one in crowd]
    assert {reply.status_code for reply in replies} == {422, 503}
    assert all(reply.headers["retry-after"] for reply in replies if reply.status_code == 503)
    eventually(lambda: is_idle(tight))
    assert len(tight.post("/distributions/sample", distribution=SMALL["distribution"], n=10**6)["values"]) == 10**6


def test_quick_requests_that_come_together_keep_their_own_results_warnings_and_errors(api):
    def fit(slope):
        """Some have a gap, some too few rows."""
        x = [1, 2, 3, None if slope % 2 else 4] if slope % 5 else [1]
        return api.http.post("/regression/linear", json={"data": {"x": x, "y": rising(slope)}, "formula": "y ~ x"})

    def rising(slope):
        return [slope + 1, 2 * slope - 2, 3 * slope + 1, 4 * slope]

    with ThreadPoolExecutor(24) as pool:
        replies = list(pool.map(fit, range(240)))
    for slope, reply in enumerate(replies):
        if slope % 5 == 0:
            assert "differ in length" in api.problem(reply)["detail"]
        else:
            result = api.result(reply)
            assert result["coefficients"][1]["estimate"] == pytest.approx(slope)
            assert ("rows_dropped" in warned(result)) == bool(slope % 2)


def test_no_cors_by_default(api):
    assert "access-control-allow-origin" not in api.http.get("/health", headers={"origin": "http://a.test"}).headers


def test_keys_cors_and_logs(tmp_path):
    settings = {"api_keys": "first-key, second-key", "cors_origins": "http://a.test"}
    with (tmp_path / "log").open("w") as log, server(popen={"stdout": log}, **settings) as guarded:
        for wrong in ("", "Bearer first", "Basic first-key", "Bearer"):
            guarded.problem(guarded.http.post(SIMULATE, json=MODEL, headers={"authorization": wrong}), 401)
        assert guarded.http.get("/metrics").headers["www-authenticate"] == "Bearer"
        guarded.http.headers["authorization"] = "Bearer second-key"
        for origin, allowed in (("http://a.test", "http://a.test"), ("http://b.test", None)):
            reply = guarded.http.post(SIMULATE, json=MODEL, headers={"origin": origin, "x-request-id": "no spaces"})
            assert reply.headers.get("access-control-allow-origin") == allowed
        guarded.http.get("/secret?secret", headers={"x-request-id": "trace-1"})
        guarded.refused(SIMULATE, inputs={"secret": 1}, outputs={"out": "secret +"})
        assert "secret" not in guarded.http.get("/metrics").text
    text = (tmp_path / "log").read_text()
    lines = {line["id"]: line for line in map(json.loads, text.splitlines())}
    assert (lines[reply.headers["x-request-id"]]["route"], lines["trace-1"]["status"]) == (SIMULATE, 404)
    assert not any(word in text for word in ("secret", "-key", "no spaces"))


def test_workers_share_their_metrics_and_divide_the_memory():
    with server("--workers", "2", memory_bytes=2**30, threads=2) as pair:
        for _ in range(40):
            pair.result(pair.http.post("/distributions/evaluate", json=SMALL, headers={"connection": "close"}))
        eventually(lambda: metric(pair, "galton_requests_total", route="/distributions/evaluate") == 40)
        limits = pair.http.get("/limits").json()
        assert (limits["memory_bytes"], limits["threads"]) == (2**29, 1)


def test_sigterm_finishes_what_it_can_and_exits():
    with server(grace_period=4) as leaving, ThreadPoolExecutor(2) as pool:
        endless = pool.submit(leaving.http.post, SIMULATE, json=ENDLESS)
        eventually(lambda: metric(leaving, "galton_requests_in_progress") == 2)
        with leaving.http.stream("POST", SIMULATE + "?format=events", json=MODEL | {"n": 30_000_000}) as finite:
            leaving.process.send_signal(signal.SIGTERM)
            assert list(events(finite))[-1][1]["n"] == 30_000_000
        leaving.problem(endless.result(), 503)
        assert leaving.process.wait(30) == 0
