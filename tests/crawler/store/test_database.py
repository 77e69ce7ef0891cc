import sqlite3

import pytest

from crawler.errors import StoreError
from crawler.store.database import connect
from fingerprints import Filter


def test_an_old_sqlite_is_named_before_a_store_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(StoreError, match=r"SQLite 3\.34\.1 is too old.* 3\.35 or later"):
        connect(str(tmp_path / "a.db"), create=True)
    with pytest.raises(ValueError, match="too old"):
        Filter(database=f"sqlite:///{tmp_path}/b.db")
    assert not list(tmp_path.iterdir())
