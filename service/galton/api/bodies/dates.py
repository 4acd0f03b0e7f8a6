"""Dates as people write them, counted in days since 1970-01-01. A time with no zone is taken as UTC."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.job import checkpoint
from galton.engine.shapes import Floats

DateOrder = Literal["day_first", "month_first"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?:UTC|GMT|(?P<zone>Z|[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [
    re.compile(spelling + _TIME, re.IGNORECASE | re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}\.?[- /]?{_MONTH}[- /,]*{_YEAR}",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
    )
]
_TWO_DIGITS = re.compile(r"\d\d")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_TWO_DIGIT_YEAR = 1969  # as in POSIX
_SAMPLE = 200


def looks_like_date(text: str) -> bool:
    return _match(text) is not None


def mostly_dates(texts: Sequence[str]) -> bool:
    sample = texts[:: len(texts) // _SAMPLE + 1]
    return 2 * sum(map(looks_like_date, sample)) >= max(1, len(sample))


def days_of(texts: Sequence[str], order: DateOrder | None) -> Floats:
    """NaN stands for a text that is no date."""
    parts = []
    for text in texts:
        checkpoint()
        parts.append(match.groupdict() if (match := _match(text)) else {})
    day_first = (order or _order_shown(texts, parts)) == "day_first"
    return np.array([_days(one, day_first) for one in parts])


def _match(text: str) -> re.Match[str] | None:
    if not _TWO_DIGITS.search(text):
        return None
    return next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)


def _order_shown(texts: Sequence[str], parts: Sequence[dict[str, str]]) -> DateOrder:
    pairs = [
        (int(one["first"]), int(one["second"]), text) for one, text in zip(parts, texts, strict=True) if "first" in one
    ]
    if any(first > 12 for first, _, _ in pairs):
        return "day_first"
    if any(second > 12 for _, second, _ in pairs):
        return "month_first"
    if doubtful := [text for first, second, text in pairs if first != second]:
        raise Refusal(
            f"it is ambiguous whether {quoted(min(doubtful))} has the day or the month first. "
            "Write them like 2026-01-31, or with a file set `date_order` to day_first or month_first."
        )
    return "day_first"


def _days(parts: dict[str, str], day_first: bool) -> float:
    if not parts:
        return math.nan
    checkpoint()
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        day, month = (parts["first"], parts["second"])[:: 1 if day_first else -1]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = _FIRST_TWO_DIGIT_YEAR + (year - _FIRST_TWO_DIGIT_YEAR) % 100
    hour = int(parts["hour"] or 0)
    if half := parts["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    try:
        date = datetime(year, int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1, int(day))
        clock = time.fromisoformat(f"{hour:02}{parts['rest'] or ''}{(parts['zone'] or 'Z').upper()}")
    except ValueError:
        return math.nan
    return (datetime.combine(date, clock) - _EPOCH).total_seconds() / 86_400
