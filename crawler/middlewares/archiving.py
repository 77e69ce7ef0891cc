"""Archives each exchange as the downloader had it, before any middleware changes the response."""

from __future__ import annotations

import asyncio
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.client import responses
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response

from crawler.engine.frontier.links import origin_of, without_login
from crawler.engine.url import Kind, State
from crawler.errors import UserError
from crawler.runtime.downloading import UNARCHIVED
from crawler.runtime.extension import Component
from crawler.scheduler import scheduler_of
from crawler.store import urls

_SECRET = {"authorization", "proxy-authorization", "cookie", "set-cookie"}
_CUT_SHORT = {"dataloss", "download_stopped"}


class ArchiveMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        options, crawl = self._extension.options, self._extension.run.crawl
        if not options.warc:
            raise NotConfigured
        from crawler.archive.files import Archive

        folder = Path(options.warc)
        prefix = f"dustcrawl-{crawl.id}-{datetime.fromtimestamp(crawl.started, UTC):%Y%m%d%H%M%S}-"
        about = {"software": "dustcrawl", "format": "WARC File Format 1.1", "isPartOf": prefix[:-1]}
        about["robots"] = "obey" if crawler.settings.getbool("ROBOTSTXT_OBEY") else "ignore"
        try:
            self._archive = Archive(folder, prefix, options.warc_megabytes * 10**6, about)
        except OSError as error:
            raise UserError(self._trouble(error)) from None
        except (ValueError, KeyError):
            raise UserError(f"{folder}/index.cdxj is damaged; delete it, and run again") from None
        self._thread = ThreadPoolExecutor(1, "dustcrawl-archive")
        self._extension.last_steps.append(self._close)

    def process_request(self, request: Request) -> None:
        from crawler.archive import codings

        offers = b",".join(request.headers.getlist("Accept-Encoding")).decode("latin-1")
        if offers and not request.meta.get("playwright"):
            request.headers["Accept-Encoding"] = codings.accepted(offers)

    async def process_response(self, request: Request, response: Response) -> Response:
        """Archive a response, and wait for that, so that no page is stored before it is archived.

        Only GET requests are archived, since another may hold a password.
        """
        fetch = scheduler_of(self._crawler).fetch_of(request)
        is_own = UNARCHIVED in request.meta or (fetch and fetch.entry.kind is Kind.PROBE)
        if request.method == "GET" and not (is_own or request.meta.get("playwright")):
            try:
                await asyncio.wrap_future(self._thread.submit(self._add, request, response))
            except OSError as error:
                self._batches.stop(self._trouble(error))
        return response

    def _add(self, request: Request, response: Response) -> None:
        from crawler.archive import codings
        from crawler.archive.records import Message

        url = without_login(request.url.partition("#")[0])
        origin = origin_of(f"{url}/")
        asked = [("Host", origin.partition("//")[2]), *_fields(request.headers, {"host"})]
        # A WARC record holds HTTP/1 text, also of an answer that came over HTTP/2.
        protocol = "HTTP/1.0" if response.protocol == "HTTP/1.0" else "HTTP/1.1"
        status = f"{protocol} {response.status} {responses.get(response.status, 'Unknown')}"
        fields = {"WARC-IP-Address": str(response.ip_address)} if response.ip_address else {}
        if not _CUT_SHORT.isdisjoint(response.flags):
            fields["WARC-Truncated"] = "unspecified"
        answer = Message(status, _fields(response.headers, {"transfer-encoding"}), response.body)
        limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._archive.add(
            url,
            Message(f"GET {url.removeprefix(origin) or '/'} HTTP/1.1", asked),
            codings.replayable(answer, request.meta.get("download_maxsize", limit)),
            fields,
        )

    def _close(self) -> None:
        """Add the skipped URLs, which until now might still be fetched, and write the index."""
        self._thread.shutdown()
        run, has_failed = self._extension.run, self._batches.failure
        skipped = [] if has_failed else urls.in_state(run.connection, run.crawl.id, State.SKIPPED)
        try:
            self._archive.close((e.url, e.original or "", e.reason or "") for e in skipped)
        except OSError as error:
            self._batches.failure = has_failed or self._trouble(error)

    def _trouble(self, error: OSError) -> str:
        return f"the archive in {self._extension.options.warc} cannot be written: {error.strerror}"


def _fields(headers: Headers, unwanted: Container[str]) -> list[tuple[str, str]]:
    named = ((name.decode("latin-1"), values) for name, values in headers.items())
    return [
        (name, value.decode("latin-1"))
        for name, values in named
        if name.lower() not in _SECRET and name.lower() not in unwanted
        for value in values
    ]
