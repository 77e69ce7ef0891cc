import gc
import os
from uuid import uuid4

import pytest
from sqlalchemy import NullPool, create_engine

os.environ["HF_HUB_OFFLINE"] = "1"  # `make models` has fetched them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads would spin beside the other tests.
gc.set_threshold(20_000, 10, 50)
pytest.register_assert_rewrite("product", "services")

from crawler.topic import encoder  # noqa: E402
from product import Product  # noqa: E402
from services import postgresql_server, program  # noqa: E402
from web import Site  # noqa: E402


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no core is idle while one of them ends the run."""
    items.sort(key=lambda item: item.path.stem not in ("test_packaging", "test_crashes"))


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and the test processes must agree on each test's name."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 200) else None


@pytest.fixture
def serve():
    """Starts sites, and stops them after the test."""
    sites = []

    def start(app, host="127.0.0.1"):
        sites.append(Site(app, host))
        return sites[-1]

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path)


@pytest.fixture(scope="session")
def postgresql_root():
    with postgresql_server() as server:
        yield server.url


@pytest.fixture
def postgresql(postgresql_root):
    """The URL of an empty PostgreSQL database."""
    name = f"test_{uuid4().hex}"
    options = {"isolation_level": "AUTOCOMMIT", "poolclass": NullPool}
    with create_engine(f"{postgresql_root}/postgres", **options).connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{postgresql_root}/{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, product):
    """The URL of an empty database of each kind, which `product` then uses."""
    if request.param == "postgresql":
        product.db = request.getfixturevalue("postgresql")
    return product.db


def _model(name):
    try:
        return encoder.load(name)
    except OSError:
        pytest.skip(f"`make models` could not fetch {name}")


@pytest.fixture(scope="session")
def english():
    return _model(encoder.ENGLISH)


@pytest.fixture
def multilingual():
    return _model(encoder.MULTILINGUAL)


@pytest.fixture(scope="session")
def chromium():
    return program("chromium")


@pytest.fixture(scope="module")
def browser(chromium):
    """Not for the whole session, since no test can start an event loop beside Playwright's."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab without cookies that must log no error, and ask for nothing beyond loopback."""
    page, problems = browser.new_page(), []

    def note(said):
        if said.type == "error" and not said.location["url"].endswith("/favicon.ico"):
            problems.append((said.text, said.location["url"]))

    page.on("console", note)
    page.on("request", lambda r: r.url.startswith("http://127.0.0.") or problems.append(r.url))
    yield page
    page.close()
    assert not problems


@pytest.fixture
def no_samples(monkeypatch):
    """In a simulated crawl, no item waits for other pages of its site."""
    monkeypatch.setattr("crawler.engine.pages.samples.SAMPLE", 1)
