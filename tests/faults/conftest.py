import pytest

pytest.register_assert_rewrite("faults.site")

from faults.site import Site  # noqa: E402


@pytest.fixture(scope="session")
def prepared_site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def site(prepared_site):
    """Loaded once, with new files waiting."""
    prepared_site.restore()
    yield prepared_site
    prepared_site.end_processes()
