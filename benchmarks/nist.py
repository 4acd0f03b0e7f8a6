"""Correct digits on NIST's regression sets, and the search with no start: `python -m benchmarks.nist FOLDER`.

Every `.dat` file in or below the folder is read, and those of other procedures than regression are passed over.
"""

import re
import statistics
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from scipy import linalg, optimize
from statsmodels.miscmodels.nonlinls import NonlinearLS
from threadpoolctl import threadpool_limits

from galton.engine.errors import Refusal
from galton.engine.regression.fit import Wanted
from galton.engine.regression.formula import read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.noise import ErrorSpec
from galton.engine.regression.nonlinear.curve import read_curve
from galton.engine.regression.nonlinear.equation import equation_of
from galton.engine.regression.nonlinear.fitting import Options, fit_curve
from galton.engine.table import Table


def digits(found, certified, most):
    """The fewest among the values, and absolute where the truth is 0. NIST certifies `most`."""
    errors = np.abs(found - certified) / np.where(certified, np.abs(certified), 1)
    return f"{np.clip(np.nan_to_num(-np.log10(errors.max())), 0, most) + 0:.1f}"


def linear_row(path):
    head, _, data = path.read_text().rpartition("Data:")
    y, *x = np.loadtxt(data.splitlines()[1:]).T.copy()
    places, estimates, std_errors = np.array(re.findall(r"^ +B(\d+) +(\S+) +(\S+)", head, re.MULTILINE), float).T
    table = Table.of({"y": y} | {f"x{place}": column for place, column in enumerate(x)})
    if len(x) > 1:
        terms, design = ".", sm.add_constant(np.column_stack(x))
    else:
        terms, design = f"poly(x0, {places[-1]:g}) + {1 - places[0]:g}", x[0][:, None] ** places
    ours = fit_linear(read_formula(f"y ~ {terms}", table), table, ErrorSpec(), Wanted()).main_table()
    found = ours["estimate"], linalg.lstsq(design, y)[0], sm.OLS(y, design).fit().params
    return [path.stem, *(digits(one, estimates, 15) for one in found), digits(ours["std_error"], std_errors, 15)]


class NonlinearSet:
    def __init__(self, path):
        head, _, data = path.read_text().rpartition("Data:")
        names, *rows = data.splitlines()
        self.name, self.columns = path.stem, dict(zip(names.split(), np.loadtxt(rows).T.copy(), strict=True))
        left, right = re.search(r"^ +(y|log\[y\]) += (.*?)\+ +e\s*$", head, re.DOTALL | re.MULTILINE).groups()
        formula = " ".join(f"{left} ~ {right}".split()).replace("[", "(").replace("]", ")").replace("arctan", "atan")
        rows = re.findall(r"^ +(b\d) = +(\S+) +(\S+) +(\S+) +(\S+)", head, re.MULTILINE)
        self.parameters = tuple(name for name, *_ in rows)
        *self.starts, self.certified, self.std_errors = np.array([values for _, *values in rows], float).T
        self.rss = float(re.search(r"Residual Sum of Squares: +(\S+)", head)[1])
        self.table = Table.of(self.columns)
        self.curve = read_curve(formula, self.table)
        self.y = self.curve.response.numbers(self.table)
        self.program = equation_of(self.curve.text, tuple(self.curve.variables), self.parameters).value

    def predict(self, point):
        return self.program(self.columns | dict(zip(self.parameters, point, strict=True)))[0]

    def loss(self, points):
        return np.fmin(np.square(self.y - self.predict(points[..., None])).sum(axis=-1), 1e300)

    def galton(self, start=None, field="estimate"):
        options = Options(start={} if start is None else dict(zip(self.parameters, start, strict=True)))
        fit = fit_curve(self.curve, self.table, ErrorSpec(), Wanted(), options)
        values = {one.term: getattr(one, field) for one in fit.coefficients}
        return np.array([values[name] for name in self.parameters])

    def scipy(self, start):
        return optimize.curve_fit(lambda _, *point: self.predict(point), None, self.y, start)[0]

    def statsmodels(self, start):
        model = NonlinearLS(self.y, np.zeros((self.y.size, len(start))))
        model._predict = self.predict
        return model.fit_minimal(start)[0]

    def from_ones(self):
        return self.scipy(np.ones(self.certified.size))

    def evolution(self):
        """In a box from 0 to twice the starts or the answer, on the answer's side. `curve_fit` finishes."""
        reach = 2 * np.abs([*self.starts, self.certified]).max(axis=0) * np.sign(self.certified)
        box = np.sort([0 * reach, reach], axis=0).T
        found = optimize.differential_evolution(self.loss, box, rng=0, vectorized=True, updating="deferred")
        with suppress(RuntimeError):
            return self.scipy(found.x)
        return found.x

    def attempt(self, solve, *arguments):
        """NaN if it gives up."""
        with suppress(Refusal, RuntimeError):
            return solve(self, *arguments)
        return np.nan * self.certified

    def row(self):
        solvers = NonlinearSet.galton, NonlinearSet.scipy, NonlinearSet.statsmodels
        pairs = [[digits(self.attempt(one, start), self.certified, 11) for start in self.starts] for one in solvers]
        std_errors = self.attempt(NonlinearSet.galton, self.starts[0], "std_error")
        return [self.name, *map(", ".join, pairs), digits(std_errors, self.std_errors, 11)]


def search_row(label, solve, sets):
    seconds, missed = [], []
    for one in sets:
        began = time.perf_counter()
        point = one.attempt(solve)
        seconds.append(time.perf_counter() - began)
        if not one.loss(point) <= one.rss * (1 + 1e-6) + 1e-22:
            missed.append(one.name)
    times = f"{statistics.median(seconds):.3f}", f"{max(seconds):.2f}"
    return [label, f"{len(sets) - len(missed)} of {len(sets)}", ", ".join(missed), *times]


def print_table(head, rows):
    for row in [head, ["---"] * len(head), *rows]:
        print("|", " | ".join(row), "|")
    print()


def main(folder):
    paths, head = (
        sorted(Path(folder).rglob("*.dat")),
        ["Set", "Galton", "SciPy", "statsmodels", "Galton's standard errors"],
    )
    if linear := [path for path in paths if "Linear Least Squares" in path.read_text()]:
        print_table(head, map(linear_row, linear))
    if sets := [NonlinearSet(path) for path in paths if "Nonlinear Least Squares" in path.read_text()]:
        print_table(head, [one.row() for one in sets])
        searches = {
            "Galton": NonlinearSet.galton,
            "`differential_evolution`": NonlinearSet.evolution,
            "`curve_fit` from ones": NonlinearSet.from_ones,
        }
        rows = [search_row(label, solve, sets) for label, solve in searches.items()]
        print_table(["With no start", "Certified minimum", "Missed", "Median, s", "Most, s"], rows)


if __name__ == "__main__":
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    threadpool_limits(1)  # as in the server
    main(sys.argv[1])
