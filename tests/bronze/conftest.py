import pytest
import sqlalchemy as sa

from prata.bronze.readers import delimited, text
from prata.bronze.readers.formats import read_file
from prata.bronze.readers.header import reduced_names
from prata.bronze.readers.request import ReadRequest
from prata.contract.keys.source import FileSettings
from support import databases
from support.bronze import Bronze
from support.sheets import BAD


@pytest.fixture
def bronze(tmp_path):
    return Bronze(tmp_path)


@pytest.fixture
def read(tmp_path):
    """Gives the header and the rows; `read.request` and `read.chunks` hold the rest."""

    def read(content, name="1.csv", known=(), **settings):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        read.request = ReadRequest(FileSettings(**settings), reduced_names(known), tmp_path)
        read.chunks = list(read_file(path, name, read.request))
        rows = [
            BAD if chunk.malformed is not None and chunk.malformed[n].is_valid else chunk.cells(n)
            for chunk in read.chunks
            for n in range(len(chunk))
        ]
        return [list(read.chunks[-1].headers), *rows]

    return read


@pytest.fixture(params=["whole", "in tiny blocks"])
def blocks(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 400)
        monkeypatch.setattr(text, "BLOCK_BYTES", 37)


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
