"""Bring a store to this version's schema, in one transaction."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, text

from crawler.errors import StoreError
from crawler.store.schema import metadata

HEAD = "0003"
"""The latest revision. Stores that have it open without the cost of importing Alembic."""
VERSION_TABLE = "dustcrawl_version"
_LOCK = 0x64757374


def migrate(connection: Connection, name: str) -> None:
    if _revision(connection, name) != HEAD:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
        # Another process may have done it meanwhile.
        (_create if _revision(connection, name) is None else _upgrade)(connection)
    connection.commit()


def _revision(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if VERSION_TABLE not in tables:
        if tables:
            raise StoreError(f"{name} holds the tables of another program; use an empty database")
        return None
    revision: str = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
    if revision > HEAD:
        raise StoreError(f"the store {name} was written by a newer dustcrawl; upgrade to open it")
    return revision


def _create(connection: Connection) -> None:
    """Create the tables without Alembic. A test shows that the revisions lead to the same."""
    from fingerprints.storing.schema import metadata as of_documents

    version = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))
    for tables in (metadata, of_documents, version.metadata):
        tables.create_all(connection, checkfirst=False)
    connection.execute(version.insert().values(version_num=HEAD))


def _upgrade(connection: Connection) -> None:
    from alembic.command import upgrade
    from alembic.config import Config

    root = files("crawler.store").joinpath("..", "..", "migrations")
    if not root.joinpath("script.py.mako").is_file():
        root = files("dustcrawl_migrations")
    # Alembic reads only real folders, and Scrapyd runs a project from a zipped egg.
    with TemporaryDirectory() as folder:
        Path(folder, "versions").mkdir()
        Path(folder, "env.py").write_bytes(root.joinpath("env.py").read_bytes())
        for script in root.joinpath("versions").iterdir():
            if script.name.endswith(".py"):
                Path(folder, "versions", script.name).write_bytes(script.read_bytes())
        config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        upgrade(config, HEAD)
