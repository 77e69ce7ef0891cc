"""How Chromium is started: in its sandbox, and with no way to the network but the crawl's."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from playwright.async_api import Browser, Error
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy_playwright.provider import PlaywrightBrowserProvider

from crawler.errors import UserError
from crawler.runtime.browser_proxy import HOST, NOWHERE, BrowserProxy

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    f"--autofill-server-url={NOWHERE}",  # It reports each form, with the page's proxy password.
    # These would go past the proxy.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
)


def launch_options(crawler: Crawler) -> dict[str, Any]:
    """Return PLAYWRIGHT_LAUNCH_OPTIONS merged with ours. Our proxy forwards to any in them."""
    given = crawler.settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    path = given.get("executable_path") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not path:
        advice = "install it, or give executable_path in PLAYWRIGHT_LAUNCH_OPTIONS"
        raise UserError(f"DUSTCRAWL_RENDER finds no Chromium; {advice}")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root.
    return {
        "chromium_sandbox": not is_root,
        **given,
        "executable_path": path,
        "args": [*_FLAGS, *given.get("args", ())],
        "proxy": BrowserProxy(crawler, _proxy_url(given.get("proxy"))).options,
    }


def way_past_proxy(settings: BaseSettings) -> str | None:
    """Return a setting under which the browser would not get our launch options, or their proxy."""
    context = settings.getdict("PLAYWRIGHT_CONTEXTS").get("default", {})
    remote = (name for name in ("PLAYWRIGHT_CDP_URL", "PLAYWRIGHT_CONNECT_URL") if settings[name])
    own = (f"{key} in PLAYWRIGHT_CONTEXTS" for key in ("proxy", "user_data_dir") if key in context)
    return next(remote, None) or next(own, None)


class Provider(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Stops the crawl if the browser does not start, since no page could be rendered."""

    def __init__(self, stop: Callable[[str], None], config: Any) -> None:
        super().__init__(config)
        self._stop = stop

    async def launch_browser(self) -> Browser:
        try:
            browser: Browser = await super().launch_browser()
        except Error as error:
            cause = error.message.partition("\n")[0]
            if re.search(r"(?i)usable sandbox|sandboxing failed|sandbox helper", error.message):
                cause = (
                    "it has no usable sandbox; install that (chromium-sandbox on Debian), or do"
                    """ without: -s PLAYWRIGHT_LAUNCH_OPTIONS='{"chromium_sandbox": false}'"""
                )
            self._stop(f"Chromium does not start: {cause}")
            raise
        return browser


def _proxy_url(option: Mapping[str, str] | None) -> str | None:
    if not option:
        return None
    scheme, _, server = option.get("server", "").rpartition("://")
    if scheme not in ("", "http", "https") or not server or option.get("bypass"):
        advice = "must be an http or https server, without bypass; or set http_proxy and no_proxy"
        raise UserError(f"the proxy in PLAYWRIGHT_LAUNCH_OPTIONS {advice}")
    login = ":".join(quote(option.get(key, ""), "") for key in ("username", "password"))
    return f"{scheme or 'http'}://{login}@{server}"
