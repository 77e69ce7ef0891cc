import os
import uuid

import pytest
from sqlalchemy import create_engine, text

from fingerprints.schema import metadata


@pytest.fixture
def postgresql():
    """An engine on a schema of its own."""
    if not (url := os.environ.get("DUSTCRAWL_TEST_POSTGRESQL")):
        pytest.skip("set DUSTCRAWL_TEST_POSTGRESQL to the URL of a PostgreSQL database")
    schema = f"test_{uuid.uuid4().hex}"
    engine = create_engine(url, connect_args={"options": f"-csearch_path={schema}"})
    with engine.begin() as connection:
        connection.execute(text(f"CREATE SCHEMA {schema}"))
        metadata.create_all(connection)
    yield engine
    with engine.begin() as connection:
        connection.execute(text(f"DROP SCHEMA {schema} CASCADE"))
    engine.dispose()


@pytest.fixture
def sqlite():
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    yield engine
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def connection(request):
    with request.getfixturevalue(request.param).begin() as connection:
        yield connection
