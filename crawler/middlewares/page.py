"""The downloader middleware that parses each response once, and has it rendered if need be."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler.engine.events import Answer, Busy, NoPage, Page
from crawler.engine.statuses import PAUSING
from crawler.engine.url import Entry, Kind, State
from crawler.engine.walls.shells import corrected
from crawler.middlewares import rendering
from crawler.middlewares.templates import Templates
from crawler.responses.directives import agent_of
from crawler.responses.failures import failed
from crawler.responses.headers import retry_after
from crawler.responses.media_types import SNIFFED, declared, is_readable, is_vague, media_type
from crawler.responses.page import Reading
from crawler.responses.pool import WORTH_SENDING, ReadingPool
from crawler.responses.reader import read_answer
from crawler.responses.received import Received
from crawler.responses.responses import typed
from crawler.runtime.extension import Component
from crawler.scheduler import Fetch, scheduler_of
from fingerprints.words import signed_hash

logger = logging.getLogger(__name__)


class PageMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._options, self._pool = self._extension.options, ReadingPool()
        self._redirects = crawler.settings.getbool("REDIRECT_ENABLED")
        options, focus = self._options, self._extension.job.focus
        agent, observe = agent_of(crawler.settings), focus.observe if focus else None
        self._how = Reading(
            options.documents, options.nofollow, options.fields, agent, observe, bool(options.warc)
        )
        self._templates = Templates()
        self._shells: dict[Entry, tuple[Page, Response]] = {}
        """Pages that were fetched, and wait to be rendered."""
        self._starts: WeakKeyDictionary[Request, tuple[str, bytes]] = WeakKeyDictionary()
        """The declared type and the first bytes of the downloads whose type is vague."""
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._pool.close, signals.engine_stopped)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)

    def process_request(self, request: Request) -> Response | None:
        """Return the unrendered response if the page's template has proved static meanwhile."""
        fetch = scheduler_of(self._crawler).fetch_of(request) if self._shells else None
        if fetch is None or (shell := self._shells.get(fetch.entry)) is None:
            return None
        page, response = shell
        return None if self._must_render(page) or self._templates.needs_browser(page) else response

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        scheduler = scheduler_of(self._crawler)
        if (fetch := scheduler.fetch_of(request)) is None:
            return response
        entry, is_spiders = fetch.entry, fetch.is_spiders
        if len(response.body) < WORTH_SENDING:
            await self._batches.gather()
        received, retyped = typed(response)
        response = response if is_spiders else retyped
        answer = await self._read(received, fetch)
        if shell := self._shells.pop(entry, None):
            if moved := await rendering.redirect_of(self._crawler, request, response, entry.url):
                answer = moved
            elif (
                isinstance(answer, Page)
                and response is not shell[1]
                and (self._must_render(shell[0]) or self._templates.compare(shell[0], answer))
            ):
                answer = rendering.combined(shell[0], answer)
            else:
                answer, response = shell
        elif isinstance(answer, Page) and self._renders(entry.site, answer):
            self._shells[entry] = answer, response
            return rendering.again(self._crawler, request)
        answer = replace(answer, lets_in=True) if fetch.lets_in else answer
        if isinstance(answer, Page) and entry.kind is not Kind.PROBE:
            fetch.page = answer
            return response
        scheduler.end(fetch, answer)
        if not is_spiders:
            request.callback = _unasked
        return response

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        scheduler = scheduler_of(self._crawler)
        if (fetch := scheduler.fetch_of(request)) is None:
            return None
        if shell := self._shells.get(fetch.entry):
            return shell[1]
        scheduler.end(fetch, failed(fetch.entry.url, exception))
        return None

    async def _read(self, response: Received, fetch: Fetch) -> Answer:
        entry = fetch.entry
        written = self._extension.rules.written(entry.site)
        bare = Entry(entry.url, entry.site, entry.kind)  # It may go to another process.
        is_logged_in = self._extension.secrets.is_logged_in(entry.site)
        how = replace(self._how, is_logged_in=True) if is_logged_in else self._how
        how = replace(how, follows_stubs=False) if fetch.is_spiders or not self._redirects else how
        how = replace(how, remove=written.remove) if written.remove else how
        read = partial(read_answer, response, bare, self._redirects, written.content, how)
        try:
            answer = await self._pool.read(response.body, read)
        except Exception as error:
            logger.exception("Could not read %s", entry.url)
            return NoPage.failed(entry.url, response.status, repr(error))
        if (
            fetch.is_spiders
            and isinstance(answer, NoPage)
            and (answer.decision.state is State.REFUSED or answer.status == 206)
        ):
            decision = answer.decision._replace(state=State.READ)
            return replace(answer, decision=decision, digest=signed_hash(response.body))
        if isinstance(answer, Page) and entry not in self._shells:
            return corrected(answer, fetch.turn.shells)
        return answer

    def _renders(self, site: str, page: Page) -> bool:
        """Count a page for its template, and return whether the browser is to fetch it too."""
        is_open = self._extension.job.scope.renders(site) and page.is_scripted
        return is_open and (self._must_render(page) or self._templates.take_turn(page))

    def _must_render(self, page: Page) -> bool:
        return page.document.shell or page.may_grow or "#" in page.url

    def _headers_received(self, headers: Headers, request: Request) -> None:
        """Stop the download of a file that cannot be read, unless a spider or archive wants it."""
        fetch = scheduler_of(self._crawler).fetch_of(request)
        if fetch is None or fetch.is_spiders or fetch.entry.is_sitemap or self._options.warc:
            return
        kind, _ = declared(headers)
        if fetch.entry.kind is Kind.SEED and (is_vague(kind) or re.search("xml|gzip|^text/", kind)):
            return  # It may be a sitemap.
        if is_vague(kind):
            if "Content-Encoding" not in headers:
                self._starts[request] = kind, b""
                # Only now, since each listener costs time on each part of each download.
                self._crawler.signals.connect(self._bytes_received, signals.bytes_received)
        elif not is_readable(kind, self._options.documents):
            _stop(request)

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if self._starts and request in self._starts:
            kind, start = self._starts.pop(request)
            if len(start := start + data[:SNIFFED]) < SNIFFED:
                self._starts[request] = kind, start
            elif not is_readable(media_type(kind, start, request.url), self._options.documents):
                _stop(request)

    def _downloaded(self, response: Response, request: Request) -> None:
        if fetch := scheduler_of(self._crawler).fetch_of(request):
            fetch.status = response.status
        if response.status in PAUSING and not (fetch and fetch.entry.kind is Kind.GUESS):
            tries, asked = request.meta.get("retry_times", 0), retry_after(response)
            self._batches.report(Busy(response.url, response.status, asked, tries))


def _stop(request: Request) -> NoReturn:
    request.meta["dont_cache"] = True
    raise StopDownload(fail=False)


def _unasked(response: Response, **kwargs: Any) -> None:
    """Ignore a response that only the engine needs, so that the spider does not get it."""
