"""The spider for whole sites."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from scrapy.linkextractors import IGNORED_EXTENSIONS
from twisted.python.failure import Failure

from crawler.errors import UserError
from crawler.fetching import rendering
from crawler.fetching.answers import other_answer
from crawler.fetching.aside import Aside
from crawler.fetching.failures import in_words, is_refusal
from crawler.fetching.headers import retry_after
from crawler.fetching.reading import media_type, read_page
from crawler.fetching.scheduler import FETCH
from crawler.frontier.entry import Kind, State
from crawler.frontier.links import origin_of
from crawler.frontier.scope import Scope
from crawler.messages import Answer, Busy, Fetch, NoPage, Plan, Retry, Visit
from crawler.options import Options
from crawler.output.items import page_item
from crawler.relay import Relay
from crawler.spiders.seeds import Seeds
from dust.rules.notation import NotationError, host_pattern, url_pattern
from dust.url import site_of

logger = logging.getLogger(__name__)


class SiteSpider(Spider):
    """Arguments: url, seeds, and patterns separated by spaces in hosts, include and exclude."""

    name = "site"
    arguments: ClassVar[tuple[str, ...]] = ("url", "seeds", "hosts", "include", "exclude")
    plan: Plan
    _aside: Aside
    _shells: dict[str, Visit]
    """Pages that were fetched, and wait to be rendered."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        given = {name: value for name, value in kwargs.items() if not name.startswith("_")}
        if unknown := sorted(given.keys() - set(cls.arguments)):
            known = ", ".join(cls.arguments) or "none"
            raise UserError(f"{cls.name} has no argument {unknown[0]}; its arguments are: {known}")
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.plan = spider._plan(given)
        spider._shells, spider._aside = {}, Aside()
        if Options.from_settings(crawler.settings).render:
            rendering.enable(crawler)
        crawler.signals.connect(spider._headers_received, signals.headers_received)
        crawler.signals.connect(spider._downloaded, signals.response_downloaded)
        return spider

    def _plan(self, given: dict[str, str]) -> Plan:
        seeds = Seeds(given.get("url"), given.get("seeds"))
        self._authorizations = seeds.authorizations
        try:
            hosts = [
                host_pattern("-a hosts", host)
                for host in given.get("hosts", "").replace(",", " ").split()
            ]
            include, exclude = (
                tuple(url_pattern(f"-a {name}", word) for word in given.get(name, "").split())
                for name in ("include", "exclude")
            )
        except NotationError as error:
            raise UserError(str(error)) from None
        scope = Scope(
            frozenset(map(site_of, seeds.urls)),
            tuple(host.partition(":")[0] for host in hosts),
            include,
            exclude,
            max_depth=self.settings.getint("DEPTH_LIMIT"),
            max_length=self.settings.getint("URLLENGTH_LIMIT"),
            max_redirects=self.settings.getint("REDIRECT_MAX_TIMES"),
            media=frozenset(IGNORED_EXTENSIONS) - {"pdf", "docx"} | {"gz", "json", "xml", "woff2"},
        )
        return Plan(seeds.urls, scope)

    async def start(self) -> AsyncIterator[Request]:
        self._relay = Relay.of(self.crawler)
        async for fetch in self._relay.fetches():
            yield self._request(fetch)

    def _request(self, fetch: Fetch) -> Request:
        origin = origin_of(fetch.url)
        is_local = fetch.parent is not None and origin_of(fetch.parent) == origin
        headers = {
            "Referer": fetch.parent if is_local and self.settings["REFERER_ENABLED"] else None,
            "Authorization": self._authorizations.get(origin),
            "If-None-Match": fetch.etag and fetch.etag.encode("latin-1"),
            "If-Modified-Since": fetch.modified,
        }
        meta = {
            FETCH: fetch,
            "depth": fetch.depth,
            "retry_times": fetch.tries,
            "handle_httpstatus_all": True,
            "verbatim_url": True,
        }
        if fetch.url in self._shells:
            meta |= rendering.request_meta()
        sent = {name: value for name, value in headers.items() if value}
        return Request(fetch.url, self._parse_fetch, headers=sent, meta=meta, errback=self._failed)

    async def _parse_fetch(self, response: Response) -> dict[str, Any] | None:
        fetch: Fetch = response.meta[FETCH]
        try:
            answer = await self._aside.read(response, partial(self._read, response, fetch))
        except Exception as error:
            logger.exception("Could not read %s", fetch.url)
            answer = NoPage(fetch.url, response.status, state=State.FAILED, reason=repr(error))
        return self._conclude(answer)

    def _conclude(self, answer: Answer) -> dict[str, Any] | None:
        if shell := self._shells.pop(answer.url, None):
            answer = rendering.combined(shell, answer) if isinstance(answer, Visit) else shell
        elif isinstance(answer, Visit) and answer.document.shell and self._relay.options.render:
            self._shells[answer.url], answer = answer, Retry(answer.url)
        if not isinstance(answer, Visit):
            self._relay.report(answer)
            return None
        item = page_item(answer.document)
        self._relay.items.attach(item, answer.url, self._relay.submit(answer))
        return item

    def _read(self, response: Response, fetch: Fetch) -> Answer:
        redirects = self.settings.getbool("REDIRECT_ENABLED")
        return other_answer(response, fetch, redirects) or self._read_page(response, fetch.url)

    def _read_page(self, response: Response, url: str, **more: Any) -> Answer:
        options, selector = self._relay.options, self._relay.rules.written(site_of(url)).content
        return read_page(
            response, url, selector, documents=options.documents, nofollow=options.nofollow, **more
        )

    def _failed(self, failure: Failure) -> dict[str, Any] | None:
        fetch: Fetch = failure.request.meta[FETCH]  # type: ignore[attr-defined]
        error = failure.value or Exception()
        state = State.REFUSED if is_refusal(error) else State.FAILED
        logger.info("%s %s: %s", state.capitalize(), fetch.url, in_words(error))
        return self._conclude(NoPage(fetch.url, state=state, reason=in_words(error)))

    def _headers_received(self, headers: Headers, request: Request) -> None:
        """Do not download the body of what is no page."""
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch is None or fetch.kind is Kind.SITEMAP:
            return
        documents = self._relay.options.documents
        if media_type(headers.get("Content-Type"), fetch.url, documents) is None:
            raise StopDownload(fail=False)

    def _downloaded(self, response: Response, request: Request) -> None:
        if response.status in (429, 503):
            tries = request.meta.get("retry_times", 0)
            self._relay.report(Busy(response.url, retry_after(response), tries))
