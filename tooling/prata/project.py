"""A project folder, its settings (`prata.yml`) and the dbt target in use."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from prata.errors import UsageError

SETTINGS_FILE = "prata.yml"
DEFAULT_BRONZE_ROOT = "warehouse/bronze"
DEFAULT_LOCK_TIMEOUT = 300.0


@dataclass(frozen=True)
class TargetSettings:
    bronze_root: str = DEFAULT_BRONZE_ROOT
    bronze_read_only: bool = False


@dataclass(frozen=True)
class Settings:
    locale: str | None = None
    timezone: str = "UTC"
    memory_limit: str | None = None
    threads: int | None = None
    max_age: str = "24h"
    targets: Mapping[str, TargetSettings] = field(default_factory=dict)


def _say_nothing(_: str) -> None:
    pass


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings = field(default_factory=Settings)
    chosen_target: str | None = None
    lock_timeout: float = DEFAULT_LOCK_TIMEOUT
    progress: Callable[[str], None] = _say_nothing
    """Told what is going on, and what is being waited for."""

    @cached_property
    def dbt_project(self) -> dict[str, Any]:
        return read_yaml_map(self.root / "dbt_project.yml")

    @cached_property
    def profiles_dir(self) -> Path:
        """Where dbt itself would look."""
        if folder := os.environ.get("DBT_PROFILES_DIR"):
            return self.root / folder
        return self.root if (self.root / "profiles.yml").exists() else Path.home() / ".dbt"

    @cached_property
    def profile(self) -> dict[str, Any]:
        path = self.profiles_dir / "profiles.yml"
        name = self.dbt_project.get("profile")
        profile = read_yaml_map(path).get(str(name))
        if not isinstance(profile, dict) or not isinstance(profile.get("outputs"), dict):
            raise UsageError(f"{path}: no profile `{name}` with `outputs`. dbt_project.yml asks for it; add it there.")
        return profile

    @cached_property
    def target(self) -> str:
        name = self.chosen_target or str(render_env(self.profile.get("target", "default")))
        if name not in self.profile["outputs"]:
            known = ", ".join(self.profile["outputs"])
            raise UsageError(f"{self.profiles_dir / 'profiles.yml'}: no target `{name}`. Choose one of: {known}.")
        return name

    @cached_property
    def connection(self) -> dict[str, Any]:
        """The target's entry in profiles.yml."""
        return dict(render_env(self.profile["outputs"][self.target]))

    @property
    def target_settings(self) -> TargetSettings:
        return self.settings.targets.get(self.target, TargetSettings())

    @property
    def bronze_root(self) -> Path:
        return self.root / (os.environ.get("PRATA_BRONZE_ROOT") or self.target_settings.bronze_root)

    @property
    def duckdb_config(self) -> dict[str, Any]:
        """The memory limit and thread count, for every DuckDB that prata opens."""
        limits = {
            "memory_limit": os.environ.get("PRATA_MEMORY_LIMIT") or self.settings.memory_limit,
            "threads": os.environ.get("PRATA_THREADS") or self.settings.threads,
        }
        return {name: value for name, value in limits.items() if value}


def read_yaml_map(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. `prata init {path.parent}` adds what a project lacks.") from None
    except yaml.YAMLError as error:
        line = (
            f":{error.problem_mark.line + 1}" if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else ""
        )
        raise UsageError(f"{path}{line}: this is not valid YAML. Check the indentation and the quotes.") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path}:1: expected `key: value` lines.")
    return content


def render_env(value: Any) -> Any:
    """Resolves `{{ env_var(...) }}` as dbt does in a profile, without the cost of importing dbt."""
    if isinstance(value, dict):
        return {key: render_env(item) for key, item in value.items()}
    if isinstance(value, list):
        return [render_env(item) for item in value]
    if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
        return value
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment()
    jinja.filters.update(dict.fromkeys(("as_number", "as_bool", "as_text", "as_native"), lambda item: item))
    return jinja.from_string(value).render(env_var=_env_var)


def _env_var(name: str, default: str | None = None) -> str:
    value = os.environ.get(name, default)
    if value is None:
        raise UsageError(f"profiles.yml reads the environment variable {name}, which is not set. Set it.")
    return value


def open_project(
    root: Path | str = ".",
    target: str | None = None,
    lock_timeout: float = DEFAULT_LOCK_TIMEOUT,
    progress: Callable[[str], None] = _say_nothing,
) -> Project:
    root = Path(root).resolve()
    if not (root / SETTINGS_FILE).is_file():
        raise UsageError(f"{root} has no {SETTINGS_FILE}. Run `prata init .` there, or give --project DIR.")
    raw = read_yaml_map(root / SETTINGS_FILE)
    raw.pop("format_version", None)
    targets = {name: TargetSettings(**values) for name, values in (raw.pop("targets", None) or {}).items()}
    chosen = target or os.environ.get("PRATA_TARGET") or None
    return Project(root, Settings(**raw, targets=targets), chosen, lock_timeout, progress)
