"""Correct digits on NIST's linear sets: `python -m benchmarks.accuracy.nist_linear FOLDER_OF_DAT_FILES`."""

import re
import sys
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from scipy import linalg

from galton.engine.regression.fit import Wanted
from galton.engine.regression.formula import read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.noise import ErrorSpec
from galton.engine.table import Table


def digits(found, certified):
    """The fewest among the values, and absolute where the truth is 0."""
    errors = np.abs(found - certified) / np.where(certified, np.abs(certified), 1)
    return f"{np.clip(-np.log10(errors.max()), 0, 15) + 0:.1f}"


def row_for(path):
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
    return [path.stem, *(digits(one, estimates) for one in found), digits(ours["std_error"], std_errors)]


if __name__ == "__main__":
    np.seterr(all="ignore")
    print("| Set | Galton | SciPy | statsmodels | Galton's standard errors |\n|" + " --- |" * 5)
    for path in sorted(Path(sys.argv[1]).glob("*.dat")):
        print("|", " | ".join(row_for(path)), "|")
