"""Whether a linear fit can be trusted: its influential rows, its collinearity and its residuals."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special
from scipy.linalg import lapack

from galton.engine.job import on_first_use, reserve
from galton.engine.regression.design.layout import NUMERIC
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.linear.semidefinite import squared_distance
from galton.engine.regression.norms import square, weighted_norm
from galton.engine.results import Described
from galton.engine.shapes import Floats, Matrix, Number

TestName = Literal["shapiro_wilk", "jarque_bera", "breusch_pagan", "durbin_watson"]

_MOST_FOR_SHAPIRO = 5000


@dataclass(frozen=True)
class ResidualTest(Described):
    """A test of the residuals. A small p-value speaks against the fit's assumption."""

    test: TestName
    """Which test it is."""
    statistic: Number = math.nan
    """Its statistic."""
    p_value: Number = math.nan
    """Its p-value."""


@dataclass(frozen=True)
class AnovaRow(Described):
    """What one term adds to those before it."""

    term: str
    """The term, or `residuals`."""
    df: int
    """Its degrees of freedom."""
    sum_of_squares: Number
    """The variation that it explains."""
    mean_square: Number
    """That over `df`."""
    f_statistic: Number | None = None
    """Its mean square over that of the residuals."""
    p_value: Number | None = None
    """The p-value of the F statistic."""


@dataclass(frozen=True)
class Diagnostics(Described):
    """Arrays have one entry for each row used."""

    leverage: Floats
    """How much each row's response moves its own fitted value, from 0 to 1."""
    vif: dict[str, Number]
    """How many times the other terms inflate each coefficient's variance."""
    normality: ResidualTest
    """Whether the errors are normal: Shapiro-Wilk up to 5,000 rows, then Jarque-Bera."""
    equal_variance: ResidualTest
    """Whether the errors' variance is free of the terms: Koenker's form of Breusch-Pagan."""
    independence: ResidualTest
    """Whether successive errors are uncorrelated: Durbin-Watson, two-sided."""
    cooks_distance: Floats | None = None
    """For least squares: how far the fit moves without each row."""
    studentized_residuals: Floats | None = None
    """For least squares: each residual over its standard error, judged without its row."""
    anova: list[AnovaRow] | None = None
    """For least squares: the sequential (type I) analysis of variance."""


def diagnose(projection: Projection, directions: Matrix, least_squares: bool, known_sd: float | None) -> Diagnostics:
    """`directions` are the coefficients as combinations of the effects, each a row of length 1."""
    matrix, residuals, df = projection.matrix, projection.residuals, projection.df
    reserve(8 * matrix.n * (4 * projection.rank + 10), "the diagnostics")
    basis = projection.whole_basis()
    leverage = np.einsum("ij,ij->j", basis, basis)
    leverage[leverage > 1 - Projection.LEAST_FREEDOM] = 1
    standardized = np.where(leverage < 1, residuals / np.sqrt(1 - leverage), np.nan)
    left_without = df - standardized**2
    studentized = standardized * np.sqrt((df - 1) / np.where(left_without > 1e-12 * df, left_without, np.nan))
    return Diagnostics(
        leverage,
        _inflations(projection, directions),
        _normality(residuals) if df > 1 else ResidualTest("shapiro_wilk"),
        _breusch_pagan(projection) if df > 1 else ResidualTest("breusch_pagan"),
        _durbin_watson(projection, basis) if df > 1 else ResidualTest("durbin_watson"),
        standardized**2 * leverage / (1 - leverage) / projection.rank if least_squares else None,
        studentized if least_squares else None,
        _anova(projection, known_sd or 1) if least_squares else None,
    )


