"""Several families fitted to one sample, best first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.fit import DistributionFit, FitOptions, fit
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.resolve import family_named
from galton.engine.errors import Refusal, pointer_to, quoted, suggestion
from galton.engine.groups import attempt
from galton.engine.histogram import all_whole
from galton.engine.job import report
from galton.engine.results import Columns, Described, Result, columns_of, warn


@dataclass(frozen=True, kw_only=True)
class RankedFit(DistributionFit):
    weight: float
    """Its Akaike weight: its share of the evidence among these fits."""


@dataclass(frozen=True)
class Skipped(Described):
    family: str
    """A family that does not suit the data."""
    reason: str
    """Why not."""


@dataclass(frozen=True, kw_only=True)
class Ranking(Result):
    fits: list[RankedFit]
    """Best first, by `aicc`."""
    skipped: list[Skipped]
    """The families that could not be ranked."""
    seed: int | None = None
    """The seed of the resamples."""

    def main_table(self) -> Columns:
        columns = columns_of(self.fits)
        scores = {name: columns[name] for name in ("weight", "aicc", "aic", "bic", "log_likelihood")}
        return {"family": [one.distribution.family for one in self.fits], **scores}


def families_named(names: Sequence[str]) -> list[Family]:
    families = [family_named(name, pointer_to("families", index)) for index, name in enumerate(names)]
    if len({family.kind for family in families}) > 1:
        detail = "A density and a mass cannot be compared. Rank continuous families, or discrete ones."
        raise Refusal(detail, pointer="#/families")
    return list(dict.fromkeys(families))


def families_for(sample: Sample) -> list[Family]:
    """The discrete families for whole numbers from 0 up, and else the continuous.

    Censored values are measurements, unless some are exactly 0, as in a table of counts that ends with "5 or more".
    """
    x = sample.exact
    counts = bool(x.size) and all_whole(x.values) and (x.lowest == 0 if sample.n_censored else x.lowest >= 0)
    if counts and (x.lowest > 0 or sample.n_censored):
        message = "The values are whole numbers, and were taken as counts. If they are measurements, name `families`."
        warn("taken_as_counts", message, "#/families")
    return [family for family in FAMILIES.values() if (family.kind == "discrete") == counts]


def rank(families: Sequence[Family], sample: Sample, options: FitOptions) -> Ranking:
    """A fixed parameter applies to the families that have one of its name."""
    known = {name for family in families for name in family.parameters}
    if unknown := options.fixed.keys() - known:
        name = min(unknown)
        detail = f"None of the families has a parameter {quoted(name)}. {suggestion(name, known)}"
        raise Refusal(detail, pointer=pointer_to("fixed", name))
    options.check_budget(len(families), sample.n)
    fits, skipped = [], []
    for done, family in enumerate(families, 1):
        own = replace(options, fixed={name: one for name, one in options.fixed.items() if name in family.parameters})
        outcome = attempt(partial(_comparable_fit, family, sample, own))
        if isinstance(outcome, Refusal):
            skipped.append(Skipped(family.name, outcome.detail))
        else:
            fits.append(outcome)
        report(done, len(families))
    if not fits:
        raise Refusal(f"No family suits the data. {skipped[0].reason}", "cannot_fit", "#/data")
    fits.sort(key=lambda one: one.aicc)
    evidence = [math.exp((fits[0].aicc - one.aicc) / 2) for one in fits]
    ranked = [RankedFit(**vars(one), weight=share / sum(evidence)) for one, share in zip(fits, evidence, strict=True)]
    return Ranking(fits=ranked, skipped=skipped, seed=options.seed)


def _comparable_fit(family: Family, sample: Sample, options: FitOptions) -> DistributionFit:
    fitted = fit(family, sample, options)
    if not math.isfinite(fitted.log_likelihood):
        raise Refusal(f"The fitted {family.name} distribution leaves some observations outside its support.")
    if math.isnan(fitted.aicc):
        raise Refusal(f"Ranking the {family.name} family takes at least {len(fitted.coefficients) + 2} observations.")
    return fitted
