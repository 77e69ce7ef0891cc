"""URLs reach the site as they are written, whichever way they take."""

import pytest

from product import FAST, titles
from tls import secure
from web import article

TARGETS = ["/q", "/q?", "/q;", "/q;?", "/q;?a", "/q;a?", "/?", "//q"]
THEIRS = """
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler


class Handler(HTTP11DownloadHandler):
    async def download_request(self, request):
        request.headers["X-Handler"] = "theirs"
        return await super().download_request(request)
"""


def pages(origin):
    home = article(origin, [origin + target for target in TARGETS])
    return {"/": home} | {target: article(origin + target) for target in TARGETS}


def wanted(origin):
    return sorted(origin + target for target in ("", *TARGETS))


@pytest.fixture
def site(serve):
    return verbatim(serve({}))


def verbatim(site):
    class Verbatim(site.RequestHandlerClass):
        protocol_version = "HTTP/1.1"  # So that connections are used again.

        def do_GET(self):
            self.path = self.requestline.split()[1]  # Python's server merges leading slashes.
            super().do_GET()

    site.RequestHandlerClass = Verbatim
    return site


def assert_crawls_each(product, site, **options):
    site.app = pages(site.origin)
    assert titles(product.crawl(site.url, **options)) == wanted(site.origin)


def test_over_http_and_https(product, serve):
    sites = [verbatim(serve({})), secure(verbatim(serve({}, "127.0.0.2")), product.folder)]
    for site in sites:
        site.app = pages(site.origin)
    kept = product.crawl(" ".join(site.url for site in sites), DOWNLOAD_VERIFY_CERTIFICATES=0)
    assert titles(kept) == sorted(title for site in sites for title in wanted(site.origin))


def test_with_rendering_on(product, site):
    never_started = '{"executable_path": "no-browser"}'  # No page is a shell.
    assert_crawls_each(product, site, DUSTCRAWL_RENDER=1, PLAYWRIGHT_LAUNCH_OPTIONS=never_started)


def test_with_a_projects_subclass_of_scrapys_handler(product, site):
    product.write("theirs.py", THEIRS)
    assert_crawls_each(product, site, DOWNLOAD_HANDLERS='{"http": "theirs.Handler"}')
    assert {asked.headers["X-Handler"] for asked in site.log} == {"theirs"}


def test_a_proxy_gets_the_whole_url(product, serve):
    origin = serve({}).origin
    proxy = serve({origin + target: page for target, page in pages(origin).items()})
    product.env |= {"http_proxy": proxy.origin, "no_proxy": "", "NO_PROXY": ""}
    assert titles(product.crawl(origin, HTTPPROXY_ENABLED=1)) == wanted(origin)


@pytest.mark.parametrize("handler", ["null", '"no.such.Handler"'])
def test_a_handler_that_is_off_or_missing_is_not_replaced(product, site, handler):
    site.app = pages(site.origin)
    done = product.attempt(
        "crawl", "site", url=site.url, DOWNLOAD_HANDLERS=f'{{"http": {handler}}}', **FAST
    )
    assert done.returncode == 1 and "Unsupported URL scheme" in done.stderr and not site.log
