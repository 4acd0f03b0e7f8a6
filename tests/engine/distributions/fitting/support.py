import numpy as np

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.fitting.fit import FitOptions, fit
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.results import with_warnings


def truth(name):
    """The family's example, or one whose tail is heavy enough for a small sample to show."""
    return {"student_t": (2, 0, 1), "f": (4, 5)}.get(name, FAMILIES[name].example)


def draws(name, n, seed=1, parameters=None):
    return FAMILIES[name].quantile(np.random.default_rng(seed).random(n), *np.array(parameters or truth(name), float))


def fitted(name, exact, above=(), counts=None, fixed=(), below=(), **options):
    """A fit, with the parameters that cannot be estimated fixed at those of the family's example."""
    family = FAMILIES[name]
    given = {
        one: value for one, value in zip(family.parameters, family.example, strict=True) if one in family.fitting.given
    }
    sample = Sample(
        Observed.of(np.array(exact, float), counts), *(Observed.of(np.array(one, float)) for one in (above, below))
    )
    return with_warnings(lambda: fit(family, sample, FitOptions(fixed=given | dict(fixed), **options)))


def ends(row):
    return [row.conf_low, row.conf_high]


def fitted_to_ranges(name, low, high, **options):
    """An infinite limit is open, and equal limits are an exact value."""
    exact, above, below = low == high, np.isinf(high), np.isinf(low)
    between = np.flatnonzero(~(exact | above | below))
    between = between[np.argsort(low[between])]
    parts = map(Observed.of, (low[exact], low[above], high[below]))
    sample = Sample(*parts, Observed(low[between]), high[between])
    return with_warnings(lambda: fit(FAMILIES[name], sample, FitOptions(probabilities=[], **options)))
