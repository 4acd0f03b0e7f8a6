"""One job done for each level of a column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from galton.engine.errors import ErrorCode, Refusal, quoted
from galton.engine.job import current_job, report
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.results import Columns, Described, Result, warn, with_warnings
from galton.engine.shapes import Unsent
from galton.engine.table import Table

# These end the whole request: no other group would fare better.
_FATAL: set[ErrorCode] = {"time_limit", "busy", "cluster_unavailable"}


@dataclass(frozen=True)
class Failure(Described):
    """Why one part of a request has no result."""

    code: ErrorCode
    """The kind of error."""
    detail: str
    """The cause, and the way out."""


@dataclass(frozen=True)
class Group[R: Result](Described):
    level: str
    """The group's value in the `by` column."""
    result: R | None
    """Its result, or `null` if there is an error."""
    error: Failure | None
    """Why it has no result, or `null`."""


@dataclass(frozen=True)
class Groups[R: Result](Result):
    groups: list[Group[R]]
    """One entry for each level, in sorted order."""
    by: Unsent[str]

    def main_table(self) -> Columns:
        tables = [(group.level, group.result.main_table()) for group in self.groups if group.result]
        names = dict.fromkeys(name for _, table in tables for name in table)
        stacked: dict[str, list[Any]] = {name: [] for name in ("level", *names)}
        for level, table in tables:
            rows = len(next(iter(table.values()), ()))
            for name, column in stacked.items():
                column.extend(table.get(name, [level if name == "level" else None] * rows))
        return stacked


def attempt[R: Result](compute: Callable[[], R]) -> R | Refusal:
    """One of several results that may fail on their own."""
    job = current_job()
    job.check()
    watcher, job.watcher = job.watcher, None  # progress is counted in whole parts
    try:
        return with_warnings(compute)
    except Refusal as refusal:
        if refusal.code in _FATAL:
            raise
        return refusal.with_traceback(None)  # whose frames would hold the data
    finally:
        job.watcher = watcher


def for_each_group[R: Result](table: Table, by: str, compute: Callable[[Table], R]) -> Groups[R]:
    name = table.resolve(by)
    column = table.column(name).as_category()
    require_at_most(len(column.levels), LIMITS.groups, f"groups of {quoted(name)}", "#/by")
    if not column.levels:
        raise Refusal(f"No row has a value for {quoted(name)}.", pointer="#/by")
    if lacking := int(np.isnan(column.values).sum()):
        warn("rows_dropped", f"{lacking:,} rows were left out: they have no value for {quoted(name)}.", "#/by")

    # Small integers are sorted by radix, and the missing go last.
    codes = np.nan_to_num(column.values, nan=len(column.levels)).astype(np.uint16)
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    rest = replace(table, columns={other: one for other, one in table.columns.items() if other != name})
    outcomes = []
    for rows in members[: len(column.levels)]:
        outcomes.append(attempt(partial(compute, rest.take(rows))))
        report(len(outcomes), len(column.levels))

    # The same refusal from every group is a fault of the request, such as a misspelt column.
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Refusal)]
    if len(refusals) == len(outcomes) and len({refusal.detail for refusal in refusals}) == 1:
        detail, code, pointer = refusals[0].detail, refusals[0].code, refusals[0].pointer
        advice = f" As the `by` column, {quoted(name)} is left out of each group." * (quoted(name) in detail)
        raise Refusal(detail + advice, code, pointer)
    groups = [
        Group[R](level, None, Failure(outcome.code, outcome.detail))
        if isinstance(outcome, Refusal)
        else Group(level, outcome, None)
        for level, outcome in zip(column.levels, outcomes, strict=True)
    ]
    return Groups(groups, name)
