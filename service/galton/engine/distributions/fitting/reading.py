"""From a table, and what the request says of its columns, to a sample."""

from typing import Self

import numpy as np
from pydantic import model_validator

from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.errors import Refusal, listed, quoted
from galton.engine.job import reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.results import warn
from galton.engine.shapes import Floats, Mask, Record
from galton.engine.table import BOOLEAN_LEVELS, Table

_BYTES_PER_ROW = 96


class Censoring(Record):
    """Which values are known only in part: give `event`, or `low` and `high`."""

    event: str | None = None
    """A column that is 1 or true where the value was observed, and 0 or false where the unit was still running."""
    low: str | None = None
    """A column of lower limits. Missing is open; equal to `high` is exact."""
    high: str | None = None
    """A column of upper limits. Missing is open."""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if not (self.event is None) == (self.low is not None) == (self.high is not None):
            raise ValueError("give either `event`, or both `low` and `high`")
        return self


def read_sample(
    table: Table, column: str | None, counts: str | None, censoring: Censoring | None, discrete: bool
) -> tuple[str, Sample]:
    """The name of the measured column, and its sample."""
    reserve(table.n * _BYTES_PER_ROW, "the fit")
    if censoring and censoring.low is not None and censoring.high is not None:
        return table.resolve(censoring.low), _ranges(table, censoring.low, censoring.high, counts, discrete)
    event = censoring.event if censoring else None
    name = table.sample_name(column, besides=[counts, event])
    table, weights = _counted(table.complete(one for one in (name, counts, event) if one is not None), counts)
    values = table.numbers(name)
    if event is None:
        return name, Sample(Observed.of(values, weights))
    rule = f"Column {quoted(event)} must be 1 or true (observed), or 0 or false (still running)"
    if words := sorted(set(table.column(event).levels) - set(BOOLEAN_LEVELS)):
        raise Refusal(f"{rule}, not {listed(words, 3)}.", pointer="#/censoring/event")
    seen = table.numbers(event)
    _require(table, (seen == 0) | (seen == 1), rule, "#/censoring/event")
    return name, Sample(_part(values, weights, seen == 1), above=_part(values, weights, seen == 0))


def _ranges(table: Table, low_name: str, high_name: str, counts: str | None, discrete: bool) -> Sample:
    blank = table.missing([low_name]) & table.missing([high_name]) | table.missing([] if counts is None else [counts])
    if blank.all():
        raise Refusal(f"No row has a value for {quoted(low_name)} or {quoted(high_name)}.", pointer="#/data")
    if dropped := np.count_nonzero(blank):
        warn("rows_dropped", f"{dropped:,} of {table.n:,} rows were left out: they have no limit or count.", "#/data")
        table = table.take(np.flatnonzero(~blank))
    table, weights = _counted(table, counts)
    low, high = table.numbers(low_name), table.numbers(high_name)
    _require(table, ~(low > high), f"Column {quoted(low_name)} must not be above {quoted(high_name)}", "#/censoring")
    # A range of whole numbers includes its lower end.
    excluded = np.ceil(low) - 1 if discrete else low
    both = low < high
    # As complex numbers, pairs sort far more quickly than as rows.
    pairs, pair_of_row = np.unique(excluded[both] + 1j * high[both], return_inverse=True)
    pair_counts = np.bincount(pair_of_row, None if weights is None else weights[both]).astype(float)
    return Sample(
        _part(low, weights, low == high),
        above=_part(excluded, weights, np.isnan(high)),
        below=_part(high, weights, np.isnan(low)),
        between=Observed(pairs.real.copy(), pair_counts),
        upper_ends=pairs.imag.copy(),
    )


def _counted(table: Table, counts: str | None) -> tuple[Table, Floats | None]:
    """The rows that occur, and how often."""
    if counts is None:
        return table, None
    weights = table.numbers(counts)
    whole = (weights >= 0) & (weights == np.floor(weights))
    _require(table, whole, f"Column {quoted(counts)} must hold whole numbers from 0 up", "#/counts")
    require_at_most(weights.sum(), LIMITS.counted_observations, "observations", "#/counts")
    if not (rows := np.flatnonzero(weights)).size:
        raise Refusal(f"Every count in {quoted(counts)} is 0, so there is nothing to fit.", pointer="#/counts")
    return table.take(rows), weights[rows]


def _part(values: Floats, weights: Floats | None, chosen: Mask) -> Observed:
    return Observed.of(values[chosen], None if weights is None else weights[chosen])


def _require(table: Table, holds: Mask, rule: str, pointer: str) -> None:
    if not holds.all():
        raise Refusal(f"{rule}; see {table.row_name(int(holds.argmin()))}.", pointer=pointer)
