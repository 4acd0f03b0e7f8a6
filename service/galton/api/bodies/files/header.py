"""Finding the header among the first rows of a file, below any titles and above any units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from galton.api.bodies.dates import looks_like_date
from galton.api.bodies.files.numbers import NO_NUMBER, is_number
from galton.engine.errors import Refusal

HEAD_ROWS = 60
Row = Sequence[str]

_UNIT = re.compile(
    r"|-+|%|\[.*\]|\((1/)?\D.*\)|°\w?|[kcmnpuµμ]?(m|g|s|l|L|V|A|M|N|W|J|K|Hz|Pa|mol|min|h)\^?[23²³]?(/\S+)?"
)
_SPOILT_NUMBER = re.compile(r"[<>≤≥~#?-].*|[\d.,]+\S?")
_LONGEST_PREAMBLE_BLOCK = 6


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_data_row: int


def find_header(head: Sequence[Row], mentioned: str) -> Header:
    """`head` is the first rows, their cells stripped and blank rows included."""
    rows = _Rows(head)
    if not rows.filled:
        raise Refusal("The file is empty.", "invalid_file")
    data = rows.first_of_data()
    above = [index for index in rows.filled if index < data and rows.spans_table(index)]

    def likelihood(index: int) -> tuple[int, ...]:
        cells = [cell for cell in head[index] if cell]
        mentions = sum(_is_mentioned(cell, mentioned) for cell in cells)
        return mentions, not rows.is_units(index), len({cell for cell in cells if _could_be_name(cell)}), index

    if rows.width == 1:
        above = [index for index in above if likelihood(index)[0] or likelihood(index)[2]]
    if above:
        header = max(above, key=likelihood)
    elif rows.width == 1:
        first = rows.filled[0]
        return Header(["x" if cell else "" for cell in head[first]], first)
    elif data in rows.filled and (not rows.numeric or likelihood(data)[0]):
        header = data
    else:
        raise Refusal("The file has several columns but no header. Name the columns in its first row.", "invalid_file")
    below = [index for index in rows.filled if index > header]
    return Header(list(head[header]), below[0] + 1 if below and rows.is_units(below[0]) else header + 1)


def _is_mentioned(name: str, mentioned: str) -> bool:
    """A name that is a number has to stand in backticks, or it would match any constant."""
    wanted = f"`{name}`" if is_number(name) and name != mentioned else name
    return re.search(rf"(?<![\w.]){re.escape(wanted[:200])}(?![\w.])", mentioned, re.IGNORECASE) is not None


def _could_be_name(cell: str) -> bool:
    return not (_is_value(cell) or _is_missing(cell) or _SPOILT_NUMBER.fullmatch(cell))


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _is_missing(cell: str) -> bool:
    return not cell or re.match(NO_NUMBER, cell) is not None


class _Rows:
    def __init__(self, head: Sequence[Row]) -> None:
        self.head = head
        self.filled = [index for index, row in enumerate(head) if any(row)]
        # The later rows are surely data, so they tell how wide it is and where its numbers are.
        later = [head[index] for index in self.filled[len(self.filled) // 2 :][-8:]]
        places = sorted({place for row in later for place, cell in enumerate(row) if cell})
        self.width = len(places)
        self.numeric = [place for place in places if any(_is_value(_cell(row, place)) for row in later)]

    def spans_table(self, index: int) -> bool:
        """One name may be lacking, above row numbers."""
        cells = sum(map(bool, self.head[index]))
        return cells > self.width / 2 or (cells == 1 and self.width == 2 and not self.head[index][0])

    def is_units(self, index: int) -> bool:
        cells = [_cell(self.head[index], place) for place in self.numeric]
        return any(cells) and all(_UNIT.fullmatch(cell) for cell in cells)

    def first_of_data(self) -> int:
        if not self.numeric:
            return next(filter(self.spans_table, self.filled), self.filled[0])
        starts = (index for index in self.filled if self._is_data(index) and not self._header_follows(index))
        return next(starts, len(self.head))

    def _is_data(self, index: int) -> bool:
        cells = [_cell(self.head[index], place) for place in self.numeric]
        values = sum(map(_is_value, cells))
        return self.spans_table(index) and values > 0 and 2 * values > sum(not _is_missing(cell) for cell in cells)

    def _header_follows(self, index: int) -> bool:
        """Settings such as `Run, 4` look like data, but soon a blank row and the real header come."""
        for blank in range(index + 1, min(index + _LONGEST_PREAMBLE_BLOCK, len(self.head))):
            if not any(self.head[blank]):
                after = [other for other in self.filled if other > blank]
                names = [_cell(self.head[after[0]], place) for place in self.numeric] if after else [""]
                return len(after) > blank and all(map(_could_be_name, names))
        return False


def _cell(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""
