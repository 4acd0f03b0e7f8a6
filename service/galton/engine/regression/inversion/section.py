"""A smooth Model along one predictor, with the others held."""

import math
from dataclasses import dataclass, replace

import numpy as np

from galton.engine.errors import Refusal, listed, quoted, suggestion
from galton.engine.model import Model
from galton.engine.regression.formula import names_only
from galton.engine.regression.norms import hypot
from galton.engine.regression.predictors import Predictor
from galton.engine.regression.smooth import SmoothModel
from galton.engine.run import run
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Column, Table

_NEARLY_INFINITE = 1e300


@dataclass(frozen=True)
class Section:
    model: SmoothModel
    variable: Predictor
    at: Table
    """One row, of the other columns."""

    def table(self, x: Floats) -> Table:
        held = {name: replace(one, values=np.full(x.size, one.values[0])) for name, one in self.at.columns.items()}
        return Table({**held, self.variable.name: Column(x)}, x.size, field="at")

    def values(self, x: Floats) -> Floats:
        """NaN where the curve is not finite."""

        def block(rows: slice) -> Floats:
            return self.model.inverse_link(self._linearized(x[rows])[0])[0]

        values = np.concatenate([np.empty(0), *run(block, self.model.blocks(x.size))])
        return np.where(np.isfinite(values), values, np.nan)

    def band(self, x: Floats, confidence: float, replicates: int | None) -> Matrix:
        """The low end, high end and standard error of the mean of so many new observations, or of the curve."""

        def block(rows: slice) -> Matrix:
            bands = self.model.bands(table := self.table(x[rows]), confidence, replicates or 1)
            if replicates is None:
                return bands[[2, 3, 1]]
            scatter = self.model.noise_sd(table, bands[0], confidence) / math.sqrt(replicates)
            return np.array([*bands[4:], hypot(bands[1], scatter)])

        return np.hstack([np.empty((3, 0)), *run(block, self.model.blocks(x.size))])

    def overflows(self, x: Floats) -> bool:
        """Whether a step of the curve reaches the end of the range of doubles at any of these points."""
        try:
            with np.errstate(over="raise", under="raise"):
                self.values(x)
        except FloatingPointError:
            return True
        # Kernels and BLAS raise nothing, so a design's powers are judged by their size.
        sizes = np.abs(np.vstack(self._linearized(x)))
        return bool(((sizes > _NEARLY_INFINITE) & (sizes < np.inf)).any())

    def _linearized(self, x: Floats) -> tuple[Floats, Matrix]:
        return self.model.linearized(self.model.inputs(self.table(x)))


def section_of(model: Model, variable: str | None, at: Table) -> Section:
    if not isinstance(model, SmoothModel):
        detail = f"A Model of kind '{model.kind}' has no smooth curve to invert."
        raise Refusal(f"{detail} Send that of a linear, nonlinear, GLM or penalized fit.", "invalid_model", "#/model")
    numeric = {one.name: one for one in model.predictors if -np.inf < one.ends[0] <= one.ends[1] < np.inf}
    if not numeric:
        raise Refusal("The Model has no numeric predictor to solve for.", "invalid_model", "#/model")
    if variable is None:
        if len(free := [name for name in numeric if at.find(name) is None]) != 1:
            detail = (
                f"Say with `variable` which of {listed(free or numeric)} to solve for, and give the others in `at`."
            )
            raise Refusal(detail, pointer="#/variable")
        [variable] = free
    variable = names_only(numeric).find(variable) or variable
    if variable not in numeric:
        detail = f"{quoted(variable)} is not a numeric predictor of the Model. {suggestion(variable, numeric)}"
        raise Refusal(detail, pointer="#/variable")
    if at.find(variable) is not None:
        raise Refusal(f"{quoted(variable)} is what is solved for. Take it out of `at`.", pointer="#/at")
    others = [one for one in model.predictors if one.name != variable]
    if lacking := [one.name for one in others if at.find(one.name) is None]:
        raise Refusal(f"Give the value of {listed(lacking)} in `at`.", pointer="#/at")
    for one in others:
        if one.warn_of_novelty(at) is not None:
            raise Refusal(f"In `at`, {quoted(one.name)} must be one of {listed(one.levels or ())}.", pointer="#/at")
    return Section(model, numeric[variable], at)
