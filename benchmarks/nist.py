"""Correct digits on NIST's regression sets, and times with no start: `python -m benchmarks.nist FOLDER`.

Every `.dat` file in or below the folder is read, and those of other procedures than regression are passed over.
"""

import re
import statistics
import sys
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from scipy import optimize
from statsmodels.miscmodels.nonlinls import NonlinearLS

from benchmarks.accuracy import nist_linear
from galton.engine.errors import Refusal
from galton.engine.regression.fit import Wanted
from galton.engine.regression.noise import ErrorSpec
from galton.engine.regression.nonlinear.curve import read_curve
from galton.engine.regression.nonlinear.equation import equation_of
from galton.engine.regression.nonlinear.fitting import Options, fit_curve
from galton.engine.table import Table

CERTIFIED_DIGITS = 11


class NonlinearSet:
    def __init__(self, path):
        head, _, data = path.read_text().rpartition("Data:")
        names, *rows = data.splitlines()
        self.name, self.columns = path.stem, dict(zip(names.split(), np.loadtxt(rows).T.copy(), strict=True))
        left, right = re.search(r"^ +(y|log\[y\]) += (.*?)\+ +e\s*$", head, re.DOTALL | re.MULTILINE).groups()
        self.formula = (
            " ".join(f"{left} ~ {right}".split()).replace("[", "(").replace("]", ")").replace("arctan", "atan")
        )
        rows = re.findall(r"^ +(b\d) = +(\S+) +(\S+) +(\S+)", head, re.MULTILINE)
        self.parameters = tuple(name for name, *_ in rows)
        *self.starts, self.certified = np.array([values for _, *values in rows], float).T
        self.rss = float(re.search(r"Residual Sum of Squares: +(\S+)", head)[1])
        self.table = Table.of(self.columns)
        self.curve = read_curve(self.formula, self.table)
        self.y = self.curve.response.numbers(self.table)
        self.program = equation_of(self.curve.text, tuple(self.curve.variables), self.parameters).value

    def predict(self, point):
        return self.program(self.columns | dict(zip(self.parameters, point, strict=True)))[0]

    def galton(self, start=None):
        options = Options(start={} if start is None else dict(zip(self.parameters, start, strict=True)))
        fit = fit_curve(self.curve, self.table, ErrorSpec(), Wanted(), options)
        estimates = {one.term: one.estimate for one in fit.coefficients}
        return np.array([estimates[name] for name in self.parameters])

    def scipy(self, start):
        return optimize.curve_fit(lambda _, *point: self.predict(point), None, self.y, start)[0]

    def statsmodels(self, start):
        model = NonlinearLS(self.y, np.zeros((self.y.size, len(start))))
        model._predict = self.predict
        return model.fit_minimal(start)[0]

    def evolution(self):
        """In a box from 0 to twice the starts or the answer, on the answer's side. `curve_fit` finishes."""
        reach = 2 * np.abs([*self.starts, self.certified]).max(axis=0) * np.sign(self.certified)
        box = np.sort([0 * reach, reach], axis=0).T
        found = optimize.differential_evolution(self.loss, box, rng=0, vectorized=True, updating="deferred")
        with suppress(RuntimeError):
            return self.scipy(found.x)
        return found.x

    def loss(self, points):
        return np.fmin(np.square(self.y - self.predict(points[..., None])).sum(axis=-1), 1e300)

    def digits(self, solve, start):
        try:
            error = np.abs(solve(start) / self.certified - 1).max()
        except (Refusal, RuntimeError):
            return 0.0
        return float(np.clip(np.nan_to_num(-np.log10(error)), 0, CERTIFIED_DIGITS)) + 0

    def timed(self, solve):
        """Seconds, and whether the certified minimum was reached."""
        began = time.perf_counter()
        point = solve()
        return time.perf_counter() - began, self.loss(point) <= self.rss * (1 + 1e-6) + 1e-22


def print_table(head, rows):
    for row in [head, ["---"] * len(head), *rows]:
        print("|", " | ".join(row), "|")
    print()


def report_nonlinear(sets):
    rows, times = [], {"Galton": [], "differential_evolution": []}
    for one in sets:
        digits = [map(partial(one.digits, solve), one.starts) for solve in (one.galton, one.scipy, one.statsmodels)]
        rows.append([one.name, *(", ".join(f"{value:.1f}" for value in pair) for pair in digits)])
        for outcomes, solve in zip(times.values(), (one.galton, one.evolution), strict=True):
            outcomes.append(outcome := one.timed(solve))
            rows[-1].append(f"{1000 * outcome[0]:.0f} ms" + ("" if outcome[1] else ", missed"))
    print_table(["Set", "Galton", "SciPy", "statsmodels", *(f"No start: {name}" for name in times)], rows)
    for name, outcomes in times.items():
        seconds, reached = zip(*outcomes, strict=True)
        median = statistics.median(seconds)
        print(f"{name}: {sum(reached)} of {len(sets)}, median {median:.3f} s, most {max(seconds):.2f} s")


def main(folder):
    paths = sorted(Path(folder).rglob("*.dat"))
    if linear := [path for path in paths if "Linear Least Squares" in path.read_text()]:
        print_table(
            ["Set", "Galton", "SciPy", "statsmodels", "Galton's standard errors"], map(nist_linear.row_for, linear)
        )
    if nonlinear := [path for path in paths if "Nonlinear Least Squares" in path.read_text()]:
        report_nonlinear([NonlinearSet(path) for path in nonlinear])


if __name__ == "__main__":
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    main(sys.argv[1])
