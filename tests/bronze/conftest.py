import pytest
import sqlalchemy as sa

from support import databases
from support.bronze import Bronze


@pytest.fixture
def bronze(tmp_path):
    return Bronze(tmp_path)


@pytest.fixture
def sqlite(tmp_path):
    return databases.Database(sa.URL.create("sqlite", database=str(tmp_path / "erp.db")))


@pytest.fixture(scope="session")
def postgresql():
    with databases.postgresql() as database:
        yield database


@pytest.fixture(scope="session")
def mariadb():
    with databases.mariadb() as database:
        yield database


@pytest.fixture(scope="session")
def mysql():
    with databases.mysql() as database:
        yield database


@pytest.fixture
def database(request, monkeypatch):
    """The one that the test's parameter names, with no table `vendas`, and its URL in ERP_URL."""
    chosen = request.getfixturevalue(request.param)
    chosen.run("drop table if exists vendas")
    monkeypatch.setenv("ERP_URL", chosen.plain_url)
    return chosen
