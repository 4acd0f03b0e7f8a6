"""Coverage-guided fuzzing: `python -m tests.fuzz.readers expression|formula|model|file [libFuzzer options]`.

Any outcome but a result or a Refusal is a find.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

from galton.api.app import OPERATIONS
from galton.api.bodies import files
from galton.api.bodies.decoding import decode
from galton.api.bodies.receiving import Body
from galton.api.replies.encoder import encode
from galton.api.serving.memory import Claim, Memory
from galton.engine.errors import Refusal
from galton.engine.job import Job
from tests.support import ROOT, dist

_MEMORY = "-rss_limit_mb=8000"  # the instrumented process grows; the same inputs without it do not
OPERATION_AT = {operation.path: operation for operation in OPERATIONS}
ROWS = {
    "x": np.linspace(0.5, 6, 12).tolist(),
    "z": np.cos(np.arange(12)).tolist(),
    "g": [*"abc" * 4],
    "day": [f"2026-03-{day:02}" for day in range(1, 13)],
    "y": (np.arange(12) + np.sin(np.arange(12)) + 1).tolist(),
}
MODELS = [json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/stored_models/*.json"))]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1,
    2,
    0.5,
    1e308,
    -1e308,
    5e-324,
    2**31,
    2**63,
    "",
    "x",
    "x^2",
    "log(x)",
    [],
    {},
    [[]],
    [0],
]
WORDS = "x z g y day pi e ~ + - * / ^ % : . , ( ) ` ' == < and or not if( log( min( poly( C( I( mean( corr( 1 0 1e308"


def post(route, file=None, **request):
    operation = OPERATION_AT[route]
    body = Body(memoryview(json.dumps(request).encode()), file)
    job = Job(time_limit=2, reserve=Claim(Memory(2**28)).grow)
    with suppress(Refusal):
        job.perform(lambda: encode(operation.answer(decode(body, operation.request_type))))


def expression(data):
    text = data.decode(errors="replace")
    post("/montecarlo/simulate", inputs={"x": dist("normal", mean=1, sd=1), "z": 2}, outputs={"y": text}, n=20, seed=1)
    post("/montecarlo/bootstrap", data=ROWS, statistic=text, resamples=100, seed=1)


def formula(data):
    text = data.decode(errors="replace")
    for route in ("/regression/linear", "/regression/tree"):
        post(route, data=ROWS, formula=text, predict=ROWS)


def model(data):
    """The bytes pick a stored Model, places in it, and what to put there."""
    choose = atheris.FuzzedDataProvider(data)
    stored = json.loads(json.dumps(choose.PickValueInList(MODELS)))
    for _ in range(choose.ConsumeIntInRange(1, 3)):
        holder, key = _place_in(stored, choose)
        holder[key] = _changed(holder[key], choose)
    rows = dict(_columns_for(stored))
    post("/regression/predict", model=stored, data=rows)
    post("/regression/invert", model=stored, y=[1.5])
    post("/montecarlo/simulate", inputs={"m": {"model": stored}}, outputs={"y": "1"}, n=20, seed=1, return_draws=True)


def _place_in(holder, choose):
    while True:
        key = choose.PickValueInList(list(holder) if isinstance(holder, dict) else list(range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list)) or choose.ConsumeIntInRange(0, 4) == 0:
            return holder, key
        holder = holder[key]


def _changed(value, choose):
    if isinstance(value, list | str) and value and choose.ConsumeBool():
        start = choose.ConsumeIntInRange(0, len(value) - 1)
        more = (
            choose.ConsumeUnicodeNoSurrogates(2) if isinstance(value, str) else value[: choose.ConsumeIntInRange(0, 2)]
        )
        return value[:start] + more + value[start + choose.ConsumeIntInRange(0, 2) :]
    return json.loads(json.dumps(choose.PickValueInList(ODD_VALUES)))


def _columns_for(stored):
    for one in stored.get("predictors") if isinstance(stored.get("predictors"), list) else ():
        if isinstance(one, dict) and isinstance(one.get("name"), str):
            levels = one.get("levels")
            yield one["name"], [levels[0], levels[-1], None] if levels and isinstance(levels, list) else [0.5, 3, None]


def file(data):
    post("/distributions/summarize", memoryview(data))


SEEDS = {
    "expression": ["if(x > 0, log(x), z)^2", "mean(x, g == 'a') / quantile(z, 0.5)"],
    "formula": ["log(y) ~ poly(x, 2)*C(g) + I(x/z) - 1", "g ~ . - day"],
    "model": [""],
    "file": ['title\n\nx;g\n1,5;"a"\n2.000,5;b\n', "d,x\n03/04/2026,1\n13/04/2026,(2)\n"],
}

if __name__ == "__main__":
    target, *options = sys.argv[1:]
    assert files.read_file  # loaded before instrumenting
    for name, module in list(sys.modules.items()):
        if name.startswith("galton."):
            for holder in [module, *(one for one in vars(module).values() if isinstance(one, type))]:
                for one in list(vars(holder).values()):
                    if getattr(one, "__module__", "") == name and type(one) is type(post):
                        atheris.instrument_func(one)
    corpus = Path(tempfile.mkdtemp(prefix="corpus-"))
    for number, seed in enumerate(SEEDS[target]):
        (corpus / str(number)).write_text(seed)
    words = corpus.with_suffix(".words")
    words.write_text("".join(f'"{word}"\n' for word in WORDS.split()))
    atheris.Setup(
        [sys.argv[0], str(corpus), f"-dict={words}", "-max_len=200", "-timeout=20", _MEMORY, *options],
        globals()[target],
    )
    atheris.Fuzz()
