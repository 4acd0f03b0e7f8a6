"""How often the 95% intervals of a distribution fit hold the truth: `python -m benchmarks.coverage.fits [word ...]`."""

import argparse
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.fitting.fit import FitOptions, fit
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.errors import Refusal

PROBABILITIES = np.array([0.1, 0.5, 0.9])


@dataclass
class Study:
    family: str
    parameters: tuple = ()
    censored: float = 0
    """The test stops when this share of units would still be running."""
    method: str = "mle"
    fixed: tuple = ()

    @property
    def label(self):
        shown = ", ".join(f"{value:g}" for value in self.parameters or FAMILIES[self.family].example)
        notes = [f"{self.censored:.0%} censored"] * bool(self.censored) + ["moments"] * (self.method == "moments")
        return ", ".join([f"{self.family}({shown})", *notes, *(f"{name} fixed" for name in self.fixed)])


STUDIES = [
    *map(Study, FAMILIES),
    Study("gamma", (0.5, 1)),
    Study("gev", (0, 1, -0.4)),
    Study("generalized_pareto", (0, 1, -0.4)),
    Study("triangular", (0, 0, 1)),
    Study("discrete_uniform", (1, 500)),
    Study("weibull", censored=0.5),
    Study("weibull", censored=0.75),
    Study("lognormal", censored=0.5),
    Study("exponential", censored=0.5),
    Study("pareto", censored=0.5),
    Study("gev", censored=0.5),
    Study("weibull", censored=0.5, fixed=("shape",)),
    Study("gamma", method="moments"),
]


def coverage(study, n, runs):
    """Among the answered: the shares that held each parameter, each quantile, and the survival at the first decile."""
    family, generator = FAMILIES[study.family], np.random.default_rng(1)
    truth = np.array(study.parameters or family.example, float)
    named = dict(zip(family.parameters, truth.tolist(), strict=True))
    fixed = {name: named[name] for name in (*family.fitting.given, *study.fixed)}
    quantiles = family.quantile(PROBABILITIES, *truth)
    options = FitOptions(method=study.method, fixed=fixed, probabilities=PROBABILITIES.tolist(), x=quantiles[:1])
    truths = [
        *(value for name, value in named.items() if name not in fixed),
        *quantiles,
        family.sf(quantiles[0], *truth),
    ]
    stop = family.upper_quantile(study.censored, *truth) if study.censored else np.inf
    held = []
    for _ in range(runs):
        x = family.quantile(generator.random(n), *truth)
        try:
            result = fit(
                family, Sample(Observed.of(x[x <= stop]), Observed.of(np.full((x > stop).sum(), stop))), options
            )
        except Refusal:
            continue
        rows = [*result.coefficients, *result.quantiles, *result.sf]
        if not np.isnan(rows[0].conf_low):
            held.append([row.conf_low <= value <= row.conf_high for row, value in zip(rows, truths, strict=True)])
    shares = np.mean(held, axis=0)
    return shares[:-4], shares[-4:-1], shares[-1:], [len(held) / runs]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the studies whose label has one of these")
    parser.add_argument("--n", type=int, default=20)
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    np.seterr(all="ignore")
    print("| Truth | Parameters | Quantiles 0.1, 0.5, 0.9 | `sf` | Answered |\n| --- | --- | --- | --- | --- |")
    for study in STUDIES:
        if not arguments.words or any(word in study.label for word in arguments.words):
            cells = [
                ", ".join(f"{100 * share:.1f}" for share in part)
                for part in coverage(study, arguments.n, arguments.runs)
            ]
            print(f"| {' | '.join([study.label, *cells])} |", flush=True)
