"""Answers with one likeness look the same, whatever URL, clock or token they name."""

from __future__ import annotations

from urllib.parse import unquote, urlsplit

from crawler.engine.events import Answer, NoPage, Page, Redirect, Retry
from crawler.engine.statuses import ACCEPTED, PAUSING
from fingerprints import Document
from fingerprints.words import signed_hash, words

SHORT = 1000
"""Characters of main text below which a page may be a notice."""
DOWN = 0
"""The likeness of temporary failures. Other failures have their status as their likeness."""


def likeness_of(answer: Answer) -> int | None:
    if isinstance(answer, Page):
        return None if answer.document.shell else of_document(answer.document)
    if isinstance(answer, Redirect):
        return _of_redirect(answer)
    if answer.status is None:
        passes = isinstance(answer, Retry) or (isinstance(answer, NoPage) and answer.may_pass)
        return DOWN if passes else None
    if answer.status in PAUSING:
        return DOWN
    return answer.status if answer.status >= 400 or answer.status == ACCEPTED else None


def of_document(document: Document) -> int:
    if len(document.text) >= SHORT:
        return document.gist
    said = {word for word in words(document.text) if not _has_digit(word)}
    return signed_hash(b" ".join(sorted(said - document.url_words)))


def is_one_page(one: Document, other: Document) -> bool:
    """Whether two documents are versions of a page: they share half of their text."""
    ours, theirs = set(one.shingles.tolist()), set(other.shingles.tolist())
    return 2 * len(ours & theirs) >= len(ours | theirs)


def has_notice(one: Document, other: Document) -> bool:
    """Whether one of two documents is short, and the other twice as long."""
    shorter, longer = sorted((len(one.text), len(other.text)))
    return shorter < SHORT and 2 * shorter < longer


def is_stand_in(page: Page, last: Document) -> bool:
    """Whether a page looks like a bot challenge that has come in place of its last version.

    It has a script, far less text, and not one line of the other, such as its title or its menu.
    """
    fresh = page.document
    if not page.is_scripted or last.shell or len(fresh.text) >= min(SHORT, len(last.text) / 2):
        return False
    lines = {line.text for line in last.lines}
    return not any(line.text in lines for line in fresh.lines if line.text)


def _of_redirect(redirect: Redirect) -> int:
    """Return a hash of where a redirect leads, without parameters that name the way back."""
    address, _, query = redirect.target.partition("?")
    path = unquote(urlsplit(redirect.url).path)
    is_way_back = len(path) > 1 and path in unquote(query)
    return signed_hash(f"to {address if is_way_back else redirect.target}".encode())


def _has_digit(word: bytes) -> bool:
    return len(word.translate(None, b"0123456789")) < len(word)
