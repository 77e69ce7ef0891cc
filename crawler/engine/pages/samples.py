"""The first pages of a site and of each of its templates, which show what pages have in common.

An item waits until both of its samples are closed, so the first pages are treated like the last.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from crawler.engine.frontier.site import Site
from crawler.engine.omission import Omission
from crawler.engine.pages import boilerplate
from crawler.engine.url import Entry
from fingerprints import Document
from fingerprints.blocks import Kind
from fingerprints.words import signed_hash

SAMPLE = 30
"""Pages in a sample. More are surer to be typical, and delay the first items."""
HORIZON = 300
"""Pages of its site after which a sample is closed although it is not full."""
MAX_TEMPLATES = 200
"""Of one site. The pages of further ones are compared with the site's sample alone."""

_FOLDER = re.compile(r"//[^/]*/([^/?]*)(?:/[^?]|/?\?)")
_NUMBER = re.compile(r"\d+")


def template_of(page: Document) -> int:
    """Return a hash of a page's top folder or script, and of where its text and heading begin."""
    folder, main = _FOLDER.search(page.url), page.main
    headings = (b for kind in (Kind.TITLE, Kind.HEADING) for b in main if b.kind is kind)
    places = [block.place for block in (*main[:1], *islice(headings, 1))]
    return signed_hash(f"{_NUMBER.sub('0', folder[1]) if folder else ''} {places}".encode())


@dataclass(eq=False)
class _Sample:
    start: int
    """The pages that the site had given before."""
    documents: list[int] = field(default_factory=list)
    is_closed: bool = False
    waiting: list[Entry] = field(default_factory=list)
    lines: frozenset[boilerplate.Line] | None = None
    """What its pages share, once that has been asked."""


class Samples:
    """Those of one site. The entries say which pages they have, so they outlast the process."""

    def __init__(self, site: Site, load: Callable[[int], Document]) -> None:
        self._site, self._load = site, load
        self._whole, self._templates = _Sample(0), dict[int, _Sample]()
        self._open, self._pages = deque([self._whole]), 0
        self._title = boilerplate.Title()
        self._is_resting = site.settled
        """Whether no more pages are expected, so that none waits for them."""
        self._due = [entry for entry in site.entries.values() if entry.awaits_sample]
        for page in sorted(site.entries.values(), key=lambda entry: entry.document or 0):
            if page.document and page.template is not None:
                self._add(page.document, page.template)
            self._pages += page.document is not None

    def count(self) -> None:
        """Take in that the site has given a page."""
        self._pages, self._is_resting = self._pages + 1, False
        while self._open and self._open[0].start + HORIZON < self._pages:
            self._close(self._open.popleft())

    def add(self, entry: Entry, document: int, template: int) -> None:
        """Take a page that repeats no other into its samples, if they have room."""
        if entry.template is None and self._add(document, template):
            entry.template = template

    def wait(self, entry: Entry, template: int) -> bool:
        """Return whether a sample of a page is open. If so, `due` names the page once it closes."""
        samples = () if self._is_resting else self._of(template)
        if sample := next((one for one in samples if not one.is_closed), None):
            sample.waiting.append(entry)
        return sample is not None

    def rest(self) -> None:
        """End the wait of all pages, since the site has no more for now."""
        self._is_resting = True
        for sample in self._open:
            self._free(sample)

    def due(self) -> list[Entry]:
        """Return the pages whose wait has ended."""
        due, self._due = self._due, []
        return [entry for entry in dict.fromkeys(due) if entry.document]

    def omission(self, page: Document, template: int) -> Omission:
        """Return what a page's item leaves out, by the samples as they are now."""
        shared = frozenset[boilerplate.Line]().union(*map(self._lines, self._of(template)))
        return Omission(boilerplate.omitted(page, shared), self._title.heading_for(page))

    def _lines(self, sample: _Sample) -> frozenset[boilerplate.Line]:
        if sample.lines is None:
            pages = list(map(self._load, sample.documents))
            sample.lines = boilerplate.shared_lines(pages)
            if sample is self._whole:
                self._title = boilerplate.Title.of(pages)
        return sample.lines

    def _of(self, template: int) -> list[_Sample]:
        if template not in self._templates:
            if len(self._templates) >= MAX_TEMPLATES:
                return [self._whole]
            self._templates[template] = _Sample(self._pages)
            self._open.append(self._templates[template])
        return [self._whole, self._templates[template]]

    def _add(self, document: int, template: int) -> bool:
        samples = [sample for sample in self._of(template) if not sample.is_closed]
        for sample in samples:
            sample.documents.append(document)
            sample.lines = None
            if len(sample.documents) >= SAMPLE:
                self._close(sample)
        return bool(samples)

    def _close(self, sample: _Sample) -> None:
        sample.is_closed = True
        self._free(sample)

    def _free(self, sample: _Sample) -> None:
        self._due += sample.waiting
        sample.waiting = []
