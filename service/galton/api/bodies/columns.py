"""Numbers and texts as Columns, by the same rules whether they came as JSON or in a file."""

from collections.abc import Sequence

import numpy as np

from galton.api.bodies.dates import DateOrder, days_of, mostly_dates
from galton.engine.errors import Refusal, pointer_to, quoted
from galton.engine.shapes import Floats
from galton.engine.table import Column


def flawed(n: int, detail: str, *place: str | int) -> Column:
    return Column(np.broadcast_to(np.nan, n), flaw=Refusal(detail, pointer=pointer_to(*place)))


def number_column(name: str, values: Floats) -> Column:
    if (infinite := np.isinf(values)).any():
        row = int(infinite.argmax())
        return flawed(values.size, f"Column {quoted(name)} has an infinite value in row {row + 1}.", name, row)
    return Column(values)


def text_column(name: str, codes: Floats, texts: Sequence[str], date_order: DateOrder | None = None) -> Column:
    """Dates if the texts are dates, and otherwise a category. `codes` index `texts`, and are NaN where missing."""
    indices = np.nan_to_num(codes, nan=len(texts)).astype(np.intp)
    if not mostly_dates(texts):
        code_of = {level: code for code, level in enumerate(sorted(set(texts)))}
        return Column(np.array([*map(code_of.get, texts), np.nan])[indices], "category", tuple(code_of))
    try:
        days = np.append(days_of(texts, date_order), np.nan)[indices]
    except Refusal as refusal:
        return flawed(codes.size, f"Column {quoted(name)} holds dates, but {refusal.detail}", name)
    if (unread := np.isnan(days) & ~np.isnan(codes)).any():
        row = int(unread.argmax())
        detail = f"Column {quoted(name)} holds dates, but row {row + 1} has {quoted(texts[indices[row]])}."
        return flawed(codes.size, detail, name, row)
    return Column(days, "date")
