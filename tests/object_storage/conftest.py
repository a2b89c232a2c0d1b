import pytest

from support import object_stores


@pytest.fixture(scope="module", params=["s3", "azure"])
def server(request):
    with getattr(object_stores, request.param)() as started:
        yield started
