"""The same work through each way in and out. Every route shares these readers and writers."""

import io
import json
from functools import partial

import numpy as np
from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import StreamingResponse

from benchmarks.cases.linear import ROUTE, least_squares, sample
from benchmarks.cases.sample import GlueSample, draw
from benchmarks.cases.sample import request as draws_request
from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()
SIZES = {"100": 100, "1e4": 10**4, "1e6": 10**6}
GROUPS = np.array(["control", "low", "high"])


def fit_frame(frame):
    levels = [(frame["group"] == level).to_numpy() for level in GROUPS[1:]]
    return least_squares([frame["x0"].to_numpy(), frame["x1"].to_numpy(), *levels], frame["y"].to_numpy())


@glue.post("/table")
def glue_table(body: dict):
    import pandas as pd

    return fit_frame(pd.DataFrame(body["data"]))


@glue.post("/file/{kind}")
def glue_file(kind: str, data: UploadFile):
    import pandas as pd
    import pyarrow as pa

    readers = {
        "CSV": pd.read_csv,
        "European": partial(pd.read_csv, sep=";", decimal=","),
        "XLSX": pd.read_excel,
        "Parquet": pd.read_parquet,
        "Arrow": lambda file: pa.ipc.open_stream(file).read_pandas(),
    }
    return fit_frame(readers[kind](data.file))


@glue.post("/line-csv")
def glue_line_csv(data: UploadFile):
    import pandas as pd

    frame = pd.read_csv(data.file)
    return least_squares([frame["x"].to_numpy()], frame["y"].to_numpy())


@glue.post("/draws/{kind}")
def glue_draws(kind: str, request: GlueSample):
    import pandas as pd

    values, counts, edges = draw(request.family, request.parameters, request.n)
    if kind == "events":
        result = json.dumps({"values": values.tolist(), "counts": counts.tolist(), "edges": edges.tolist()})
        return StreamingResponse([f"event: result\ndata: {result}\n\n"], media_type="text/event-stream")
    return Response(arrow({"x": values}) if kind == "arrow" else pd.DataFrame({"x": values}).to_csv(index=False))


def frame_of(n):
    import pandas as pd

    return pd.DataFrame(sample(n, 2)[2]).round(6).assign(group=np.random.default_rng(3).choice(GROUPS, n))


def as_json(orient, n):
    data = frame_of(n).to_dict(orient)
    return Post(ROUTE, {"data": data, "formula": "y ~ ."}), Post("/table", {"data": data})


def as_file(kind, n):
    frame, file = frame_of(n), io.BytesIO()
    writers = {
        "CSV": partial(frame.to_csv, index=False),
        "European CSV": partial(frame.to_csv, index=False, sep=";", decimal=","),
        "XLSX": partial(frame.to_excel, index=False),
        "Parquet": frame.to_parquet,
        "Arrow": lambda file: file.write(arrow(frame)),
    }
    writers[kind](file)
    return upload(ROUTE, file.getvalue(), formula="y ~ ."), upload(f"/file/{kind.split()[0]}", file.getvalue())


def line_as_csv(n):
    import pandas as pd

    [x], y, _ = sample(n, 1)
    file = pd.DataFrame({"x": x, "y": y}).to_csv(index=False).encode()
    return upload(ROUTE, file, formula="y ~ x"), upload("/line-csv", file)


def draws_as(kind, n):
    ours = draws_request("gamma", n)
    ours.path += f"?format={kind}"
    return ours, Post(f"/draws/{kind}", {"family": "gamma", "parameters": [2.6, 0, 0.25], "n": n})


def cases():
    peer = "glue, pandas, statsmodels"
    yield Case("Line, 1e6 rows of CSV with every digit", peer, partial(line_as_csv, 10**6), target=3)
    for size, n in SIZES.items():
        for name, orient in {"JSON columns": "list", "JSON rows": "records"}.items():
            yield Case(f"Fit {size} rows of {name}", peer, partial(as_json, orient, n))
        for kind in ["CSV", "European CSV", "Parquet", "Arrow"] + ["XLSX"] * (n < 10**6):
            target = 3 if (kind, n) == ("CSV", 10**6) else 2
            yield Case(f"Fit {size} rows of {kind}", peer, partial(as_file, kind, n), target)
        for kind in ("csv", "arrow", "events"):
            yield Case(f"Return {size} draws as {kind}", "glue, pandas, scipy.stats", partial(draws_as, kind, n))
