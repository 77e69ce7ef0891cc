"""Pages that scripts build: a shell is fetched a second time, by the system's Chromium."""

from __future__ import annotations

import shutil
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.engine.entry import Links
from crawler.engine.events import Page
from crawler.errors import UserError
from crawler.middlewares.addresses import AddressGuard
from fingerprints.blocks import Zone

if TYPE_CHECKING:
    from playwright import async_api as browser

SETTLING_MS = 10_000
"""How long a page may keep its network busy before it is read as it stands."""

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def enable(crawler: Crawler) -> None:
    """Set up scrapy-playwright, leaving the user's own PLAYWRIGHT_ settings as they are."""
    if find_spec("scrapy_playwright") is None:
        raise UserError("DUSTCRAWL_RENDER needs the render extra: pip install '.[render]'")
    settings = crawler.settings
    launch = {"args": _FLAGS, **settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")}
    launch.setdefault("executable_path", next(filter(None, map(shutil.which, _BROWSERS)), None))
    if not launch["executable_path"]:
        advice = "install it, or give executable_path in PLAYWRIGHT_LAUNCH_OPTIONS"
        raise UserError(f"DUSTCRAWL_RENDER finds no Chromium; {advice}")

    async def is_unwanted(request: browser.Request) -> bool:
        guard = crawler.get_downloader_middleware(AddressGuard)
        if request.resource_type in ("image", "media", "font"):
            return True
        return guard is not None and await guard.refuses(urlsplit(request.url).hostname or "")

    settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", launch, "cmdline")
    settings.set("PLAYWRIGHT_ABORT_REQUEST", is_unwanted, "spider")
    handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
    settings["DOWNLOAD_HANDLERS"].update({"http": handler, "https": handler}, "spider")


def again(request: Request) -> Request:
    """The request for the rendered page. As a retry, it waits for its turn."""
    from scrapy_playwright.page import PageMethod

    meta = {"playwright": True, "playwright_page_methods": [PageMethod(_settle)]}
    meta["retry_times"] = request.meta.get("retry_times", 0) + 1
    return request.replace(meta=request.meta | meta)


def combined(shell: Page, rendered: Page) -> Page:
    """The rendered page, and beside it whatever the scripts removed, so that both are judged."""
    shown = {block.text for block in rendered.document.blocks}
    gone = [b._replace(zone=Zone.MARGIN) for b in shell.document.blocks if b.text not in shown]
    document = replace(rendered.document, blocks=(*rendered.document.blocks, *gone))
    hrefs = tuple(dict.fromkeys(rendered.links.hrefs + shell.links.hrefs))
    links = Links(rendered.links.base, hrefs)
    return replace(
        rendered, document=document, links=links, etag=None, modified=None, is_rendered=True
    )


async def _settle(page: browser.Page) -> None:
    from playwright.async_api import TimeoutError

    try:
        await page.wait_for_load_state("networkidle", timeout=SETTLING_MS)
    except TimeoutError:
        return
