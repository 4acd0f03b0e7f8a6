"""What each loss makes of residuals that are already multiplied by the square roots of their weights."""

import math
from typing import ClassVar, Literal

import numpy as np
from scipy import optimize, special
from scipy.linalg import blas

from galton.engine.regression.noise import Loss
from galton.engine.shapes import Floats

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_NORMAL_MAD = 0.6745  # rounded as in R's rlm


class Errors:
    """Normal errors, and the base of the others. `update` estimates what the other methods use."""

    shape: ClassVar[Literal["normal", "laplace", "student_t"]] = "normal"
    df: float | None = None

    def __init__(self, rank: int) -> None:
        self.rank, self.scale, self.known = rank, math.nan, False

    @property
    def parameters(self) -> int:
        """How many numbers are estimated besides the coefficients."""
        return 0 if self.known else 1

    def update(self, residuals: Floats, known_sd: float | None) -> None:
        self.known = known_sd is not None
        self.scale = self._estimate_scale(residuals) if known_sd is None else known_sd

    def weights(self, residuals: Floats) -> Floats | None:
        """The weights under which least squares moves towards this loss's minimum."""
        return None

    def log_likelihood(self, residuals: Floats) -> float:
        n = residuals.size
        squares = float(np.square(residuals / self.scale).sum()) if self.known else n
        return -n * (math.log(self.scale) + _LOG_ROOT_TWO_PI) - squares / 2

    def spread(self, residuals: Floats) -> float:
        """The square root of the factor that turns the inverse of X'WX into the covariance."""
        return self.scale * self._small_sample_factor(residuals.size)

    def observation_scale(self, n: int) -> float:
        return self.scale * self._small_sample_factor(n)

    def _estimate_scale(self, residuals: Floats) -> float:
        return float(blas.dnrm2(residuals)) / math.sqrt(residuals.size)

    def _small_sample_factor(self, n: int) -> float:
        return 1.0 if self.known else math.sqrt(n / (n - self.rank))


class Huber(Errors):
    """As `rlm` in R's MASS. The likelihood is that of Huber's least favourable density."""

    CORNER = 1.345

    def weights(self, residuals: Floats) -> Floats:
        corner = self.CORNER * self.scale
        return corner / np.maximum(np.abs(residuals), corner)

    def log_likelihood(self, residuals: Floats) -> float:
        sizes, corner = np.abs(residuals) / self.scale, self.CORNER
        clipped = np.minimum(sizes, corner)
        area = math.sqrt(2 * math.pi) * math.erf(corner / math.sqrt(2)) + 2 * math.exp(-(corner**2) / 2) / corner
        return -sizes.size * math.log(self.scale * area) - float(clipped @ (sizes - clipped / 2))

    def spread(self, residuals: Floats) -> float:
        """Huber (1981), section 7.6."""
        n, sizes = residuals.size, np.abs(residuals) / self.scale
        if self.known:
            inside = math.erf(self.CORNER / math.sqrt(2))
            squares = special.chdtr(3, self.CORNER**2) + self.CORNER**2 * (1 - inside)
            return self.scale * math.sqrt(squares) / inside
        inside, clipped = np.count_nonzero(sizes <= self.CORNER) / n, np.minimum(sizes, self.CORNER)
        correction = 1 + self.rank * (1 - inside) / ((n - 1) * inside)
        return self.scale * math.sqrt(clipped @ clipped / (n - self.rank)) * correction / inside

    def _estimate_scale(self, residuals: Floats) -> float:
        return _median(np.abs(residuals)) / _NORMAL_MAD


class Laplace(Errors):
    shape = "laplace"

    def update(self, residuals: Floats, known_sd: float | None) -> None:
        super().update(residuals, known_sd and known_sd / math.sqrt(2))

    def weights(self, residuals: Floats) -> Floats:
        return self.scale / np.maximum(np.abs(residuals), 1e-9 * self.scale)

    def log_likelihood(self, residuals: Floats) -> float:
        return -residuals.size * math.log(2 * self.scale) - float(np.abs(residuals).sum()) / self.scale

    def spread(self, residuals: Floats) -> float:
        """From the density of the residuals at their median (McKean and Schrader 1984), whatever their family."""
        if self.known:
            return self.scale
        free = np.sort(residuals[np.argpartition(np.abs(residuals), self.rank - 1)[self.rank :]])
        n, reach = free.size, 1.96
        place = max(round((n + 1) / 2 - reach * math.sqrt(n) / 2), 1)
        width = float(free[-place] - free[place - 1])
        # Ties leave no width to measure.
        return (
            math.sqrt(residuals.size) * width / (2 * reach) if width > 1e-9 * self.scale else super().spread(residuals)
        )

    def _estimate_scale(self, residuals: Floats) -> float:
        return float(np.abs(residuals).mean())


class StudentT(Errors):
    """The scale and the degrees of freedom are estimated too (Lange, Little and Taylor 1989)."""

    shape = "student_t"
    df: float = 4.0
    MOST_DF = 1e4

    @property
    def parameters(self) -> int:
        return super().parameters + 1

    def update(self, residuals: Floats, known_sd: float | None) -> None:
        self.known = known_sd is not None
        unit = known_sd or (self.scale if self.scale > 0 else _median(np.abs(residuals)) / _NORMAL_MAD)
        if unit == 0:
            self.scale = 0.0
            return
        squares, n = np.square(residuals / unit), residuals.size

        def cost(point: Floats) -> float:
            df = math.exp(point[1])
            log_scale = math.log1p(-2 / df) / 2 if self.known else point[0]
            return log_scale - _mean_log_density(squares * math.exp(-2 * log_scale), df)

        # With fewer degrees of freedom the likelihood grows without bound around `rank` rows.
        least = 2.05 if self.known else max(1, 2 * self.rank / (n - self.rank))
        bounds = [(-20, 20), (math.log(least), math.log(self.MOST_DF))]
        found = optimize.minimize(cost, [0, math.log(self.df)], bounds=bounds, tol=1e-14).x
        self.df = math.exp(found[1])
        self.scale = unit * (math.sqrt(1 - 2 / self.df) if self.known else math.exp(found[0]))

    def weights(self, residuals: Floats) -> Floats:
        return (self.df + 1) / (self.df + np.square(residuals / self.scale))

    def log_likelihood(self, residuals: Floats) -> float:
        return residuals.size * (_mean_log_density(np.square(residuals / self.scale), self.df) - math.log(self.scale))

    def spread(self, residuals: Floats) -> float:
        return super().spread(residuals) * math.sqrt((self.df + 3) / (self.df + 1))


def _mean_log_density(squares: Floats, df: float) -> float:
    return -special.betaln(df / 2, 0.5) - math.log(df) / 2 - (df + 1) / 2 * float(np.log1p(squares / df).mean())


def _median(values: Floats) -> float:
    """Reorders `values`. It is several times quicker than NumPy's."""
    half = values.size // 2
    values.partition(half)
    return float(values[half] if values.size % 2 else (values[half] + values[:half].max()) / 2)


ERRORS: dict[Loss, type[Errors]] = {"squared": Errors, "huber": Huber, "laplace": Laplace, "student_t": StudentT}
