"""Extends a rendered page's lists by scrolling and pressing controls, while that brings more."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from importlib.resources import files

from playwright.async_api import Error, JSHandle, Page, Request, Route

from crawler.engine.frontier.verbs import address_commands

logger = logging.getLogger(__name__)

MAX_STEPS, MAX_SECONDS = 200, 90
"""The limits for one page, at which an endless feed is cut off."""
IN_VAIN = 4
"""Controls of one page that may be pressed without effect."""
LEAST_TEXT = 200
"""Characters that a step must add if it adds no link. Fewer may be a notice or a tooltip."""
QUIET = (0.15, 1)
"""Seconds without a request after which a step's effect is checked, and checked once more if it
had none. The second catches scripts that react late, and is what a vain step costs."""
PATIENCE, TICK = 10, 0.05
"""Seconds that a step's requests are waited for, and between two looks at them."""

_SCRIPT = files(__package__).joinpath("growing.js").read_text()


class Growing:
    """Extends one page. Only GET and HEAD requests leave it, and a navigation becomes a link."""

    def __init__(self, page: Page, press: str | None, may_try: bool) -> None:
        """`press` is a CSS selector for the controls. Without one, `may_try` lets it find them."""
        self._page, self._press, self._may_press = page, press, bool(press) or may_try
        self._under_way: set[Request] = set()
        self._reached: list[str] = []

    async def run(self) -> None:
        page = self._page
        page.on("request", lambda request: self._under_way.add(request))
        page.on("requestfinished", lambda request: self._under_way.discard(request))
        page.on("requestfailed", lambda request: self._under_way.discard(request))
        tools = await page.evaluate_handle(_SCRIPT)
        await page.route("**", self._only_reading)
        await tools.evaluate("tools => tools.guard()")
        try:
            await asyncio.wait_for(self._grow(tools), MAX_SECONDS)
        except TimeoutError:
            logger.warning("%s was still growing at its limit, and may list more", page.url)
        await tools.evaluate("(tools, reached) => tools.finish(reached)", self._reached)

    async def _grow(self, tools: JSHandle) -> None:
        in_vain = 0
        for _ in range(MAX_STEPS):
            if await tools.evaluate("tools => tools.scroll()") and await self._has_grown(tools):
                continue
            may_press = self._may_press and in_vain < IN_VAIN
            if not (may_press and await tools.evaluate("(t, css) => t.press(css)", self._press)):
                return
            in_vain += not await self._has_grown(tools)
        raise TimeoutError

    async def _has_grown(self, tools: JSHandle) -> bool:
        """Wait until the page is quiet, and return whether it now has more."""
        ticks = iter(range(round(PATIENCE / TICK)))
        for seconds in QUIET:
            quiet = 0
            for _ in ticks:
                await asyncio.sleep(TICK)
                if (quiet := 0 if self._under_way else quiet + 1) * TICK >= seconds:
                    break
            if await tools.evaluate("(tools, least) => tools.hasGrown(least)", LEAST_TEXT):
                return True
        return False

    async def _only_reading(self, route: Route, asked: Request) -> None:
        with suppress(Error):  # The page may have been closed meanwhile.
            if asked.method not in ("GET", "HEAD") or address_commands(asked.url):
                await route.abort("aborted")
            elif asked.is_navigation_request() and asked.frame is self._page.main_frame:
                self._reached.append(asked.url)
                await route.abort("aborted")
            else:
                await route.fallback()
