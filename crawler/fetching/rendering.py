"""Pages that scripts build: a shell is fetched a second time, by the system's Chromium."""

from __future__ import annotations

import shutil
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from scrapy.crawler import Crawler

from crawler.errors import UserError
from crawler.fetching.addresses import AddressGuard
from crawler.frontier.entry import Links
from crawler.messages import Visit
from fingerprints.blocks import Zone

if TYPE_CHECKING:
    from playwright.async_api import Page, Request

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

    async def is_unwanted(request: Request) -> bool:
        guard = crawler.get_downloader_middleware(AddressGuard)
        if request.resource_type in ("image", "media", "font"):
            return True
        return guard is not None and await guard.refuses(urlsplit(request.url).hostname or "")

    settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", launch, "cmdline")
    settings.set("PLAYWRIGHT_ABORT_REQUEST", is_unwanted, "spider")
    handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
    settings["DOWNLOAD_HANDLERS"].update({"http": handler, "https": handler}, "spider")


def request_meta() -> dict[str, Any]:
    from scrapy_playwright.page import PageMethod

    return {"playwright": True, "playwright_page_methods": [PageMethod(_settle)]}


def combined(shell: Visit, rendered: Visit) -> Visit:
    """The rendered page, and beside it whatever the scripts removed, so that both are judged."""
    shown = {block.text for block in rendered.document.blocks}
    gone = [b._replace(zone=Zone.MARGIN) for b in shell.document.blocks if b.text not in shown]
    document = replace(rendered.document, blocks=(*rendered.document.blocks, *gone))
    hrefs = tuple(dict.fromkeys(rendered.links.hrefs + shell.links.hrefs))
    links = Links(rendered.links.base, hrefs)
    return replace(rendered, document=document, links=links, etag=None, modified=None)


async def _settle(page: Page) -> None:
    from playwright.async_api import TimeoutError

    try:
        await page.wait_for_load_state("networkidle", timeout=SETTLING_MS)
    except TimeoutError:
        return
