import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from crawler.engine.url import Entry, Links, State
from crawler.errors import StoreError, UserError
from crawler.store import crawls, database, migrate, responses, schema, sites, urls
from crawler.store.database import connect, opened
from fingerprints.storing import schema as fingerprints_schema
from product import ROOT
from services import before_the_first_revision, wait_until


@pytest.fixture
def address(database):
    return database


@pytest.mark.parametrize("by_revisions", [False, True])
def test_the_revisions_make_the_schema_that_a_new_store_has(address, by_revisions):
    if by_revisions:
        before_the_first_revision(address)
    assert ScriptDirectory(str(ROOT / "migrations")).get_current_head() == migrate.HEAD
    with opened(address, create=True) as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": migrate.VERSION_TABLE}
        )
        assert context.get_current_revision() == migrate.HEAD
        assert compare_metadata(context, [schema.metadata, fingerprints_schema.metadata]) == []


def test_entries_and_links_come_back_as_they_were(address):
    kept = Entry("http://a.example/", "a.example", state=State.KEPT, gist=-(2**63), document=2**40)
    links = Links("/base/", ("a", "é\n?x"))
    with opened(address, create=True) as connection:
        urls.save(
            connection, 1, [kept, Entry("http://a.example/x", "a.example", state=State.FETCHING)]
        )
        urls.save(connection, 1, [Entry(kept.url, kept.site)])
        responses.save(connection, 1, [responses.Stored(2**40, links, None, None, {"x": 1})])
        found = {entry.url[16:]: entry for entry in urls.of_site(connection, 1, "a.example")}
        assert (found["/"].state, found["/"].gist) == (State.KEPT, -(2**63))
        assert found["/x"].state is State.WAITING
        assert responses.load(connection, 2**40)[1:6] == (links, None, None, {"x": 1}, None)


def test_a_running_crawl_cannot_be_pruned(address):
    with connect(address, create=True) as one, connect(address) as other:
        crawl = crawls.begin(one, "site", [], 1, None, False)
        one.commit()
        with sites.joined(one, crawl.id), pytest.raises(UserError, match="in use"):
            sites.joined(other, crawl.id, alone=True).__enter__()


def test_on_postgresql_a_site_has_one_worker_until_that_dies(postgresql):
    with connect(postgresql) as other:
        with connect(postgresql) as one:
            sites.register(one, 1, ["a.example", "b.example"])
            one.commit()
            assert [lease.site for lease in sites.claim(one, 1, bool, 1)] == ["a.example"]
            assert [lease.site for lease in sites.claim(other, 1, bool, 5)] == ["b.example"]

        assert (
            wait_until(lambda: sites.claim(other, 1, "b.example".__ne__, 5))[0].site == "a.example"
        )


def _newer(path):
    connect(str(path), create=True).close()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '9999'")


def _foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE accounts (id)")


def _truncated(path):
    connect(str(path), create=True).close()
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "written by a newer dustcrawl"),
        (_foreign, "the tables of another program"),
        (_truncated, "the file is corrupt"),
        (lambda path: path.write_text("notes\n" * 100), "not a database"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_was(tmp_path, spoil, message):
    spoil(path := tmp_path / "store.db")
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        connect(str(path), create=True)
    assert path.read_bytes() == before


def test_a_locked_or_read_only_store(tmp_path, monkeypatch):
    path = tmp_path / "store.db"
    connect(str(path), create=True).close()
    with (
        pytest.raises(StoreError, match="read-only"),
        opened(f"sqlite:///file:{path}?mode=ro&uri=true", True) as connection,
    ):
        crawls.begin(connection, "site", [], 1, None, False)
    monkeypatch.setattr(database, "LOCK_WAIT", 0.1)
    with closing(sqlite3.connect(path)) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="holds it locked"), opened(str(path)) as connection:
            crawls.begin(connection, "site", [], 1, None, False)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("none.db", "there is no store at none.db"),
        ("mysql://me:hunter2@127.0.0.1/x", "DUSTCRAWL_DB must be like"),
        ("postgresql://me:hunter2@127.0.0.1:1/x", r"me:\*\*\*@127.0.0.1:1/x failed"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(given, message):
    with pytest.raises(StoreError, match=message) as caught:
        connect(given)
    assert "hunter2" not in str(caught.value)
