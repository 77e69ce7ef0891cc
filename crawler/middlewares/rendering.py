"""A page that scripts build is fetched a second time, by the system's Chromium."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.engine.events import Page, Redirect
from crawler.engine.frontier.links import origin_of, target
from crawler.engine.url import Links
from crawler.errors import UserError
from crawler.logins.jar import cookies_in
from crawler.middlewares.robots import RobotsMiddleware
from crawler.runtime import handlers
from crawler.runtime.browser_proxy import NOWHERE
from crawler.runtime.credentials import Secrets
from crawler.runtime.downloading import MAX_HOPS
from crawler.runtime.extension import Extension
from dust.rules.ruleset import SiteRules
from dust.url import resolve, site_of, without_route
from fingerprints.blocks import Zone

if TYPE_CHECKING:
    from playwright import async_api as browser

SETTLING_MS = 10_000
"""How long a page may keep its network busy before it is read as it stands."""

_UNWANTED = ("image", "media", "font")
_SENT_TO = "dustcrawl_sent_to"
_OWN = "dustcrawl-"
"""Starts the name of a browser context that serves one page."""


def enable(crawler: Crawler, is_guarded: bool) -> None:
    """Set up scrapy-playwright. `is_guarded` says that private addresses are refused."""
    if find_spec("scrapy_playwright") is None:
        raise UserError("DUSTCRAWL_RENDER needs the render extra: run pip install '.[render]'")
    from crawler.runtime.browser import Provider, launch_options, way_past_proxy

    settings = crawler.settings
    if is_guarded and (setting := way_past_proxy(settings)):
        advice = "remove it, or allow them with -s DUSTCRAWL_ALLOW_PRIVATE=1"
        raise UserError(f"with {setting}, the browser could reach private addresses; {advice}")
    provider = partial(Provider, lambda cause: Extension.of(crawler).batches.stop(cause))
    settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", launch_options(crawler), "cmdline")
    settings.set("PLAYWRIGHT_BROWSER_PROVIDER", provider, "addon")
    settings.set("PLAYWRIGHT_ABORT_REQUEST", _is_unwanted, "spider")
    settings.set("PLAYWRIGHT_PROCESS_REQUEST_HEADERS", _headers, "addon")
    handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
    settings["DOWNLOAD_HANDLERS"].update({"http": handler, "https": handler}, "spider")
    handlers.install(settings)


def again(crawler: Crawler, request: Request) -> Request:
    """Return the request that renders a page. It counts as a retry, so it waits for its turn.

    The page gets a browser context of its own, so that no other page sees the cookies or the
    storage that its scripts and pressed controls set.
    """
    from scrapy_playwright.page import PageMethod

    extension, site = Extension.of(crawler), site_of(request.url)
    may_try = not extension.secrets.is_logged_in(site)
    settle = PageMethod(_settle, extension.rules.written(site), may_try)
    options = crawler.settings.getdict("PLAYWRIGHT_CONTEXTS").get("default", {})
    meta = {
        "playwright": True,
        "playwright_page_methods": [settle],
        "playwright_page_init_callback": _Tab(extension.secrets).prepare,
        # A service worker's requests would bypass the checks in `_Tab` and `Growing`.
        "playwright_context_kwargs": options | {"service_workers": "block"},
        "dont_cache": True,
        "retry_times": request.meta.get("retry_times", 0) + 1,
    }
    if not ("user_data_dir" in options or _has_all_contexts(crawler.settings)):
        meta["playwright_context"] = request.meta.get("playwright_context", f"{_OWN}{uuid4()}")
    return request.replace(meta=request.meta | meta)


def _has_all_contexts(settings: BaseSettings) -> bool:
    """Return whether the project's own browser contexts leave no room for another."""
    most = settings.getint("PLAYWRIGHT_MAX_CONTEXTS")
    return 0 < most <= len(settings.getdict("PLAYWRIGHT_CONTEXTS"))


async def redirect_of(
    crawler: Crawler, request: Request, response: Response, url: str
) -> Redirect | None:
    """Return the redirect that took the browser elsewhere, if there was one.

    A script that only rewrites the address bar counts as one if robots.txt forbids that address.
    """
    sent = request.meta.get(_SENT_TO)
    if not (link := target(sent or response.url)) or link[0] == url:
        return None
    if not (sent or request.meta.get("redirect_urls")):
        robots = crawler.get_downloader_middleware(RobotsMiddleware)
        if robots is None or await robots.allows(request.replace(url=link[0])):
            return None
    return Redirect(url, response.status, target=link[0])


