import pytest

from support import databases, object_stores
from support.destinations import Files, Postgres
from support.serving_copy import ServingCopy


@pytest.fixture(scope="package")
def server():
    with databases.postgresql() as database:
        yield database


@pytest.fixture
def place(request, tmp_path):
    """`postgres`, `delta` or `parquet`."""
    if request.param == "postgres":
        return Postgres(request.getfixturevalue("server"))
    return Files(tmp_path / "lago de prata ç", request.param)


@pytest.fixture
def copy(place, tmp_path):
    copy = ServingCopy(tmp_path / "one", place)
    copy.holds_rows(("1", "a", 1), ("2", "b", 2), ("3", "c", 3))
    return copy


@pytest.fixture(scope="module", params=["s3", "azure"])
def store(request):
    with getattr(object_stores, request.param)() as store:
        yield store
