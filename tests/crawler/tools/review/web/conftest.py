import re
from urllib.parse import urlsplit

import pytest

from crawler.options import Options
from crawler.tools.review.web import access
from crawler.tools.review.web.app import create_app
from web import article, html, prose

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
        started.append(product.start("review", "--port", 0))
        return re.search(r"http://\S+", started[-1].stdout.readline())[0]

    yield start
    for process in started:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
