"""What every result has: warnings, gathered from wherever in the work they arose, and a main table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from numpy.typing import NDArray

from galton.engine.shapes import Unsent

WarningCode = Literal[
    "approximate",
    "at_boundary",
    "collinear",
    "extrapolation",
    "heavy_tail",
    "identifier",
    "method_changed",
    "overdispersed",
    "overfit",
    "rows_dropped",
    "taken_as_counts",
    "unbounded",
    "undefined",
    "unseen_level",
]

Columns = Mapping[str, NDArray[Any] | Sequence[Any]]


class Described:
    """Base of the dataclasses in replies. The docstring under a field is its description in OpenAPI.

    A field whose default is `None` is left out of the reply while it is `None`; any other `None` is `null`.
    NaN and infinities are `null` too, and always come with a warning.
    """


@dataclass(frozen=True)
class Notice(Described):
    """Something that the reader of a result should know."""

    code: WarningCode
    """What kind of warning this is."""
    message: str
    """What happened, in words."""
    pointer: str | None = None
    """The part of the request that it concerns."""
    nulls: Unsent[Collection[str]] = ()


@dataclass(frozen=True, kw_only=True)
class Result(Described):
    warnings: list[Notice] = field(default_factory=list)
    """What to know before using these numbers. Usually empty."""

    def main_table(self) -> Columns:
        """What CSV and Arrow replies hold."""
        raise NotImplementedError


_notices: ContextVar[list[Notice]] = ContextVar("notices")


def warn(code: WarningCode, message: str, pointer: str | None = None, nulls: Collection[str] = ()) -> None:
    """Add a warning to the result being made. `nulls` names the fields whose missing numbers it explains."""
    notices = _notices.get([])
    if (notice := Notice(code, message, pointer, nulls)) not in notices:
        notices.append(notice)


def with_warnings[R: Result](compute: Callable[[], R]) -> R:
    """The result of `compute`, holding the warnings that it raised. Those of a refused attempt are lost."""
    notices: list[Notice] = []
    token = _notices.set(notices)
    try:
        result = compute()
    finally:
        _notices.reset(token)
    result.warnings.extend(notices)
    return result


@dataclass(frozen=True)
class Records[T](Sequence[T]):
    """Very many flat dataclasses, held as columns so that they are quick to make and to write."""

    kind: type[T]
    columns: Mapping[str, NDArray[Any]]
    """One for each field, in order. A column of objects may hold `None`."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, index: Any) -> Any:
        parts = {name: column[index] for name, column in self.columns.items()}
        return Records(self.kind, parts) if isinstance(index, slice) else self.kind(**parts)


def columns_of(rows: Sequence[Any], *first: str) -> Columns:
    """Dataclasses of one type as a table, with the fields named in `first` in front."""
    names = dict.fromkeys([*first, *(one.name for one in fields(rows[0]))] if rows else first)
    return {name: [getattr(row, name) for row in rows] for name in names}
