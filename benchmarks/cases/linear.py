"""Linear fits and their predictions. statsmodels is given arrays, which is its quickest way in."""

from functools import partial

import numpy as np
from fastapi import APIRouter, UploadFile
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


@glue.post("/least-squares")
def glue_least_squares(data: UploadFile):
    import pyarrow as pa

    *x, y = (column.to_numpy() for column in pa.ipc.open_stream(data.file.read()).read_all().columns)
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


def robust(loss, n, p):
    import statsmodels.api as sm
    from statsmodels.miscmodels.tmodel import TLinearModel

    x, y, table = sample(n, p, tails=3)
    design = sm.add_constant(x.T)
    peers = {
        "huber": lambda: sm.RLM(y, design).fit(),
        "laplace": lambda: sm.QuantReg(y, design).fit(),
        "student_t": lambda: TLinearModel(y, design).fit(method="bfgs", disp=False),
    }
    return upload(ROUTE, arrow(table), formula="y ~ .", loss=loss), lambda: summary(peers[loss]())


def predictions(n, p):
    import orjson
    import statsmodels.api as sm

    from galton.api.replies.encoder import encode
    from galton.engine.regression.fit import Wanted
    from galton.engine.regression.formula import read_formula
    from galton.engine.regression.linear.fitting import fit_linear
    from galton.engine.regression.noise import ErrorSpec
    from galton.engine.table import Table

    x, y, columns = sample(1000, p)
    table = Table.of(columns)
    ours = fit_linear(read_formula("y ~ .", table), table, ErrorSpec(), Wanted())
    theirs, (new, _, new_columns) = sm.OLS(y, sm.add_constant(x.T)).fit(), sample(n, p)
    request = upload("/regression/predict", arrow(new_columns), model=orjson.loads(b"".join(encode(ours.model))))
    request.accept = "application/vnd.apache.arrow.stream"
    return request, lambda: theirs.get_prediction(sm.add_constant(new.T)).summary_frame()


def cases():
    service, peer = "glue, statsmodels", "statsmodels"
    yield Case("Line, 100 rows", service, partial(line, 100), target=4, throughput=True)
    yield Case("Line, 1e6 rows of JSON", service, partial(line, 1_000_000), target=3)
    yield Case("Least squares, 1e6 x 20 as Arrow", service, tall, target=4)
    yield Case("Least squares, 1e4 x 10", peer, partial(plain, 10_000, 10))
    yield Case("Least squares, 5,000 x 500", peer, partial(plain, 5000, 500))
    yield Case("200 categories, 5e4 rows", peer, categories)
    yield Case("500 groups of 100 rows", peer, groups)
    yield Case("HC3 errors, 2e5 x 10", peer, partial(plain, 200_000, 10, std_errors="hc3"))
    yield Case("Clustered errors, 2e5 x 10", peer, clusters)
    for loss in ("huber", "laplace", "student_t"):
        yield Case(f"Loss {loss}, 200 x 3", peer, partial(robust, loss, 200, 3))
        yield Case(f"Loss {loss}, 1e5 x 10", peer, partial(robust, loss, 100_000, 10))
    yield Case("Predict 10 rows", peer, partial(predictions, 10, 3))
    yield Case("Predict 1e6 x 10 as Arrow", peer, partial(predictions, 1_000_000, 10))
