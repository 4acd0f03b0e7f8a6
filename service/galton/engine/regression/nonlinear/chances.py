"""The random choices of the search, which lean towards what the best fit so far has missed."""

import numpy as np

from galton.engine.regression.nonlinear.patterns import periodogram
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.shapes import Floats, Ints

_MOST_ENDS = 8


class Chances:
    def __init__(self, problem: Problem, residuals: Floats, random: np.random.Generator) -> None:
        self.problem, self.random, self._residuals = problem, random, residuals
        self._misfit = np.cumsum(np.square(residuals) + 1e-300)
        self._spectra: dict[int, tuple[Floats, Floats]] = {}

    def rows(self, count: int) -> Ints:
        """For each guess: a row that tends to be badly fitted, any other row, and the ends of the data."""
        ends = self.problem.ends[:_MOST_ENDS]
        rows = self.random.integers(self.problem.n, size=(2 + len(ends), count))
        rows[0, ::2] = np.searchsorted(self._misfit[:-1], self.random.random(len(rows[0, ::2])) * self._misfit[-1])
        rows[2:] = np.array(ends)[:, None]
        return rows

    def radians(self, wave: int, count: int) -> Floats:
        """How far a wave might advance over the data: mostly as far as the residuals' strongest frequencies."""
        if wave not in self._spectra:
            radians, power = periodogram(self.problem.column_under(wave), self._residuals)
            self._spectra[wave] = radians, np.cumsum(np.square(power / (power.max() or 1)) + 1e-300)
        (radians, strength), share = self._spectra[wave], self.random.random(count)
        strong = radians[np.searchsorted(strength[:-1], share * strength[-1])]
        strong = np.abs(strong - radians[0] * self.random.uniform(-0.5, 0.5, count))
        # A square or an absolute value doubles a wave's frequency.
        return self.mixed(strong, strong, strong / 2, radians[-1] * share, 0.3 * (radians[-1] / 0.3) ** share)

    def mixed(self, *choices: Floats) -> Floats:
        """Each guess from one of these, at random."""
        count = len(choices[0])
        return np.array(choices)[self.random.integers(len(choices), size=count), np.arange(count)]

    def scatter(self, count: int, width: float, positive: float = 1) -> Floats:
        """Lognormal factors, of which a share is positive."""
        signs = np.where(self.random.random(count) < positive, 1, -1)
        return signs * np.exp(width * self.random.standard_normal(count))
