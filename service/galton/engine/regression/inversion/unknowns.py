"""Readings of unknowns, turned into values of a predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Literal

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.job import checkpoint, reserve
from galton.engine.regression.glm.model import GlmModel
from galton.engine.regression.inversion.intervals import uncertainty
from galton.engine.regression.inversion.outline import Outline
from galton.engine.regression.inversion.section import Section
from galton.engine.regression.inversion.tracing import outline_of
from galton.engine.results import Columns, Described, Result, warn
from galton.engine.run import slices
from galton.engine.shapes import Floats, Ints, Matrix, Range, Unsent

Target = Literal["observation", "mean"]
Status = Literal["ok", "extrapolated", "no_root"]
_OF_UNCERTAINTY = ("std_error", "conf_low", "conf_high")


@dataclass(frozen=True)
class Unknown(Described):
    y: float
    """The reading, or the mean of its replicates."""
    status: Status
    """`ok` if its roots lie within the data's range, `extrapolated` if one does not, and `no_root` if it has none."""
    roots: list[Estimate]
    """Where the curve has this value, ascending."""


@dataclass(frozen=True, kw_only=True)
class Inversion(Result):
    variable: str
    """The predictor solved for. A date is in days since 1970-01-01."""
    results: list[Unknown]
    """One for each item of `y`."""
    section: Unsent[Section]

    def main_table(self) -> Columns:
        rows = [(item, one, root) for item, one in enumerate(self.results) for root in one.roots or [Estimate(np.nan)]]
        return {
            "item": [item for item, _, _ in rows],
            **{name: [getattr(one, name) for _, one, _ in rows] for name in ("y", "status")},
            **{name: [getattr(root, name) for _, _, root in rows] for name in ("estimate", *_OF_UNCERTAINTY)},
        }


def invert(
    section: Section, readings: Sequence[float | list[float]], target: Target, search: Range, confidence: float
) -> Inversion:
    counts = np.array([len(one) if isinstance(one, list) else 1 for one in readings])
    targets = np.array([sum(one) / len(one) if isinstance(one, list) else one for one in readings], float)
    outline, owners, roots = _roots(section, targets, search)
    _explain_lacking_roots(outline, targets)
    reserve(1000 * (roots.size + targets.size), "the roots")
    spreads = np.empty((3, roots.size))
    groups = (0 * counts if target == "mean" else _observations(section, counts))[owners]
    for count in np.unique(groups).tolist():
        chosen = groups == count
        spreads[:, chosen] = uncertainty(outline, roots[chosen], targets[owners[chosen]], confidence, count or None)

    low, high = section.variable.ends
    statuses = np.full(targets.size, "no_root", object)
    statuses[owners] = "ok"
    statuses[owners[(roots < low) | (roots > high)]] = "extrapolated"
    _explain(section, spreads, int(np.sum(statuses == "extrapolated")))
    table, starts = np.array([roots, *spreads]).T, np.searchsorted(owners, np.arange(targets.size + 1)).tolist()
    estimates: list[Estimate] = []
    for part in slices(roots.size, 50_000):
        checkpoint()
        estimates += starmap(Estimate, table[part].tolist())
    rows = zip(targets.tolist(), statuses, starts, starts[1:], strict=False)
    results = [Unknown(y, status, estimates[start:end]) for y, status, start, end in rows]
    return Inversion(variable=section.variable.name, results=results, section=section)


def _binomial(section: Section) -> GlmModel | None:
    return section.model if isinstance(section.model, GlmModel) and section.model.family == "binomial" else None


def _observations(section: Section, counts: Ints) -> Ints:
    """How many observations each reading is the mean of. 0 stands for the curve's own value."""
    if not (model := _binomial(section)) or (model.trials and section.at.find(model.trials)):
        return counts
    observations = np.where((counts > 1) & (model.trials is None), counts, 0)
    if not observations.all():
        message = "A share of an unknown number of trials is taken as a probability, as with `target` mean."
        warn("method_changed", message, "#/target")
    return observations


def _roots(section: Section, targets: Floats, search: Range) -> tuple[Outline, Ints, Floats]:
    """All roots in a search range with two ends, or else in the data's. Failing those, the nearest that is allowed."""
    least, most = search.ends
    is_closed = search.low is not None and search.high is not None
    low, high = search.ends if is_closed else np.clip(section.variable.ends, least, most).tolist()
    outline = outline_of(section, low, high, search.ends)
    owners, roots = outline.roots(targets, low, high)
    if is_closed or not (lacking := np.setdiff1d(np.arange(targets.size), owners)).size:
        return outline, owners, roots
    # Past a pole a curve means nothing, as with a reading above a saturation curve's top, unless it is asked for.
    far_owners, far_roots = outline.roots(targets[lacking], *(outline.branch() if search == Range() else search.ends))
    order = np.lexsort((np.maximum(low - far_roots, far_roots - high), far_owners))
    nearest = order[np.unique(far_owners[order], return_index=True)[1]]
    owners, roots = np.concatenate([owners, lacking[far_owners[nearest]]]), np.concatenate([roots, far_roots[nearest]])
    order = np.argsort(owners, kind="stable")
    return outline, owners[order], roots[order]


def _explain_lacking_roots(outline: Outline, targets: Floats) -> None:
    if level := np.count_nonzero(np.isin(targets, outline.levels())):
        warn("undefined", f"The curve is level at {level:,} of the readings: a whole stretch is no single root.", "#/y")
    if _binomial(outline.section) and (targets > 1).any():
        warn("undefined", "A binomial fit's readings are shares, from 0 to 1. Divide a count by its trials.", "#/y")


def _explain(section: Section, spreads: Matrix, extrapolated: int) -> None:
    errors, ends = spreads[0], spreads[1:]
    if extrapolated:
        warn("extrapolation", f"{extrapolated:,} of the readings have a root outside the range of the data.", "#/y")
    if np.isinf(ends).any():
        message = "Some intervals have no end: on that side the band never leaves the reading."
        warn("unbounded", message, "#/y", _OF_UNCERTAINTY[1:])
    if section.model.covariance_root is None:
        warn("undefined", "The fit has no standard errors, so there are no intervals.", None, _OF_UNCERTAINTY)
    elif np.isnan(ends).any():
        message = "The scatter of a reading is unknown at some roots. Give the columns of its weights or trials in `at`"
        warn("undefined", f"{message}, or use `target` mean.", "#/target", _OF_UNCERTAINTY)
    elif not np.isfinite(errors).all():
        warn("undefined", "A root where the curve is level or ends has no standard error.", "#/y", ("std_error",))
