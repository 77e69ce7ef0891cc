import pytest
from sqlalchemy import create_engine

from fingerprints.storing.schema import metadata


@pytest.fixture
def postgresql(postgresql):
    """An engine on the empty database."""
    engine = create_engine(postgresql)
    metadata.create_all(engine)
    yield engine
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
