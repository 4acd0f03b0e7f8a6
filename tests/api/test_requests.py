"""The rules that every compute route follows."""

import csv
import io
import json

import numpy as np
import pyarrow as pa
import pytest

from tests.support import by_term, close, dist, warned

LINEAR = "/regression/linear"
JSON = {"content-type": "application/json"}
LINE = {"data": {"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}, "formula": "y ~ x"}
SLOPE = 1.1  # Sxy / Sxx = 5.5 / 5


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b'{"data": [1', 400),
        (b'{"data": NaN}', 400),
        (b'{"formula": "\xff"}', 400),
        (b'{"formula": "\\ud800"}', 400),
        (b"[" * 500_000, 422),
        (b'{"data": ' + b"[" * 500_000, 400),
        (b'{"confidence": 1e999}', 422),
        (b"[]", 422),
        (b"null", 422),
        (json.dumps({'"\x01' * 500 + str(i): 1 for i in range(99)}).encode(), 422),
    ],
    ids=lambda one: repr(one)[:24],
)
def test_a_bad_body_gets_a_short_problem(api, body, status):
    assert api.problem(api.http.post(LINEAR, content=body, headers=JSON), status)["detail"]


@pytest.mark.parametrize(
    ("change", "pointer", "words"),
    [
        ({"confidnce": 0.9}, "#/confidnce", "'confidence'"),
        ({"confidence": True}, "#/confidence", "number"),
        ({"confidence": "0.9"}, "#/confidence", "number"),
        ({"confidence": 95}, "#/confidence", "less than 1"),
        ({"formula": None}, "#/formula", "missing"),
        ({"data": {"x": [1, 2, "3o"], "y": [1, 2, 3]}}, "#/data/x/2", "'3o'"),
        ({"predict": {"x": [1, "3o"]}}, "#/predict/x/1", "'3o'"),
    ],
)
def test_a_fault_is_named_and_placed(api, change, pointer, words):
    problem = api.refused(LINEAR, **LINE | change)
    assert problem["errors"][0]["pointer"] == pointer
    assert words in problem["detail"]


def test_null_is_absent(api):
    assert api.post(LINEAR, **LINE, confidence=None, by=None) == api.post(LINEAR, **LINE)


def test_wrong_route_method_or_type(api):
    api.problem(api.http.get("/nowhere"), 404)
    assert api.problem(reply := api.http.get(LINEAR), 405)
    assert reply.headers["allow"] == "POST"
    api.problem(api.http.post(LINEAR, content=b"x"), 415)
    api.problem(api.http.post("/montecarlo/pi", files={"data": b"1"}), 415)
    api.problem(api.http.post(LINEAR, json=LINE, headers={"accept": "text/html"}), 406)
    api.problem(api.http.post(LINEAR + "?format=pdf", json=LINE), 406)


@pytest.mark.parametrize(
    ("accept", "served"),
    [("text/html, */*;q=0.8", "application/json"), ("application/json;q=0.5, text/csv", "text/csv; charset=utf-8")],
)
def test_accept(api, accept, served):
    assert api.http.post(LINEAR, json=LINE, headers={"accept": accept}).headers["content-type"] == served


def test_uploads(api):
    content = b"x,y\n1,1\n2,3\n3,2\n4,5\n"
    assert by_term(api.result(api.upload(LINEAR, content, formula="y ~ x")))["x"] == close(SLOPE)
    api.problem(api.upload(LINEAR, content, **LINE))
    api.problem(api.http.post(LINEAR, files={"file": content}))
    form = api.http.build_request("POST", LINEAR, files={"data": content})
    headers = {"content-type": form.headers["content-type"]}
    api.problem(api.http.post(LINEAR, content=form.read()[:-20], headers=headers), 400)


def test_a_body_of_unknown_length(api):
    body = json.dumps(LINE).encode()
    reply = api.http.post(LINEAR, content=(body[at : at + 7] for at in range(0, len(body), 7)), headers=JSON)
    assert by_term(api.result(reply))["x"] == close(SLOPE)


def test_one_bad_group_does_not_fail_the_rest(api):
    data = {"x": [1, 2, 3, 4, None, 1], "y": [1, 3, 2, 5, 1, 1], "g": [*"aaaab", None]}
    result = api.post(LINEAR, data=data, formula="y ~ .", by="g")
    good, bad = result["groups"]
    assert (by_term(good["result"])["x"], good["error"]) == (close(SLOPE), None)
    assert (bad["level"], bad["result"], warned(result)) == ("b", None, {"rows_dropped"})
    assert "'z'" in api.refused(LINEAR, data=data, formula="y ~ z", by="g")["detail"]


def test_a_long_reply_is_the_same_in_every_format(api):
    body = {"distribution": dist("normal", mean=0, sd=1e-300), "n": 150_000, "seed": 1}
    values = api.post("/distributions/sample", **body)["values"]
    replies = {name: api.http.post(f"/distributions/sample?format={name}", json=body) for name in ("csv", "arrow")}
    np.testing.assert_array_equal(np.loadtxt(io.StringIO(replies["csv"].text), skiprows=1), values)
    assert pa.ipc.open_stream(replies["arrow"].content).read_all()[0].to_pylist() == values
    assert replies["csv"].headers["galton-seed"] == "1"


def test_a_table_keeps_text_as_text_and_its_warnings_in_a_header(api):
    body = {"data": {"=x": [1, 2, 3, 4, 5], "y": [-1, -3, -2, -5, None]}, "formula": "y ~ `=x`"}
    reply = api.http.post(LINEAR + "?format=csv", json=body)
    row = list(csv.DictReader(io.StringIO(reply.text)))[1]
    assert (row["term"], float(row["estimate"])) == ("'=x", close(-SLOPE))
    assert "rows_dropped" in reply.headers["galton-warnings"].split(", ")
