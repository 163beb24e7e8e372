import pytest

from pipeline.store.engine import Store


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store
