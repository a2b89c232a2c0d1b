"""A throwaway Bronze and dbt project, for work that takes no lock, needs no target and leaves nothing behind."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from prata.contract.writing import to_yaml
from prata.dbt.macros import Macros, open_macros
from prata.project import Project
from prata.settings import TargetSettings
from prata.support import packaged

_NAME = "prata_scratch"
_SETTINGS = "{% macro prata_settings() %}{% do return({'threads': 1}) %}{% endmacro %}"


@dataclass(frozen=True)
class _ScratchProject(Project):
    """The environment's PRATA_BRONZE_ROOT and DBT_PROFILES_DIR are meant for the real project."""

    folder: Path = Path()

    @property
    def bronze_root(self) -> Path:
        return self.folder / "bronze"

    @property
    def target_settings(self) -> TargetSettings:
        return TargetSettings()

    @cached_property
    def target(self) -> str:
        return _NAME

    @cached_property
    def profiles_dir(self) -> Path:
        return self.folder


def with_scratch_bronze(project: Project, folder: Path) -> Project:
    return _ScratchProject(project.root, project.settings, folder=folder)


@contextmanager
def open_scratch_macros(folder: Path, parts: Sequence[str] = (".",)) -> Iterator[Macros]:
    """The installed macros, or those of some folders, on an empty DuckDB. Rules must name their `trial_bronze`."""
    output: dict[str, object] = {"type": "duckdb", "path": "scratch.duckdb"}
    output["settings"] = {"autoinstall_known_extensions": False}
    output["plugins"] = [{"module": "prata.warehouse.folder_plugin"}]  # For a Bronze in object storage.
    settings = {"name": _NAME, "profile": _NAME, "flags": {"send_anonymous_usage_stats": False}}
    (folder / "dbt_project.yml").write_text(to_yaml(settings), "utf-8")
    (folder / "profiles.yml").write_text(to_yaml({_NAME: {"target": _NAME, "outputs": {_NAME: output}}}), "utf-8")
    for part in parts:
        shutil.copytree(packaged.MACROS / part, folder / "macros" / part, ignore=shutil.ignore_patterns("spark"))
    (folder / "macros" / "settings.sql").write_text(_SETTINGS, "utf-8")
    with open_macros(_ScratchProject(folder, folder=folder)) as macros:
        yield macros
