"""The site spider on a bundled site, to see dustcrawl at work without a network."""

from __future__ import annotations

from typing import Any, ClassVar
from urllib.parse import urlsplit

from crawler.engine.job import Job
from crawler.errors import UserError
from crawler.options import Options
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

        try:
            self._server = serve(self._last_port())
        except OSError as error:
            raise UserError(f"the demo's port is in use ({error.strerror}); start anew") from None
        return super()._make_job({"url": f"http://127.0.0.1:{self._server.server_port}/"})

    def _last_port(self) -> int:
        """Return the port of the demo that is to be resumed, since its URLs name it, or else 0."""
        from crawler.store import crawls
        from crawler.store.database import is_missing, opened

        options = Options.from_settings(self.settings)
        if not options.resume or is_missing(options.db):
            return 0
        with opened(options.db) as connection:
            demos = (c for c in reversed(crawls.every(connection)) if c.spider == self.name)
            last = next((crawl for crawl in demos if not crawl.has_finished), None)
        return (last and urlsplit(last.seeds).port) or 0

    def closed(self, reason: str) -> None:
        self._server.shutdown()
        self._server.server_close()
