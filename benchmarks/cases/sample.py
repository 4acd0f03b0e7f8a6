from functools import partial

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel
from scipy import stats

from benchmarks.cases.evaluate import MEMBERS
from benchmarks.harness import Case, Post

glue = APIRouter()


class GlueSample(BaseModel):
    family: str
    parameters: list[int | float]
    n: int


class GlueDraws(BaseModel):
    """With a declared reply FastAPI writes JSON at its fastest."""

    values: list[float]
    counts: list[int]
    edges: list[float]


def draw(name, arguments, n):
    values = getattr(stats, name).rvs(*arguments, size=n, random_state=np.random.default_rng(1))
    return values, *np.histogram(values, 50)


@glue.post("/sample")
def glue_sample(request: GlueSample) -> GlueDraws:
    values, counts, edges = draw(request.family, request.parameters, request.n)
    return GlueDraws.model_construct(values=values.tolist(), counts=counts.tolist(), edges=edges.tolist())


def request(family, n, **options):
    distribution = {"family": family, "parameters": MEMBERS[family][0]}
    return Post("/distributions/sample", {"distribution": distribution, "n": n, "seed": 1, "bins": 50, **options})


def as_json(family, n):
    _, name, arguments = MEMBERS[family]
    return request(family, n), Post("/sample", {"family": name, "parameters": arguments, "n": n})


def histogram_only(family):
    return request(family, 10**6, return_values=False), partial(draw, *MEMBERS[family][1:], 10**6)


def cases():
    for family in MEMBERS:
        case = partial(Case, peer_name="glue, scipy.stats", family=family)
        yield case("Return 100 draws", sides=partial(as_json, family, 100), throughput=True)
        yield case("Return 1e4 draws", sides=partial(as_json, family, 10**4))
        yield case("Return 1e6 draws", sides=partial(as_json, family, 10**6), target=3)
        yield case("Histogram of 1e6 draws", peer_name="scipy.stats", sides=partial(histogram_only, family))
