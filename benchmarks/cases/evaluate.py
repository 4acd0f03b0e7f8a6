from fastapi import APIRouter
from pydantic import BaseModel
from scipy import stats

from benchmarks.harness import Case, Post

glue = APIRouter()


class GlueEvaluate(BaseModel):
    family: str
    parameters: list[float]
    x: list[float]


@glue.post("/evaluate")
def glue_evaluate(request: GlueEvaluate):
    frozen = getattr(stats, request.family)(*request.parameters)
    return {name: getattr(frozen, name)(request.x).tolist() for name in ("pdf", "cdf", "sf")}


def three_points():
    x, distribution = [-1.0, 0.3, 2.5], {"family": "normal", "parameters": {"mean": 1, "sd": 2}}
    ours = Post("/distributions/evaluate", {"distribution": distribution, "x": x})
    return ours, Post("/evaluate", {"family": "norm", "parameters": [1, 2], "x": x})


def cases():
    yield Case("Evaluate 3 points", "glue, scipy.stats", three_points, target=5, throughput=True)
