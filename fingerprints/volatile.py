"""Clocks and counters: the numbers that change while a page stays the same.

A number is content unless the words next to it say otherwise. No statistic tells a view counter
from a price, since both recur in one shape on every page and differ between look-alikes.
"""

from __future__ import annotations

import re

from fingerprints.blocks import PROSE_LENGTH

LONGEST_LINE = 160
"""Longer blocks are prose, in which every number counts."""


def _any(listed: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in listed.split()) + ")"


_COUNTED = _any(
    r"""(?:page_?)?views? viewed viewing hits? visits? visited visitors? readers? reads? reading
    seen watching likes? shares downloads? downloaded accessed online guests_online queries aufrufe
    aufgerufen besucher gelesen zugriffe vues? visites visiteurs lectures lu vistas visitas lecturas
    visualizações visualizzazioni visite weergaven bekeken wyświetle\w+ odsłon visningar
    görüntülenme просмотр\w* посетител\w+ перегляд\w* 조회수? مشاهد\w+"""
)
_COUNTED_UNSPACED = _any("浏览 瀏覽 阅读 閱讀 点击 访问 閲覧 アクセス")
_PEOPLE = _any("people users members visitors customers others")
_STAMPED = _any(
    r"""generated served rendered printed retrieved accessed fetched cached loaded created_in took
    updated modified refreshed checked as_of now currently today
    (?:current|server|local|load|render)_time
    request session trace ray_id generiert erstellt aktualisiert geändert stand heute généré\w*
    mis_à_jour modifi\w+ generad[oa] actualizad[oa] atualizad[oa] aggiornat[oa] обновлен\w*
    сгенерирован\w* сейчас сегодня"""
)
_AGO = _any("ago назад fa geleden temu önce atrás")
_SINCE = _any("vor il_y_a hace há")
_NUMBER = r"\d(?:[\d,.]|\s(?=\d{3}\b))*[km]?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m)?"
_DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}t?"
    r"|(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*,? )?(?:\d\d?\w*\.? \w+|\w+ \d\d?\w*),? \d{4}"
)
_DURATION = r"\d[\d.,]*\s?(?:[mµ]?s|secs?|(?:milli)?se[ckg]\w+|сек\w*)\b"
_TOKEN = r"\b(?=[a-f-]*\d)[\da-f-]{6,}\b"

_AGE = re.compile(
    rf"\b(?:\d+ ?|an? )\w+\.?(?:,? \d+ \w+)? {_AGO}\b|\b{_SINCE} \d+ \w+|\bjust now\b"
    r"|\d+ ?(?:秒|分钟?|小时|時間|天|日)前"
)
_COUNTER = re.compile(
    rf"{_NUMBER} (?:{_PEOPLE} (?:\w+ ){{0,2}})?{_COUNTED}\b"
    rf"|\b{_COUNTED}(?: by| number| no\.| count| today| so far)?[: #]+{_NUMBER}(?: times?)?"
    rf"|{_COUNTED_UNSPACED}\w{{0,2}}[:：( ]*{_NUMBER}|{_NUMBER} ?[次人]?{_COUNTED_UNSPACED}"
)
_STAMP = re.compile(rf"\b{_STAMPED}\b|更新|生成")
_MOMENT = re.compile(f"{_DATE}|{_CLOCK}|{_DURATION}|{_TOKEN}")
_TICKING = re.compile(rf"(?:(?:{_DATE}),? ?(?:at )?)?\d\d?:\d\d:(?!00)\d\d(?:\.\d+)?")
_PRICE = re.compile(
    r"[$€£¥₹₽₩₺₴₪฿] ?\d|\d ?(?:[$€£¥₹₽₩₺₴₪฿円元원]|(?:zł|kr|Kč|Ft|руб)\b)"
    r"|\b(?:EUR|USD|GBP|CHF|JPY|CAD|AUD|CNY|INR|PLN|SEK|BRL)\b"
)
_CUE = re.compile(  # spares most lines the slower patterns
    rf"\b(?:{_COUNTED}|{_STAMPED}|{_AGO}|{_SINCE})\b|:\d\d:|[前更生]|{_COUNTED_UNSPACED}"
)
_DIGIT = re.compile(r"\d")


def has_price(text: str) -> bool:
    """Whether a short line names a price, which is content wherever it stands."""
    return len(text) < PROSE_LENGTH and _PRICE.search(text) is not None


def ageless(text: str) -> str:
    """The text without ages, which are never content.

    >>> ageless("Ada, 3 minutes ago") == ageless("Ada, an hour ago")
    True
    """
    masked, count = _AGE.subn("#", text.lower()) if len(text) <= LONGEST_LINE else (text, 0)
    return masked if count else text


def steady(text: str) -> str:
    """The text with its clocks and counters masked, or else unchanged.

    >>> steady("Viewed 1,024 times"), steady("Page generated in 0.03 s"), steady("Leaves at 10:15")
    ('#', 'page generated in #', 'Leaves at 10:15')
    """
    if len(text) > LONGEST_LINE or not _DIGIT.search(text):
        return text
    masked = lower = text.lower()
    if not _CUE.search(lower):
        return text
    if stamp := _STAMP.search(masked):
        masked = masked[: stamp.end()] + _MOMENT.sub("#", masked[stamp.end() :])
    for pattern in (_TICKING, _AGE, _COUNTER):
        masked = pattern.sub("#", masked)
    return text if masked == lower else masked
