import json

import numpy as np
import pytest

from galton.api.bodies.decoding import decode
from galton.api.bodies.receiving import Body
from galton.api.fields import Sample, TableRequest
from galton.engine.errors import Refusal

LONG = 60_000


class SampleRequest(TableRequest):
    data: Sample


def table(data, **layout):
    return decode(Body(memoryview(json.dumps({"data": data}, **layout).encode())), SampleRequest).data


@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": 1}], ids=["tight", "loose"])
@pytest.mark.parametrize("n", [5, LONG])
def test_columns_and_rows_read_alike_at_any_length(n, layout):
    rng = np.random.default_rng(1)
    x = rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n)
    labels = rng.choice(['a,b},{"c', "größe", ",,,,,,"], n).tolist()
    columns = {"x": x.tolist(), "big": [10**20] * n, "gap": [*range(n - 1), None], "g": labels}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for read in (table(columns, **layout), table(rows, **layout)):
        np.testing.assert_array_equal(read.numbers("x"), x)
        np.testing.assert_array_equal(read.numbers("gap"), [*range(n - 1), np.nan])
        assert set(read.numbers("big")) == {1e20}
        assert list(map(read.column("g").label, read.column("g").values)) == labels


@pytest.mark.parametrize("n", [3, 10 * LONG])
@pytest.mark.parametrize("stray", ["3o", "1", True, [1]])
def test_a_stray_value_is_named_when_its_column_is_used(n, stray):
    read = table({"x": [1.5] * n + [stray], "y": [1] * (n + 1)})
    assert read.numbers("y").sum() == n + 1
    with pytest.raises(Refusal) as caught:
        read.numbers("x")
    assert caught.value.pointer == ("#/data/x" if stray == [1] else f"#/data/x/{n}")


def test_a_key_that_some_rows_lack_is_missing_there():
    read = table([{"x": 1}] * LONG + [{"x": 2, "late": "a"}])
    assert read.missing(["late"]).sum() == LONG


@pytest.mark.parametrize(
    "data", [[], {}, {"x": []}, {"x": [1], "y": [1, 2]}, {"x": 1}, ["a"], [1, True], [{}, 1], "x", [10**400]]
)
def test_no_table(data):
    with pytest.raises(Refusal):
        table(data)


def test_dates_are_days_since_1970():
    read = table({"d": ["1970-01-03", None, "1970-01-01T12:00:00Z", "Jan 5, 1970", "1970-02"]})
    np.testing.assert_array_equal(read.numbers("d"), [2, np.nan, 0.5, 4, 31])


def test_a_long_array_of_points_is_read_like_a_short_one(api):
    uniform, x = {"family": "uniform", "parameters": {"low": 0, "high": 1}}, [k / 40_000 for k in range(40_000)]
    assert api.post("/distributions/evaluate", distribution=uniform, x=x, functions=["cdf"])["cdf"] == x
    problem = api.refused("/distributions/evaluate", distribution=uniform, x=[*x, True])
    assert problem["errors"][0]["pointer"] == "#/x/40000"
    assert api.refused("/regression/polynomial", data={"x": [1], "y": [1]}, degree=0, x=x)["code"] == "invalid"
    assert api.refused("/distributions/fit", data=[1, 2, 4], family="normal", x=x)["errors"][0]["pointer"] == "#/x"
