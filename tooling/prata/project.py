"""A project folder, its settings (`prata.yml`) and the dbt target in use."""

import difflib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from prata.errors import UsageError

SETTINGS_FILE = "prata.yml"
FORMAT_VERSION = 1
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
        return dict(render_env(self.profile["outputs"][self.target], flags={"PROFILES_DIR": self.profiles_dir}))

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
    except (yaml.YAMLError, ValueError) as error:  # ValueError: a date such as 2026-13-01.
        line = (
            f":{error.problem_mark.line + 1}" if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else ""
        )
        raise UsageError(f"{path}{line}: this is not valid YAML. Check the indentation and the quotes.") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path}:1: expected `key: value` lines.")
    return content


def render_env(value: Any, **names: object) -> Any:
    """Resolves `{{ env_var(...) }}` as dbt does in a profile, without the cost of importing dbt."""
    if isinstance(value, dict):
        return {key: render_env(item, **names) for key, item in value.items()}
    if isinstance(value, list):
        return [render_env(item, **names) for item in value]
    if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
        return value
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment()
    jinja.filters.update(dict.fromkeys(("as_number", "as_bool", "as_text", "as_native"), lambda item: item))
    return jinja.from_string(value).render(env_var=_env_var, **names)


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
    settings = _read_settings(root / SETTINGS_FILE)
    return Project(root, settings, target or os.environ.get("PRATA_TARGET") or None, lock_timeout, progress)


def _text_like(pattern: str) -> Callable[[object], bool]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _is_count(value: object) -> bool:
    return re.fullmatch("[1-9][0-9]{0,3}", str(value)) is not None


_Expectations = Mapping[str, tuple[Callable[[object], bool], str]]
_SETTINGS: _Expectations = {
    "format_version": (_is_count, str(FORMAT_VERSION)),
    "locale": (_text_like(".+"), 'a locale like "pt_BR"'),
    "timezone": (_text_like(".+"), 'a time zone like "America/Sao_Paulo"'),
    "memory_limit": (_text_like(r"(?i)(?=[0.]*[1-9])[0-9]+(\.[0-9]+)? ?[KMGT]i?B"), "a size like 2GB or 512MB"),
    "threads": (_is_count, "a whole number from 1 to 9999"),
    "max_age": (_text_like("([0-9]{1,9} *[wdhms] *)+"), "a length of time like 24h or 2d"),
    "targets": (lambda value: isinstance(value, dict), "a `name:` for each target, with its settings under it"),
}
_TARGET_SETTINGS: _Expectations = {
    "bronze_root": (_text_like(".+"), "a folder"),
    "bronze_read_only": (lambda value: isinstance(value, bool), "true or false"),
}


def _read_settings(path: Path) -> Settings:
    raw = read_yaml_map(path)
    if _is_count(version := raw.get("format_version")) and int(str(version)) > FORMAT_VERSION:
        raise UsageError(f"{path}: format_version {version} is from a newer prata than this one. Upgrade prata.")
    for variable, key in (("PRATA_MEMORY_LIMIT", "memory_limit"), ("PRATA_THREADS", "threads")):
        accepts, expected = _SETTINGS[key]
        if os.environ.get(variable) and not accepts(os.environ[variable]):
            raise UsageError(f"The environment variable {variable} must be {expected}.")
    values = _checked(raw, _SETTINGS, path)
    values.pop("format_version", None)
    targets = {}
    for name, target in values.pop("targets", {}).items():
        if not isinstance(target, dict | None):
            raise UsageError(f"{_place_of(name, path)}: under `{name}`, write {' or '.join(_TARGET_SETTINGS)}.")
        targets[str(name)] = TargetSettings(**_checked(target or {}, _TARGET_SETTINGS, path, under=name))
    if "threads" in values:
        values["threads"] = int(values["threads"])
    return Settings(**values, targets=targets)


def _checked(values: Mapping[str, Any], known: _Expectations, path: Path, under: str = "") -> dict[str, Any]:
    for key, value in values.items():
        if key not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"The settings here are: {', '.join(known)}."
            raise UsageError(f"{_place_of(key, path, under)}: unknown setting `{key}`. {hint}")
        accepts, expected = known[key]
        if value is not None and not accepts(value):
            raise UsageError(f"{_place_of(key, path, under)}: `{key}` must be {expected}.")
    return {key: value for key, value in values.items() if value is not None}


def _place_of(key: str, path: Path, under: str = "") -> str:
    text, end = path.read_text(encoding="utf-8", errors="replace"), 0
    for name in (under, key) if under else (key,):
        if found := re.compile(rf"(?m)^[^#\n]*?\b{re.escape(str(name))}(?=['\"]? *:)").search(text, end):
            end = found.end()
    line = text.count("\n", 0, end) + 1
    return f"{path}:{line}"
