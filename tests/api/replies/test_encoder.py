import json
import math
from dataclasses import dataclass

import numpy as np

from galton.api.replies.encoder import encode
from galton.engine.estimate import Estimate
from galton.engine.results import Result, warn, with_warnings
from galton.engine.shapes import Floats, Unsent


@dataclass(frozen=True)
class Example(Result):
    mean: Estimate
    values: Floats | None = None
    label: str = ""
    secret: Unsent[object] = None


def written(result):
    return json.loads(b"".join(encode(result)))


def test_what_was_not_asked_for_is_left_out():
    assert list(written(Example(Estimate(1, 1, 0, 2), secret=object()))) == ["mean", "label", "warnings"]


def test_no_null_goes_without_a_warning():
    def compute():
        warn("heavy_tail", "There is no mean.", nulls=["mean"])
        return Example(Estimate(math.nan), np.array([1, math.inf]))

    result = written(with_warnings(compute))
    assert (result["mean"]["estimate"], result["values"]) == (None, [1, None])
    assert [warning["code"] for warning in result["warnings"]] == ["heavy_tail", "undefined"]
    assert "'values'" in result["warnings"][1]["message"]
    assert "mean" not in result["warnings"][1]["message"]


def test_long_strided_arrays_keep_every_digit_whatever_the_text_beside_them():
    values = np.random.default_rng(1).normal(size=400_001)[::2]
    result = written(Example(Estimate(1, 1, 0, 2), values, "\0"))
    assert (result["values"], result["label"]) == (values.tolist(), "\0")
