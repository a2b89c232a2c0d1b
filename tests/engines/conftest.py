import pytest

from prata.engines.spark.session import stop_spark
from support.project import ScratchProject


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRATA_LEASE_SECONDS", "3600")  # So that no renewal shifts the count of writes.
        # Over so few rows, the optimizing compiler costs more than it saves.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m")
        yield ScratchProject.init(tmp_path_factory.mktemp("spark"), env={"PRATA_TARGET": "spark"})
    stop_spark()