def _inflations(projection: Projection, directions: Matrix) -> dict[str, float]:
    """The inverse of `directions` holds the terms in the basis, whose first member is the intercept if there is one."""
    first, names = int(projection.matrix.design.intercept), projection.matrix.design.names()
    inflations = np.full(len(names), np.nan)
    inflations[projection.kept] = np.square(lapack.dtrtri(directions[projection.kept])[0][first:]).sum(axis=0)
    return dict(zip(names[first:], inflations[first:].tolist(), strict=True))


def _normality(residuals: Floats) -> ResidualTest:
    test: TestName = "shapiro_wilk" if residuals.size <= _MOST_FOR_SHAPIRO else "jarque_bera"
    if not np.ptp(residuals) > 0:
        return ResidualTest(test)
    stats = on_first_use("scipy.stats")
    statistic, p_value = stats.shapiro(residuals) if test == "shapiro_wilk" else stats.jarque_bera(residuals)
    return ResidualTest(test, float(statistic), float(p_value))


def _breusch_pagan(projection: Projection) -> ResidualTest:
    """n times the R-squared of the squared residuals on a constant and the terms."""
    matrix, squares = projection.matrix, projection.residuals**2
    squares -= squares.mean()
    if not squares.std() > 1e-10:
        return ResidualTest("breusch_pagan")

    def gram_of(rows: slice) -> Matrix:
        basis = projection.root.T @ matrix.block(rows)
        block = np.vstack([basis, np.ones(basis.shape[1]), squares[rows]])
        return block @ block.T

    gram = np.asarray(sum(matrix.each_block(gram_of)))
    norms = np.sqrt(gram.diagonal())
    cosines = gram / norms / norms[:, None]
    r_squared, rank = squared_distance(cosines[-1, :-1], cosines[:-1, :-1], negligible=1e-11)
    if rank < 2:
        return ResidualTest("breusch_pagan")
    return ResidualTest("breusch_pagan", matrix.n * r_squared, float(special.chdtrc(rank - 1, matrix.n * r_squared)))


def _durbin_watson(projection: Projection, basis: Matrix) -> ResidualTest:
    """The p-value is from the beta distribution with the statistic's exact mean and variance, as in their paper."""
    n, df, steps = projection.matrix.n, projection.df, np.diff(basis)
    statistic = float(np.square(np.diff(projection.residuals)).sum()) / df
    products = np.asarray(sum(projection.matrix.each_block(lambda rows: steps[:, rows] @ steps[:, rows].T)))
    bends = np.diff(steps).ravel()
    mean = (2 * (n - 1) - products.trace()) / df
    trace_of_square = 6 * n - 8 - 2 * (bends @ bends + np.square(steps[:, [0, -1]]).sum()) + np.square(products).sum()
    variance = 2 * (trace_of_square - df * mean**2) / (df * (df + 2))
    size = mean * (4 - mean) / variance - 1
    low, high = size * mean / 4, size * (1 - mean / 4)
    tail = np.minimum(special.betainc(low, high, statistic / 4), special.betaincc(low, high, statistic / 4))
    return ResidualTest("durbin_watson", statistic, 2 * float(tail))


def _anova(projection: Projection, unit: float) -> list[AnovaRow]:
    design, df, sd = projection.matrix.design, projection.df, np.float64(projection.residual_sd)
    term_of = np.array(projection.matrix.layout.term_of)[projection.kept]
    rows = []
    for place in dict.fromkeys(term_of.tolist()):
        if term := design.terms[place]:
            effects = projection.effects[term_of == place]
            size = np.float64(weighted_norm(effects) / math.sqrt(effects.size))
            mean_square, ratio = square(size / unit), float((size / sd) ** 2) if sd > 0 else math.nan
            name = design.name_of(tuple((factor, NUMERIC) for factor in term))
            p_value = float(special.fdtrc(effects.size, df, ratio))
            rows.append(AnovaRow(name, effects.size, mean_square * effects.size, mean_square, ratio, p_value))
    variance = square(sd / unit)
    return [*rows, AnovaRow("residuals", df, variance * df if df else 0.0, variance)]
