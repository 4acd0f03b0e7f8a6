"""Linear fits and their predictions. statsmodels is given arrays, which is its quickest way in."""

import io
import json
from contextlib import redirect_stdout
from functools import cache, partial

import numpy as np
from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel

from benchmarks.harness import Case, Post, arrow, upload

glue = APIRouter()
ROUTE = "/regression/linear"


class GlueLine(BaseModel):
    x: list[float]
    y: list[float]


def summary(fit):
    """What users read off a statsmodels fit, which works each part out on demand."""
    parts = {"estimates": fit.params, "std_errors": fit.bse, "p_values": fit.pvalues, "intervals": fit.conf_int()}
    return {name: values.tolist() for name, values in parts.items()}


def least_squares(x, y, **options):
    import statsmodels.api as sm

    fit = sm.OLS(y, np.column_stack([np.ones(len(y)), *x])).fit(**options)
    return summary(fit) | {"r_squared": fit.rsquared, "aic": fit.aic, "f_p_value": float(fit.f_pvalue)}


@glue.post("/line")
def glue_line(request: GlueLine):
    return least_squares([np.array(request.x)], np.array(request.y))


def arrow_columns(file):
    import pyarrow as pa

    return [column.to_numpy() for column in pa.ipc.open_stream(file.file.read()).read_all().columns]


@glue.post("/least-squares")
def glue_least_squares(data: UploadFile):
    *x, y = arrow_columns(data)
    return least_squares(x, y)


def sample(n, p, tails=np.inf):
    """The predictors' columns, the response, and both as a table."""
    generator = np.random.default_rng(1)
    x = generator.normal(5, 2, (p, n))
    y = generator.normal(size=p) @ x + generator.standard_t(min(tails, 1e6), n)
    return x, y, {f"x{place}": column for place, column in enumerate(x)} | {"y": y}


def line(n):
    [x], y, _ = sample(n, 1)
    data = {"x": x.tolist(), "y": y.tolist()}
    return Post(ROUTE, {"data": data, "formula": "y ~ x"}), Post("/line", data)


def tall():
    file = arrow(sample(1_000_000, 20)[2])
    return upload(ROUTE, file, formula="y ~ ."), upload("/least-squares", file)


def plain(n, p, **options):
    x, y, table = sample(n, p)
    theirs = {"cov_type": "HC3"} if options else {}
    return upload(ROUTE, arrow(table), formula="y ~ .", **options), partial(least_squares, x, y, **theirs)


def polynomial():
    [x], y, _ = sample(200_000, 1)
    ours = upload("/regression/polynomial", arrow({"x": x, "y": y}), degree=12)
    return ours, lambda: least_squares(np.vander(x, 13, increasing=True).T[1:], y)


def labelled(n, p, levels):
    x, y, table = sample(n, p)
    codes = np.random.default_rng(2).integers(levels, size=n)
    return x, y, codes, arrow(table | {"g": codes.astype(float)}), "y ~ " + " + ".join(list(table)[:-1])


def categories():
    x, y, codes, file, formula = labelled(50_000, 3, 200)
    ours = upload(ROUTE, file, formula=formula + " + C(g)")
    return ours, lambda: least_squares([*x, *(codes == np.arange(1, 200)[:, None])], y)


def groups():
    x, y, codes, file, formula = labelled(50_000, 2, 500)
    ours = upload(ROUTE, file, formula=formula, by="g")
    return ours, lambda: [least_squares(x[:, rows], y[rows]) for rows in codes == np.arange(500)[:, None]]


def clusters():
    x, y, codes, file, formula = labelled(200_000, 10, 2000)
    ours = upload(ROUTE, file, formula=formula, cluster="g")
    return ours, partial(least_squares, x, y, cov_type="cluster", cov_kwds={"groups": codes})


