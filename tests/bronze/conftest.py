import pytest

from support.bronze import Bronze


@pytest.fixture
def bronze(tmp_path):
    return Bronze(tmp_path)
