"""The site spider on a bundled site, to see dustcrawl at work without a network."""

from __future__ import annotations

from typing import Any, ClassVar

from crawler.engine.job import Job
from crawler.spiders.site import SiteSpider


class DemoSpider(SiteSpider):
    name = "demo"
    arguments = ()
    custom_settings: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        "AUTOTHROTTLE_ENABLED": False,
        "DOWNLOAD_DELAY": 0.01,
        "HTTPPROXY_ENABLED": False,
    }

    def _make_job(self, given: dict[str, str]) -> Job:
        from crawler.spiders.magazine import serve

        self._server = serve()
        return super()._make_job({"url": f"http://127.0.0.1:{self._server.server_port}/"})

    def closed(self, reason: str) -> None:
        self._server.shutdown()
        self._server.server_close()
