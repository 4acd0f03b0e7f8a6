"""How often the 95% intervals of a linear fit hold: `python -m benchmarks.accuracy.linear`."""

import numpy as np

from galton.engine.regression.fit import Wanted
from galton.engine.regression.formula import read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.noise import ErrorSpec
from galton.engine.table import Table

TRIALS = 2000
ERRORS = {
    "normal": lambda generator, n: generator.normal(size=n),
    "t(3)": lambda generator, n: generator.standard_t(3, n),
}


def coverage(loss, draw, n):
    """Of a slope in a fit of three coefficients, and of new observations."""
    generator, held = np.random.default_rng(1), np.zeros(2)
    for _ in range(TRIALS):
        a, b = generator.uniform(0, 10, (2, 2 * n))
        table = Table.of({"a": a, "b": b, "y": 1 + 2 * a + draw(generator, 2 * n)})
        seen, new = table.part(slice(n)), table.part(slice(n, None))
        fit = fit_linear(read_formula("y ~ a + b", seen), seen, ErrorSpec(loss=loss), Wanted(predict=new))
        slope, bands, y = fit.coefficients[1], fit.predictions, new.numbers("y")
        held += slope.conf_low < 2 < slope.conf_high, np.mean((bands.pred_low < y) & (y < bands.pred_high))
    return held / TRIALS


if __name__ == "__main__":
    np.seterr(all="ignore")
    settings = [(name, n) for n in (20, 100) for name in ERRORS]
    print("| Loss |", " | ".join(f"{name}, n = {n}" for name, n in settings), "|\n|" + " --- |" * 5)
    for loss in ("squared", "huber", "laplace", "student_t"):
        cells = ("{:.0%} / {:.0%}".format(*coverage(loss, ERRORS[name], n)) for name, n in settings)
        print(f"| `{loss}` |", " | ".join(cells), "|", flush=True)
