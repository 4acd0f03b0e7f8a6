"""The choice among several models."""

from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from galton.api.fields import Seed, whole
from galton.api.regression.requests import QUICK_COLUMNS, FitRequest, FoldCount
from galton.api.route import compute
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.comparison.contenders import of_curves, of_degrees, of_formulas
from galton.engine.regression.comparison.depths import compare_depths
from galton.engine.regression.comparison.results import Comparison, Criterion
from galton.engine.regression.comparison.scoring import compare
from galton.engine.regression.formula import read_formula
from galton.engine.regression.trees.problem import pose

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE = {
    "data": {"x": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], "y": [1.2, 1.4, 3.3, 5.2, 9.4, 13.1, 19.3, 25.2, 33.4, 41.2]},
    "degrees": [1, 2, 3],
    "seed": 1,
}


class CompareRequest(FitRequest):
    degrees: list[Annotated[int, *whole(0, LIMITS.term_degree)]] = Field(
        default_factory=list, max_length=LIMITS.candidates
    )
    """Polynomials in `x`."""
    curves: list[str] = Field(default_factory=list, max_length=LIMITS.candidates)
    """Curves in `x`, by their names in `/regression/curves`. A nonlinear formula will do too."""
    formulas: list[str] = Field(default_factory=list, max_length=LIMITS.candidates)
    """Formulas with one response, as `/regression/linear` takes them or, with parameters, `/regression/nonlinear`."""
    depths: list[Annotated[int, *whole(0)]] = Field(default_factory=list, max_length=LIMITS.candidates)
    """Trees of `formula`, each grown to at most this depth. They are compared among themselves, by `cv`."""
    formula: str | None = None
    """The formula of the trees, for `depths`."""
    x: str = "x"
    """The predictor's column, for `degrees` and `curves`."""
    y: str = "y"
    """The response's column, for `degrees` and `curves`."""
    criterion: Criterion | None = None
    """What decides: by default `bic`, and for `depths` always `cv`."""
    folds: FoldCount = 10
    seed: Seed

    @property
    def count(self) -> int:
        return len(self.degrees) + len(self.curves) + len(self.formulas)

    def is_quick(self) -> bool:
        few = self.count == len(self.degrees) and 0 < self.count <= 5 and max(self.degrees) < QUICK_COLUMNS
        return few and self.rows <= 500 and self.folds <= 20

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        if bool(self.depths) != (self.formula is not None):
            raise ValueError("`depths` and `formula` go together; other candidates are listed in `formulas`")
        if self.depths and (self.count or self.criterion not in (None, "cv")):
            raise ValueError("`depths` are compared with each other alone, and by the criterion `cv`")
        if not (self.count or self.depths):
            raise ValueError("give the candidates as `degrees`, `curves` or `formulas`, or as `depths` of a tree")
        return self


@compute(router, "/compare", EXAMPLE)
def compare_models(request: CompareRequest) -> Comparison:
    """Score several models on the same rows, and return the best."""
    table, wanted, folds, seed = request.data, request.wanted, request.folds, request.seed
    if request.formula is not None:
        problem = pose(read_formula(request.formula, table), table)
        return compare_depths(problem, request.depths, wanted, folds=folds, seed=seed)
    require_at_most(request.count * min(folds, table.n), LIMITS.fold_fits, "fits (candidates times folds)", "#/folds")
    contenders = [
        *of_degrees(request.degrees, request.x, request.y, table),
        *of_curves(request.curves, request.x, request.y, table),
        *of_formulas(request.formulas, table),
    ]
    return compare(contenders, table, request.criterion or "bic", wanted, folds=folds, seed=seed)
