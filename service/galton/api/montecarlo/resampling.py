"""The bootstrap route."""

from typing import Annotated

from fastapi import APIRouter

from galton.api.fields import Bins, Sample, TableRequest, whole
from galton.api.montecarlo.requests import SeededRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.bootstrap import Bootstrap, Method, bootstrap

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])

_QUICK_DRAWS, _QUICK_LENGTH = 2**19, 80


class BootstrapRequest(SeededRequest, TableRequest):
    data: Sample
    statistic: str
    """An expression over `mean median sd var sum min max quantile corr`, such as `mean(y, variant == 'B')`."""
    column: str | None = None
    """The column that `x` stands for in `statistic`. Not needed if only one is numeric."""
    resamples: Annotated[int, *whole(2, LIMITS.bootstrap_resamples)] = 9_999
    """How many times to resample the rows."""
    method: Method = "bca"
    """The interval: bias-corrected and accelerated, or plain percentiles."""
    strata: str | None = None
    """A column: resample within each of its levels, so that each keeps its number of rows."""
    bins: Bins = None

    def is_quick(self) -> bool:
        one_summary = self.statistic.count("(") <= 1 and len(self.statistic) <= _QUICK_LENGTH
        return one_summary and max(self.resamples, 1_000) * max(self.data.n, 16) <= _QUICK_DRAWS


@compute(
    router,
    "/bootstrap",
    {"data": [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487], "statistic": "mean(x)", "seed": 1},
)
def bootstrap_statistic(request: BootstrapRequest) -> Bootstrap:
    """Find the standard error and interval of any statistic, by resampling the rows."""
    return bootstrap(
        request.data,
        request.statistic,
        seed=request.seed,
        resamples=request.resamples,
        method=request.method,
        confidence=request.confidence,
        column=request.column,
        strata=request.strata,
        bins=request.bins,
    )
