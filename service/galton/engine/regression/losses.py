"""What each loss makes of residuals that are already multiplied by the square roots of their weights."""

import math
from typing import ClassVar, Literal

import numpy as np
from scipy import special
from scipy.linalg import blas

from galton.engine.estimate import critical_value
from galton.engine.shapes import Floats

Loss = Literal["squared", "huber", "laplace", "student_t"]
Shape = Literal["normal", "huber", "laplace", "student_t"]

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_NORMAL_MAD = 0.6745  # rounded as in R's rlm


class Errors:
    """Normal errors, and the base of the others. `update` estimates what the other methods use."""

    shape: ClassVar[Shape] = "normal"
    df: float | None = None

    def __init__(self, rank: int) -> None:
        self.rank, self.scale, self.known = rank, math.nan, False

    @classmethod
    def reach(cls, confidence: float, df: float | None) -> float:
        """How many scales from the centre hold this share of the errors."""
        return critical_value(confidence, df or math.inf)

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

    def spread(self, residuals: Floats, floor: float) -> float:
        """The square root of the factor that turns the inverse of X'WX into the covariance.

        Residuals closer together than `floor` are ties.
        """
        return self.scale * self._small_sample_factor(residuals.size)

    def interval_df(self, n: int) -> float:
        """The degrees of freedom that an estimated scale has."""
        return n - self.rank

    def observation_scale(self, n: int) -> float:
        return self.scale * self._small_sample_factor(n)

    def _estimate_scale(self, residuals: Floats) -> float:
        return float(blas.dnrm2(residuals)) / math.sqrt(residuals.size)

    def _small_sample_factor(self, n: int) -> float:
        return 1.0 if self.known else math.sqrt(n / (n - self.rank))


class Huber(Errors):
    """As `rlm` in R's MASS. The likelihood is that of Huber's least favourable density."""

    shape = "huber"
    CORNER = 1.345
    CENTRAL_AREA = math.sqrt(2 * math.pi) * math.erf(CORNER / math.sqrt(2))
    AREA = CENTRAL_AREA + 2 * math.exp(-(CORNER**2) / 2) / CORNER

    @classmethod
    def reach(cls, confidence: float, df: float | None) -> float:
        if (area := confidence * cls.AREA) < cls.CENTRAL_AREA:
            return critical_value(area / math.sqrt(2 * math.pi))
        return cls.CORNER / 2 - math.log((1 - confidence) * cls.AREA * cls.CORNER / 2) / cls.CORNER

    def weights(self, residuals: Floats) -> Floats:
        corner = self.CORNER * self.scale
        return corner / np.maximum(np.abs(residuals), corner)

    def log_likelihood(self, residuals: Floats) -> float:
        sizes = np.abs(residuals) / self.scale
        clipped = np.minimum(sizes, self.CORNER)
        return -sizes.size * math.log(self.scale * self.AREA) - float(clipped @ (sizes - clipped / 2))

    def spread(self, residuals: Floats, floor: float) -> float:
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
        return _mad_scale(residuals)


class Laplace(Errors):
    shape = "laplace"

    @classmethod
    def reach(cls, confidence: float, df: float | None) -> float:
        return -math.log1p(-confidence)

    def update(self, residuals: Floats, known_sd: float | None) -> None:
        super().update(residuals, known_sd and known_sd / math.sqrt(2))

    def weights(self, residuals: Floats) -> Floats:
        return self.scale / np.maximum(np.abs(residuals), 1e-9 * self.scale)

    def log_likelihood(self, residuals: Floats) -> float:
        return -residuals.size * math.log(2 * self.scale) - float(np.abs(residuals).sum()) / self.scale

    def spread(self, residuals: Floats, floor: float) -> float:
        """From the density of the residuals at their median (McKean and Schrader 1984), whatever their family."""
        if self.known:
            return self.scale
        free = np.sort(residuals[np.argpartition(np.abs(residuals), self.rank - 1)[self.rank :]])
        n = free.size
        place = max(round((n + 1) / 2 - critical_value(0.95) * math.sqrt(n) / 2), 1)
        width = float(free[-place] - free[place - 1])
        if width <= floor:  # ties leave nothing to measure
            return super().spread(residuals, floor)
        return width / 2 * n / (n + 1 - 2 * place)

    def _estimate_scale(self, residuals: Floats) -> float:
        return float(np.abs(residuals).mean())


