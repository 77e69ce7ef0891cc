import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from crawler.options import Options
from crawler.tools.review.web import access
from crawler.tools.review.web.app import create_app
from product import Product
from web import Site, article, html, prose

MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>"


def pages(target):
    """Thirty stories that a rule covers, a notice with a near copy, and markup as text.

    Only its original links to a copy, so that the original arrives first.
    """
    path = urlsplit(target).path
    if path == "/":
        stories = [f"/story/{n}{query}" for n in range(30) for query in ("", "?via=a", "?via=b")]
        return article("Home", ["/notice", "/markup", *stories])
    if path.startswith("/notice"):
        text = f"<p>{prose('notice', 12)}</p>" + "<p>Two readers have replied.</p>" * (
            target == path
        )
        return html("Notice", text, ["/notice?again"])
    if path.startswith("/markup"):
        return html(
            MARKUP,
            f"<p>{MARKUP.replace('<', '&lt;')} \u202e{prose('markup')}</p>",
            ["/markup-again"],
        )
    return article(path) if path.startswith("/story/") else None


@pytest.fixture
def site(serve):
    return serve(pages)


@pytest.fixture(scope="session")
def first_crawl(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("first_crawl"))
    with Site(pages) as site:
        site.kept = product.crawl(site.url)
        yield site, product.folder
        site.shutdown()


@pytest.fixture
def crawled_site(first_crawl, product):
    """The site, with the items that its crawl `kept`. `product` gets a copy of that store."""
    site, folder = first_crawl
    for path in folder.glob("dustcrawl.db*"):
        shutil.copy(path, product.folder)
    return site


@pytest.fixture
def client(product):
    def admitted():
        app = create_app(Options(product.db, rules=str(product.write("rules/.keep", "").parent)))
        (client := app.test_client()).get(f"/{access.query(app)}")
        return client

    return admitted


@pytest.fixture
def review(product):
    """Starts `scrapy review`, and gives its address."""
    started = []

    def start():
        started.append(stack.enter_context(product.running("review", "--port", 0)))
        return re.search(r"http://\S+", next(started[-1].stdout))[0]

    with ExitStack() as stack:
        yield start
        for command in started:
            command.kill()
            assert "Traceback" not in command.end().stderr
