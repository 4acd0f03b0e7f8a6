"""Numbers and texts as Columns, by the same rules whether they came as JSON or in a file."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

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


def text_column(
    name: str, codes: NDArray[np.integer], labels: Sequence[str | None], date_order: DateOrder | None = None
) -> Column:
    """Dates if the labels are dates, and otherwise a category. `codes` index `labels`, of which `None` is missing."""
    texts = [label for label in labels if label is not None]
    if not mostly_dates(texts):
        code_of = {level: code for code, level in enumerate(sorted(set(texts)))}
        values = np.array([np.nan if label is None else code_of[label] for label in labels], float)
        return Column(values.take(codes), "category", tuple(code_of))
    present, days = np.array([label is not None for label in labels]), np.full(len(labels), np.nan)
    try:
        days[present] = days_of(texts, date_order)
    except Refusal as refusal:
        return flawed(codes.size, f"Column {quoted(name)} holds dates, but {refusal.detail}", name)
    if (unread := (np.isnan(days) & present).take(codes)).any():
        row = int(unread.argmax())
        detail = f"Column {quoted(name)} holds dates, but row {row + 1} has {quoted(labels[codes[row]])}."
        return flawed(codes.size, detail, name, row)
    return Column(days.take(codes), "date")
