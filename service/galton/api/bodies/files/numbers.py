"""Numbers as they are written around the world, and which way a file writes them."""

import re
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galton.api.bodies.files.arrays import Cells, doubles, mask, only_where
from galton.engine.shapes import Floats

Mark = Literal[".", ","]
"""The decimal mark."""

MARKS: tuple[Mark, Mark] = (".", ",")
AMBIGUOUS = r"^\D*[1-9]\d{0,2}[.,]\d{3}[^\deE]*$"
"""A number that either mark could read, differently."""

NO_NUMBER = r"(?i)^(nan|n/?a|#n/a|null)$"
"""What stands for a missing value among numbers."""

_SPACES = " \u00a0\u202f\u2009"
_GAPS = _SPACES + "'\u2019"
_MINUS = "\\-\u2212\u2013"
_MONEY = "$€£¥₹"
_SAMPLE = 30


def _pattern(mark: Mark) -> str:
    point, thousands = re.escape(mark), "[" + {".": ",", ",": "."}[mark] + _GAPS + "]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+|[1-9]\d?({thousands}\d\d)+{thousands}\d{{3}})"  # lakhs too
    digits = rf"({whole}({point}\d*)?|{point}\d+)([eE][+-]?\d+)?"
    sign, money = f"[+{_MINUS}]", f"[{_SPACES}]?[{_MONEY}][{_SPACES}]?"
    amount = f"({money})?{digits}({money})?"
    return rf"^(({money})?{sign}?{amount}|{amount}-|({money})?\({amount}\))$"


_PATTERNS = {mark: _pattern(mark) for mark in MARKS}
_MATCHERS = {mark: re.compile(pattern, re.ASCII) for mark, pattern in _PATTERNS.items()}
# The commonest forms come first, and what has no digit is given up at once.
_EITHER = re.compile(rf"-?\d+([.,]\d+)?$|(?=\D*\d)({'|'.join(_PATTERNS.values())})", re.ASCII)


def is_number(text: str) -> bool:
    return _EITHER.match(text) is not None


def matching(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, pattern)


def plain(cells: Cells) -> Floats | None:
    """The column as numbers, if all are written as a program would."""
    with suppress(pa.ArrowInvalid):
        if cells.type != pa.float64():
            cells[:_SAMPLE].cast(pa.float64())  # Arrow goes through the whole column before it reports a failure
        return doubles(cells)
    return None


def mark_needed(text: str) -> Mark | None:
    """The decimal mark, if the text is a number with one and not with the other."""
    fitting = [mark for mark, matcher in _MATCHERS.items() if matcher.match(text)]
    return fitting[0] if len(fitting) == 1 else None


def marks_shown(cells: Cells) -> set[Mark]:
    """The decimal marks that some cell needs. The first cells nearly always settle it."""
    if marks := {mark for text in cells[:_SAMPLE].to_pylist() if text and (mark := mark_needed(text))}:
        return marks
    marked = cells.filter(pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ",")))
    point, comma = (mask(matching(marked, _PATTERNS[mark])) for mark in MARKS) if len(marked) else (False, False)
    return {mark for mark, only in zip(MARKS, (point > comma, comma > point), strict=True) if np.any(only)}


def read_numbers(cells: Cells, mark: Mark) -> Floats:
    """NaN stands for a cell that is no number with this decimal mark."""
    only_commas = mark == "," and not mask(pc.match_substring(cells, ".")).any()
    if only_commas and (values := plain(pc.replace_substring(cells, ",", "."))) is not None:
        return values
    numbers = only_where(cells, matching(cells, _PATTERNS[mark]))
    bare = pc.replace_substring_regex(numbers, rf"[^\d{mark}eE+{_MINUS}]|^[^\d{mark}]+|-$", "")
    values = doubles(pc.replace_substring(bare, ",", "."))
    return values * (1 - 2 * mask(matching(numbers, rf"^[^\d.,]*[{_MINUS}(]|-$")))
