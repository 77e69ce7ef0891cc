"""The middlewares that put another project's requests and pages before the worker.

dustcrawl's own spiders need neither: the same frontier hands them only the URLs that passed it.
"""

from __future__ import annotations

from asyncio import Future
from collections.abc import AsyncIterator, Iterable
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK

from crawler.fetching.reading import read_page
from crawler.frontier.entry import Kind, State
from crawler.frontier.links import target
from crawler.messages import Fate, Fetch, NoPage, Offer, Redirect, Robots, Visit
from crawler.relay import Relay
from dust.url import site_of

_TICKET = "dustcrawl_url"
"""In a request's meta, the URL that the frontier admitted."""
_REWRITTEN = "dustcrawl_rewritten"


class Skipped(IgnoreRequest):
    """The URL is an alias. The request is sent after all if that turns out to be wrong."""


class _ForOtherSpiders:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._relay = crawler, Relay.of(crawler)
        if self._relay.plan is not None:
            raise NotConfigured

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class UrlMiddleware(_ForOtherSpiders):
    """Skips aliases, or requests their normal form and falls back to them if that fails."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._parked: dict[str, Request] = {}
        self._relay.on_fetch = self._send
        crawler.signals.connect(self._scheduled, signals.request_scheduled)

    async def process_request(self, request: Request) -> None:
        url = _address(request.url)
        if url is None or request.meta.get(_TICKET) == url:
            return
        request.meta.pop(_TICKET, None)
        if request.method != "GET" or request.callback is NO_CALLBACK:
            return
        self._parked[url] = request
        parent = _address((request.headers.get("Referer") or b"").decode("latin-1"))
        if not await self._relay.offer(Offer(url, parent, insists=request.dont_filter)):
            raise Skipped(f"an alias: {url}")
        self._parked.pop(url, None)
        request.meta[_TICKET] = url

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("dont_obey_robotstxt") and request.url.endswith("/robots.txt"):
            text = response.body.decode("utf-8", "replace") if response.status == 200 else ""
            self._relay.report(Robots(request.url, text))
        if not (url := request.meta.get(_TICKET)) or _is_page(response):
            return response
        succeeded = 200 <= response.status < 300
        state, reason = (
            (State.READ, None) if succeeded else (State.FAILED, f"HTTP {response.status}")
        )
        self._relay.report(NoPage(url, response.status, state=state, reason=reason))
        if request.meta.get(_REWRITTEN) == url:
            raise Skipped(f"the normal form is no page: {url}")
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if url := request.meta.get(_TICKET):
            self._relay.report(NoPage(url, state=State.FAILED, reason=str(exception)))

    def _scheduled(self, request: Request) -> None:
        """Note a redirect now, since the project's dupefilter may discard it."""
        ticket, url = request.meta.get(_TICKET), _address(request.url)
        if ticket and url and ticket != url and (reasons := request.meta.get("redirect_reasons")):
            status = reasons[-1] if isinstance(reasons[-1], int) else 200
            self._relay.report(Redirect(ticket, status, target=url))
            if request.meta.get(_REWRITTEN) == ticket:
                raise Skipped(f"the normal form redirects, so the link is followed: {ticket}")

    def _send(self, fetch: Fetch | None) -> None:
        engine = self._crawler.engine
        if fetch is None:
            # Scrapy has no public way to ask the engine to look again whether it is idle.
            if engine._slot:
                engine._slot.nextcall.schedule()
        elif request := self._parked.pop(fetch.url, None):
            engine.crawl(
                request.replace(dont_filter=True, meta=request.meta | {_TICKET: fetch.url})
            )
        elif fetch.kind is Kind.FORM and (linked := self._parked.get(fetch.parent or "")):
            meta = linked.meta | {_TICKET: fetch.url, _REWRITTEN: fetch.url}
            engine.crawl(linked.replace(url=fetch.url, dont_filter=True, errback=None, meta=meta))
        else:
            self._relay.report(NoPage(fetch.url, state=State.FAILED, reason="no request for it"))


class PageMiddleware(_ForOtherSpiders):
    """Submits each HTML page for a verdict, which then holds for all the items made from it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._fates: WeakKeyDictionary[Response, tuple[str, Future[Fate]]] = WeakKeyDictionary()

    def process_spider_input(self, response: Response) -> None:
        if (url := response.meta.get(_TICKET)) and _is_page(response):
            selector = self._relay.rules.written(site_of(url)).content
            answer = read_page(response, url, selector)
            if isinstance(answer, Visit):
                self._fates[response] = url, self._relay.submit(answer)
            else:
                self._relay.report(answer)

    def process_spider_output(self, response: Response, result: Iterable[Any]) -> Iterable[Any]:
        return (self._attached(response, output) for output in result)

    async def process_spider_output_async(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            yield self._attached(response, output)

    def _attached(self, response: Response, output: Any) -> Any:
        if output is not None and not isinstance(output, Request) and response in self._fates:
            self._relay.items.attach(output, *self._fates[response])
        return output


def _address(url: str) -> str | None:
    link = target(url)
    return link[0] if link else None


def _is_page(response: Response) -> bool:
    return isinstance(response, HtmlResponse) and 200 <= response.status < 300
