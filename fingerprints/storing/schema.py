"""The tables of an index, for SQLite and PostgreSQL. Hashes are signed, as SQL integers are."""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    event,
    text,
)

metadata = MetaData()

_ID = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys by itself

documents = Table(
    "documents",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("corpus", Integer, nullable=False),
    Column("url", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("original_id", BigInteger),
    Column("reason", Text, nullable=False),
    Column("similarity", Double),
    Column("content", LargeBinary, nullable=False),  # contents.address
    Column("method", BigInteger, nullable=False),  # the identity of the configuration
    Column("sketch", LargeBinary, nullable=False),
    Column("basis", Text),
    Index("documents_by_decision", "corpus", "decision", "similarity"),
    Index("documents_by_site", "corpus", "site", "id"),
)
_BY_ORIGINAL = Index("documents_by_original", documents.c.original_id)


@event.listens_for(documents, "before_create")
def _index_only_copies(table: Table, connection: Connection, **_: object) -> None:
    """Index only rows with an original. Declaring that for each dialect would import them all."""
    _BY_ORIGINAL.dialect_options[connection.dialect.name]["where"] = text("original_id IS NOT NULL")


contents = Table(
    "contents",
    metadata,
    Column("address", LargeBinary, primary_key=True),  # a hash of the body before compression
    Column("body", LargeBinary, nullable=False),
)

document_keys = Table(
    "document_keys",
    metadata,
    Column("corpus", Integer, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("document_id", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