def robust_fit(loss, x, y):
    import statsmodels.api as sm
    from statsmodels.miscmodels.tmodel import TLinearModel

    design = np.column_stack([np.ones(len(y)), *x])
    if loss == "student_t":
        with redirect_stdout(io.StringIO()):
            return summary(TLinearModel(y, design).fit(method="bfgs", disp=False))
    return summary((sm.RLM if loss == "huber" else sm.QuantReg)(y, design).fit())


@glue.post("/robust/{loss}")
def glue_robust(loss: str, data: dict[str, list[float]]):
    *x, y = map(np.array, data.values())
    return robust_fit(loss, x, y)


def small_robust(loss):
    data = {name: column.round(4).tolist() for name, column in sample(200, 3, tails=3)[2].items()}
    return Post(ROUTE, {"data": data, "formula": "y ~ .", "loss": loss}), Post(f"/robust/{loss}", data)


def large_robust(loss):
    x, y, table = sample(100_000, 10, tails=3)
    return upload(ROUTE, arrow(table), formula="y ~ .", loss=loss), partial(robust_fit, loss, x, y)


@cache
def kept_fit(p):
    """The glue service has its fit in memory, while Galton is sent the Model each time."""
    import statsmodels.api as sm

    x, y, _ = sample(1000, p)
    return sm.OLS(y, sm.add_constant(x.T)).fit()


def bands(x):
    found = kept_fit(len(x)).get_prediction(np.column_stack([np.ones(len(x[0])), *x]))
    values = [found.predicted_mean, found.se_mean, *found.conf_int().T, *found.conf_int(obs=True).T]
    return dict(zip(["estimate", "std_error", "conf_low", "conf_high", "pred_low", "pred_high"], values, strict=True))


@glue.post("/bands")
def glue_bands(data: dict[str, list[float]]):
    return {name: values.tolist() for name, values in bands(list(data.values())).items()}


@glue.post("/bands-as-arrow")
def glue_bands_as_arrow(data: UploadFile):
    return Response(arrow(bands(arrow_columns(data))))


def predictions(n, p):
    from galton.api.regression.linear import LinearRequest, fit_linear_model
    from galton.api.replies.encoder import encode
    from galton.engine.table import Table

    fit = fit_linear_model(LinearRequest(data=Table.of(sample(1000, p)[2]), formula="y ~ ."))
    model, new = json.loads(b"".join(encode(fit.model))), sample(n, p)[2]
    del new["y"]
    if n < 1000:
        return Post("/regression/predict", {"model": model, "data": new}), Post("/bands", new)
    return upload("/regression/predict?format=arrow", arrow(new), model=model), upload("/bands-as-arrow", arrow(new))


def cases():
    service, peer = "glue, statsmodels", "statsmodels"
    yield Case("Line, 100 rows", service, partial(line, 100), target=4, throughput=True)
    yield Case("Line, 1e6 rows of JSON", service, partial(line, 1_000_000), target=3)
    yield Case("Least squares, 1e6 x 20 as Arrow", service, tall, target=4)
    yield Case("Least squares, 1e4 x 10", peer, partial(plain, 10_000, 10))
    yield Case("Least squares, 5,000 x 500", peer, partial(plain, 5000, 500))
    yield Case("Polynomial of degree 12, 2e5 rows", peer, polynomial)
    yield Case("200 categories, 5e4 rows", peer, categories)
    yield Case("500 groups of 100 rows", peer, groups)
    yield Case("HC3 errors, 2e5 x 10", peer, partial(plain, 200_000, 10, std_errors="hc3"))
    yield Case("Clustered errors, 2e5 x 10", peer, clusters)
    for loss in ("huber", "laplace", "student_t"):
        yield Case(f"Loss {loss}, 200 x 3", service, partial(small_robust, loss))
        yield Case(f"Loss {loss}, 1e5 x 10", peer, partial(large_robust, loss))
    yield Case("Predict 10 rows", service, partial(predictions, 10, 3), throughput=True)
    yield Case("Predict 1e6 x 10 as Arrow", service, partial(predictions, 1_000_000, 10))
