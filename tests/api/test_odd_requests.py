"""Sound requests with a few odd values put in. Unlike random ones, most pass validation and reach the engine."""

import copy
import json
import random
from contextlib import suppress

import pytest

from galton import plots
from galton.api.app import OPERATIONS
from galton.api.bodies.decoding import decode
from galton.api.bodies.receiving import Body
from galton.api.replies.encoder import encode
from galton.api.replies.tables import as_csv
from galton.api.serving.memory import Claim, Memory
from galton.engine.errors import Refusal
from galton.engine.job import Job
from tests.support import ROOT, close, dist

SCHEMAS = json.loads((ROOT / "openapi/openapi.json").read_text())["components"]["schemas"]
ROWS = {"x": [1, 2, 3, 4], "y": [1, 9, 2, 8]}
NUMBERS = [0, 1, 2, 3, -1, 0.5, 1e-9, 1 - 1e-12, 1e-300, 5e-324, 1e15, 2**53 - 1, 1e150, 1e308, -1e308]
COLUMN_CHANGES = [
    lambda cells, choose: [cells[0]] * len(cells),
    lambda cells, choose: [choose.choice([cell, None]) for cell in cells],
    lambda cells, choose: [choose.choice(cells[:2]) for _ in cells],
    lambda cells, choose: [choose.choice("ab") for _ in cells],
    lambda cells, choose: [float(cell) * factor for factor in [choose.choice(NUMBERS)] for cell in cells],
    lambda cells, choose: [cell + shift for shift in [choose.choice(NUMBERS)] for cell in cells],
]


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder))[:3]:
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def option_for(schema, names, choose):
    schema = choose.choice(schema.get("anyOf", [schema]))
    if schema.get("type") == "array":
        return [option_for(schema["items"], names, choose) for _ in range(choose.randrange(4))]
    kinds = {"boolean": [True, False], "string": names, "integer": [0, 1, 2, 3, 50], "number": NUMBERS}
    return choose.choice(schema.get("enum") or kinds.get(schema.get("type"), [None]))


def mutate(body, operation, choose):
    data, luck = body.get("data"), choose.random()
    columns = data if isinstance(data, dict) else {}
    if luck < 0.35:
        name, schema = choose.choice(list(SCHEMAS[operation.request_type.__name__]["properties"].items()))
        body.setdefault(name, option_for(schema, [*columns] or ["x"], choose))
    elif luck < 0.42 and columns:
        rows = choose.randint(1, 4)
        body["data"] = {name: cells[:rows] for name, cells in columns.items()}
    elif found := list(places(body)):
        holder, key = choose.choice(found)
        if isinstance(holder[key], list):
            with suppress(TypeError, ValueError, IndexError):
                holder[key] = choose.choice(COLUMN_CHANGES)(holder[key], choose)
        elif isinstance(holder[key], int | float):
            holder[key] = choose.choice(NUMBERS)


def odd_version(body, operation, choose):
    body = copy.deepcopy(body)
    for _ in range(choose.randint(1, 3)):
        mutate(body, operation, choose)
    return body


def outcome(operation, body, time_limit):
    """The JSON reply, with the table and pictures made too, or the Refusal."""

    def answer():
        request = decode(Body(memoryview(json.dumps(body).encode()), None), operation.request_type)
        result = operation.answer(request)
        as_csv(result.main_table())
        encode(plots.draw_all(result, plots.Choices()))
        return json.loads(b"".join(encode(result)))

    try:
        return Job(time_limit, reserve=Claim(Memory(2**28)).grow).perform(answer)
    except Refusal as refusal:
        return refusal


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.path)
def test_an_odd_request_is_answered_or_refused(operation):
    choose, example = random.Random(1), json.loads(json.dumps(operation.example()))
    outcomes = [outcome(operation, odd_version(example, operation, choose), time_limit=0.3) for _ in range(20)]
    assert all(one.detail if isinstance(one, Refusal) else "warnings" in one for one in outcomes)


def test_moments_near_the_largest_double(api):
    inputs = {"x": dist("uniform", low=-1.5e308, high=-1e308)}
    output = api.post("/montecarlo/simulate", inputs=inputs, outputs={"y": "x"}, seed=1)["outputs"]["y"]
    assert output["mean"]["estimate"] == close(-1.25e308, 0.002)
    assert output["sd"]["estimate"] == close(0.5e308 / 12**0.5, 0.01)


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("penalized", {"formula": "y ~ I(x*4e307)", "l1_ratio": 0, "standardize": False, "alpha": 1}),
        ("penalized", {"formula": "y ~ x + I((x == 2)*1e308)", "l1_ratio": 1}),
        ("linear", {"formula": "y ~ x", "loss": "student_t", "sigma": 1e-300}),
    ],
)
def test_fits_beyond_doubles_are_refused(api, route, options):
    assert api.refused(f"/regression/{route}", data=ROWS, **options)["code"] == "not_finite"


def test_a_tree_takes_a_column_named_twice_as_its_category(api):
    tree = api.post("/regression/tree", data=ROWS, formula="y ~ . + C(x)", max_depth=1)
    assert tree["nodes"][0]["levels"] in (["1", "3"], ["2", "4"])


def test_a_tree_that_parts_missing_dates_is_drawn(api):
    body = {"data": {"day": [None, "2024-01-03"], "y": ["b", "a"]}, "formula": "y ~ day"}
    assert "is not missing" in api.http.post("/regression/tree?format=vega", json=body).text


def test_a_lone_huge_value_among_many_rows_is_refused_by_a_penalized_fit(api):
    data = {f"x{k}": [(row * k) % 7 for row in range(43)] for k in range(1, 6)} | {"y": [*range(43)]}
    data["x1"][1] = 1e200
    assert api.refused("/regression/penalized", data=data, formula="y ~ .", l1_ratio=0)["code"] == "not_finite"