class StudentT(Errors):
    """The scale and the degrees of freedom are estimated too (Lange, Little and Taylor 1989).

    A known sd is taken as the scale, so that heavy tails add to the stated errors and never shrink them.
    """

    shape = "student_t"
    df: float = 4.0
    MOST_DF = 1e4
    MOST_STEPS = 60

    @property
    def parameters(self) -> int:
        return super().parameters + 1

    def update(self, residuals: Floats, known_sd: float | None) -> None:
        """Newton's method in df and log(df * scale^2), which few sums over the rows serve."""
        self.known = known_sd is not None
        if known_sd:
            self.scale = known_sd
        elif not self.scale > 0:
            self.scale = _mad_scale(residuals)
        for _ in range(self.MOST_STEPS if self.scale else 0):
            df, scale = self._improved(residuals)
            moved = abs(math.log(df / self.df)) + abs(math.log(scale / self.scale))
            self.df, self.scale = df, scale
            if moved < 1e-3:  # the next step would be its square
                break

    def _improved(self, residuals: Floats) -> tuple[float, float]:
        df, n = self.df, residuals.size
        ratios = np.square(residuals / (self.scale * math.sqrt(df)))
        nearness = 1 / (1 + ratios)
        mean_log, near = float(np.log1p(ratios).sum()) / n, float(nearness.sum()) / n
        halves = np.array([df / 2, (df + 1) / 2])
        digammas, trigammas = special.digamma(halves).tolist(), special.zeta(2, halves).tolist()
        # Derivatives of the mean log-likelihood by df and by the width, log(df * scale^2).
        by_df, by_width = (digammas[1] - digammas[0] - mean_log) / 2, ((df + 1) * (1 - near) - 1) / 2
        by_df_twice, by_both = (trigammas[1] - trigammas[0]) / 4, (1 - near) / 2
        by_width_twice = min(-(df + 1) / 2 * (near - float(nearness.dot(nearness)) / n), -1e-12)
        if self.known:
            curvature = by_width_twice + df * (2 * by_both + by_df + df * by_df_twice)
            return min(max(df * math.exp(_ascent(by_width + df * by_df, curvature)), 1), self.MOST_DF), self.scale
        ridge = -by_both / by_width_twice
        slope = df * (by_df + ridge * by_width)
        step = _ascent(slope, df * df * (by_df_twice + ridge * by_both) + slope) if abs(by_width) < 0.1 else 0
        # With fewer degrees of freedom the likelihood grows without bound around `rank` rows.
        new = min(max(df * math.exp(step), 1, 2 * self.rank / (n - self.rank)), self.MOST_DF)
        widening = _ascent(by_width, by_width_twice) + min(ridge * df, 3) * math.log(new / df)
        return new, self.scale * math.exp(widening / 2) * math.sqrt(df / new)

    def weights(self, residuals: Floats) -> Floats:
        return (self.df + 1) / (self.df + np.square(residuals / self.scale))

    def log_likelihood(self, residuals: Floats) -> float:
        peak = -special.betaln(self.df / 2, 0.5) - math.log(self.df) / 2 - math.log(self.scale)
        return residuals.size * peak - (self.df + 1) / 2 * np.log1p(np.square(residuals / self.scale) / self.df).sum()

    def spread(self, residuals: Floats, floor: float) -> float:
        # Heavy tails let the fit pass close to `rank` rows, which shrinks the scale more than under the normal.
        unshrunk = self.scale * self._small_sample_factor(residuals.size) ** ((self.df + 3) / self.df)
        return unshrunk * math.sqrt((self.df + 3) / (self.df + 1))

    def interval_df(self, n: int) -> float:
        """Each row tells df / (df + 3) as much about the scale as a normal one would."""
        return max((n - self.rank) * self.df / (self.df + 3), 1)


def _ascent(slope: float, curvature: float) -> float:
    """Newton's step uphill, of at most 1."""
    return slope / max(-curvature, abs(slope), 1e-300)


def _mad_scale(residuals: Floats) -> float:
    """One partition is several times quicker than NumPy's median."""
    sizes, half = np.abs(residuals), residuals.size // 2
    sizes.partition(half)
    return float(sizes[half] if sizes.size % 2 else (sizes[half] + sizes[:half].max()) / 2) / _NORMAL_MAD


ERRORS: dict[Loss, type[Errors]] = {"squared": Errors, "huber": Huber, "laplace": Laplace, "student_t": StudentT}
SHAPES = {errors.shape: errors for errors in ERRORS.values()}
