"""Dates as pages write them, for programs or in their own language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

FIRST_YEAR = 1900
"""An earlier date is a placeholder, or the subject of a page."""
_USUAL = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "tr", "id", "sv")
"""Languages whose months are tried after the page's own, which is often left at a default."""

_YEAR, _DAY = r"(?P<y>(?:19|20)\d\d)", r"(?P<d>\d\d?)"
_NAME, _GLUE = r"(?P<name>[^\d\s.,/|()\[\]-]{3,15})", r"[\s.,/-]{1,3}(?:(?:de|del|of) )?"
_WRITTEN = [
    re.compile(rf"(?<![\d.])(?:{pattern})(?!\.?\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR} ?[-/.年년] ?(?P<m>\d\d?) ?[-/.月월] ?{_DAY}",
        rf"{_DAY}(?:st|nd|rd|th|er|º|°)?{_GLUE}{_NAME}{_GLUE}{_YEAR}",
        rf"(?<!\w){_NAME}[\s.]{{1,2}}{_DAY}(?:st|nd|rd|th)?[\s,]{{1,3}}{_YEAR}",
        rf"{_YEAR}\. {_NAME} {_DAY}",
        rf"{_DAY}(?P<sign>[-/.]) ?(?P<m>\d\d?)(?P=sign) ?{_YEAR}",
        r"(?P<d>\d\d)(?P<sign>[/.])(?P<m>\d\d)(?P=sign)(?P<y>[0-3]\d)",
    )
]
_DAY_ALONE = re.compile(
    r"(\d{4}(?:-\d\d){0,2})(?:Z|[+-]\d\d:\d\d|\+\d\d(?:\d\d)?|(?<=-\d\d)-\d{4})?"
)
"""A year, a month or a day. XML Schema allows a zone after it, which gives it no time."""
_ZONE = re.compile(r"(?i)(?<=\d) ?(?:UTC|GMT|Z)? ?(?:([+-])(\d\d?):?(\d\d)?(?: UTC)?)?(?:\[.*\])?$")
_HAS_DATE = re.compile(r"\d(?:\d{3}|[./]\d\d[./])")


def stated(value: str, language: str | None = None) -> str | None:
    """Return a value that is meant for programs in ISO 8601, as precise as it is given.

    >>> stated("2024-03-09 10:00Z"), stated("Sat, 09 Mar 2024 10:00:00 +0100"), stated("20240309")
    ('2024-03-09T10:00:00+00:00', '2024-03-09T10:00:00+01:00', '2024-03-09')
    """
    value = value.strip()[:100]
    if alone := _DAY_ALONE.fullmatch(value):
        with suppress(ValueError):
            return alone[1] if _is_past(date.fromisoformat(f"{alone[1]}-01-01"[:10])) else None
    elif re.match(r"\d{4}[-/]\d\d[-/]\d\d[ Tt]\d\d:", value):
        value = f"{value[:10].replace('/', '-')}T{_ZONE.sub(_offset, value[11:], count=1)}"
    for read in (date.fromisoformat, datetime.fromisoformat, _mailed):
        with suppress(ValueError, OverflowError):
            moment = read(value)
            day = moment.date() if isinstance(moment, datetime) else moment
            return re.sub(r"\.\d+", "", moment.isoformat()) if _is_past(day) else None
    return written(value, language)


def written(text: str, language: str | None = None) -> str | None:
    """Return the earliest date in a text. 03/09/2024 needs a language that shows the order.

    >>> written("Am 9. März 2024, geändert 1.4.2024"), written("03/09/2024", "en-US")
    ('2024-03-09', '2024-03-09')
    """
    found = min(_dates(text, language or ""), default=None) if _HAS_DATE.search(text) else None
    return found.isoformat() if found else None


def is_same(one: str, other: str) -> bool:
    """Whether two results of `stated` are times of the same moment."""
    are_times = "T" in one and "T" in other
    return are_times and datetime.fromisoformat(one) == datetime.fromisoformat(other)


def _offset(zone: re.Match[str]) -> str:
    """Return a zone such as " GMT+1" as ISO 8601 writes it."""
    if zone[1]:
        return f"{zone[1]}{int(zone[2]):02}:{zone[3] or '00'}"
    return "Z" if zone[0].lstrip()[:1].isalpha() else ""


def _mailed(value: str) -> datetime:
    if not re.match(r"[A-Za-z]{3}, \d\d? [A-Za-z]{3} \d{4} \d\d:\d\d", value):
        raise ValueError(value)
    return parsedate_to_datetime(value)


def _dates(text: str, language: str) -> Iterator[date]:
    for match in (match for pattern in _WRITTEN for match in pattern.finditer(text)):
        parts = match.groupdict()
        year, day = int(parts["y"]), int(parts["d"])
        month = int(parts["m"]) if "m" in parts else _month(parts["name"].casefold(), language)
        if parts.get("sign") in ("/", "-") and day <= 12 and day != month:
            if month > 12 or language.lower() == "en-us":
                day, month = month, day
            elif language.lower() in ("", "en"):
                continue
        with suppress(ValueError):
            if _is_past(found := date(year + 2000 * (year < 100), month, day)):
                yield found


def _is_past(day: date) -> bool:
    return date(FIRST_YEAR, 1, 1) <= day <= date.today() + timedelta(days=1)


def _month(name: str, language: str) -> int:
    own = language.partition("-")[0].lower()
    return next(filter(None, (_months(code).get(name) for code in (own, *_USUAL))), 0)


@lru_cache(maxsize=256)
def _months(language: str) -> dict[str, int]:
    from babel import Locale, UnknownLocaleError

    try:
        contexts = Locale.parse(language).months.values()
    except (ValueError, UnknownLocaleError):
        return {}
    named = [n for widths in contexts for w in ("abbreviated", "wide") for n in widths[w].items()]
    whole = {re.sub(r"^d(e |’)", "", name).casefold().rstrip("."): month for month, name in named}
    return {name[:4]: month for name, month in whole.items() if month == 9} | whole