class _Tab:
    """Keeps a browser page at its URL, and sends a rule file's headers to its own site only.

    Playwright would pass changed headers on through redirects, so those are followed here.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    async def prepare(self, page: browser.Page, request: Request) -> None:
        self._page, self._request = page, request
        if request.meta["playwright_context"].startswith(_OWN):
            page.once("close", _close_context)
            # Only the requests of windows that the page opens get as far as the context's route.
            await page.context.route("**", lambda route: route.abort())
        cookies = self._secrets.of(request.url).cookies | dict(cookies_in(request))
        root, is_secure = f"{origin_of(request.url)}/", request.url.startswith("https:")
        await page.context.add_cookies(
            [{"name": n, "value": v, "url": root, "secure": is_secure} for n, v in cookies.items()]
        )
        if self._secrets.of(request.url).headers:
            # A WebSocket has the proxy's password only after the browser itself has sent a request.
            await page.evaluate("url => fetch(url).catch(() => null)", NOWHERE)
        await page.route("**", self._route)

    async def _route(self, route: browser.Route, asked: browser.Request) -> None:
        from playwright.async_api import Error

        is_top = asked.is_navigation_request() and asked.frame is self._page.main_frame
        if is_top and resolve(asked.url) != resolve(without_route(self._request.url)):
            self._request.meta.setdefault(_SENT_TO, asked.url)
            await route.fulfill(content_type="text/html", body="")
            return
        own = self._secrets.of(self._request.url).headers
        if not own or self._secrets.of(asked.url).headers != own or _is_unwanted(asked):
            await route.fallback()
            return
        url, agent = asked.url, (self._request.headers.get("User-Agent") or b"").decode("latin-1")
        headers = asked.headers | {"user-agent": agent} | {n.lower(): v for n, v in own.items()}
        try:
            for _ in range(MAX_HOPS):
                answer = await route.fetch(url=url, headers=headers, max_redirects=0)
                url = resolve(answer.headers.get("location", "data:"), url) or ""
                if is_top or asked.method != "GET" or self._secrets.of(url).headers != own:
                    break
            await route.fulfill(response=answer)
        except Error:
            with suppress(Error):  # The page may have been closed meanwhile.
                await route.abort()


async def _close_context(page: browser.Page) -> None:
    from playwright.async_api import Error

    with suppress(Error):  # The browser may have been closed meanwhile.
        await page.context.close()


def _is_unwanted(request: browser.Request) -> bool:
    return request.resource_type in _UNWANTED


async def _headers(
    *, playwright_request: browser.Request, scrapy_request_data: dict[str, Any], **_: Any
) -> dict[str, str]:
    """Return the browser's headers with our User-Agent. By default, any frame gets all of ours."""
    agent = scrapy_request_data["headers"].to_unicode_dict().get("user-agent")
    return playwright_request.headers | ({"user-agent": agent} if agent else {})


def combined(shell: Page, rendered: Page) -> Page:
    """Return the rendered page plus the text and links that its scripts removed."""
    shown = {block.text for block in rendered.document.blocks}
    gone = [b._replace(zone=Zone.MARGIN) for b in shell.document.blocks if b.text not in shown]
    document = replace(rendered.document, blocks=(*rendered.document.blocks, *gone), shell=False)
    hrefs = tuple(dict.fromkeys(rendered.links.hrefs + shell.links.hrefs))
    acting, guesses = shell.links.acting + rendered.links.acting, rendered.links.guesses
    links = Links(rendered.links.base, hrefs, acting, guesses)
    rendered = replace(rendered, assets=(*shell.assets, *rendered.assets))
    return replace(
        rendered, document=document, links=links, etag=None, modified=None, is_rendered=True
    )


async def _settle(page: browser.Page, profile: SiteRules, may_try: bool) -> None:
    """Wait until a page's scripts have built it, and then extend its lists."""
    from playwright.async_api import Error

    from crawler.runtime.growing import Growing

    with suppress(Error):  # It is read as it stands.
        await page.wait_for_load_state("networkidle", timeout=SETTLING_MS)
    if profile.wait_for:
        with suppress(Error):
            await page.wait_for_selector(profile.wait_for, state="attached", timeout=SETTLING_MS)
    with suppress(Error):
        await Growing(page, profile.press, may_try).run()
