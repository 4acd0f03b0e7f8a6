"""How often the 95% intervals of a GLM hold: `python -m benchmarks.accuracy.glm`."""

import numpy as np
from scipy import special

from galton.engine.regression.fit import Wanted
from galton.engine.regression.glm.fitting import fit_glm
from galton.engine.regression.glm.rows import GlmSpec
from galton.engine.table import Table

FITS = 1000
TRIALS = 30
DRAWS = {
    "binomial": lambda generator, x: generator.binomial(TRIALS, special.expit(x)),
    "poisson": lambda generator, x: generator.poisson(np.exp(2 + x)),
    "negative_binomial": lambda generator, x: generator.poisson(generator.gamma(3, np.exp(2 + x) / 3)),
    "gamma": lambda generator, x: generator.gamma(3, np.exp(x) / 3),
}


def coverage(family, n):
    """Of a slope, and of new observations."""
    generator, held, binomial = np.random.default_rng(1), np.zeros(2), family == "binomial"
    spec = GlmSpec("y ~ x", family, "logit" if binomial else "log", "trials" if binomial else None)
    for _ in range(FITS):
        x = generator.uniform(-1, 1, 2 * n)
        table = Table.of({"x": x, "y": 1.0 * DRAWS[family](generator, x), "trials": np.full(2 * n, 1.0 * TRIALS)})
        seen, new = table.part(slice(n)), table.part(slice(n, None))
        fit = fit_glm(spec, seen, Wanted(predict=new))
        slope, bands, y = fit.coefficients[1], fit.predictions, new.numbers("y") / (TRIALS if binomial else 1)
        held += slope.conf_low < 1 < slope.conf_high, np.mean((bands.pred_low <= y) & (y <= bands.pred_high))
    return held / FITS


if __name__ == "__main__":
    np.seterr(all="ignore")
    print("| Family | n = 20 | n = 100 |\n| --- | --- | --- |")
    for family in DRAWS:
        cells = ("{:.0%} / {:.0%}".format(*coverage(family, n)) for n in (20, 100))
        print(f"| `{family}` |", " | ".join(cells), "|", flush=True)
