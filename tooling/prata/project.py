"""A project folder, and the dbt target in use."""

import ast
import datetime
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from prata.contract.locales import check_locale
from prata.contract.passwords import VARIABLE
from prata.settings import SETTINGS_FILE, Settings, TargetSettings, read_settings, read_yaml_map
from prata.support.errors import UsageError
from prata.support.language import Language
from prata.support.object_storage import Storage, parse_storage, url_scheme

DEFAULT_LOCK_TIMEOUT = 300.0
NEW_FILE_CONFIG = {"storage_compatibility_version": "v1.4.0"}
"""BI drivers lag behind DuckDB. A file that exists keeps the format that it has."""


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
    chosen_profile: str | None = None

    @property
    def language(self) -> Language:
        """That of the data's owners."""
        return Language(self.settings.language, self.settings.locale and check_locale(self.settings.locale))

    @cached_property
    def dbt_project(self) -> dict[str, Any]:
        return read_yaml_map(self.root / "dbt_project.yml")

    def dbt_folders(self, kind: str) -> list[str]:
        """dbt_project.yml's `model-paths`, `macro-paths` and so on."""
        return self.dbt_project.get(f"{kind}-paths") or [f"{kind}s"]

    def dbt_output(self, kind: str) -> Path:
        """Where dbt writes: `kind` is "target" or "log"."""
        configured = dbt_variable(f"{kind.upper()}_PATH") or self.dbt_project.get(f"{kind}-path")
        if kind == "log":  # dbt renders no Jinja in this one.
            return self.root / str(configured or "logs")
        return self.root / str(render_env(configured) or "target")

    @cached_property
    def profile_name(self) -> str:
        return self.chosen_profile or str(render_env(self.dbt_project.get("profile")))

    @cached_property
    def profiles_dir(self) -> Path:
        """Where dbt itself would look."""
        if folder := dbt_variable("PROFILES_DIR"):
            return self.root / folder
        return self.root if (self.root / "profiles.yml").exists() else Path.home() / ".dbt"

    @cached_property
    def profile(self) -> dict[str, Any]:
        path = self.profiles_dir / "profiles.yml"
        name = self.profile_name
        profile = read_yaml_map(path).get(name)
        if not isinstance(profile, dict) or not isinstance(profile.get("outputs"), dict):
            asker = "DBT_PROFILE" if self.chosen_profile else "dbt_project.yml"
            raise UsageError(f"{path}: no profile `{name}` with `outputs`. {asker} asks for it; add it there.")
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
    def bronze_root(self) -> Path | Storage:
        written = os.environ.get("PRATA_BRONZE_ROOT") or VARIABLE.sub(
            lambda found: _env_var(found[1], reader=SETTINGS_FILE), self.settings.bronze_root_of(self.target)
        )
        return (
            parse_storage(written, "Bronze's root") if url_scheme(written) else self.root / Path(written).expanduser()
        )

    @property
    def duckdb_config(self) -> dict[str, Any]:
        """For every DuckDB that prata opens: its limits, new files' format, and no download that nobody asked for."""
        limits = {
            "memory_limit": os.environ.get("PRATA_MEMORY_LIMIT") or self.settings.memory_limit,
            "threads": os.environ.get("PRATA_THREADS") or self.settings.threads,
        }
        always = {"autoinstall_known_extensions": False, **NEW_FILE_CONFIG}
        return {name: value for name, value in limits.items() if value} | always


def dbt_variable(name: str) -> str | None:
    """dbt knows each of its variables by two names, and prefers the first."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def render_env(value: Any, **names: object) -> Any:
    """Resolves `{{ env_var(...) }}` as dbt does in a profile, without the cost of importing dbt."""
    if isinstance(value, dict):
        return {key: _render_entry(key, item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [render_env(item, **names) for item in value]
    if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
        return value
    from jinja2 import TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment()
    jinja.filters.update(dict.fromkeys(("as_number", "as_bool", "as_text", "as_native"), lambda item: item))
    known = {"env_var": _env_var, "var": lambda _, default=None: default, "fromjson": json.loads, "tojson": json.dumps}
    try:
        text = jinja.from_string(value).render(known | names, modules={"datetime": datetime, "re": re})
    except TemplateError as error:
        raise _NotJinja(f"profiles.yml or dbt_project.yml has Jinja that prata cannot read: {error.message}") from None
    if re.fullmatch(r"(?s)\{\{.*\|\s*as_(number|bool|native)\s*-?\}\}", value):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    return text


class _NotJinja(UsageError):
    pass


def _render_entry(key: str, value: Any, names: dict[str, object]) -> Any:
    try:
        return render_env(value, **names)
    except _NotJinja:
        if key != "password":  # dbt takes such a password as it is written.
            raise
        return value


def _env_var(name: str, default: str | None = None, *, reader: str = "profiles.yml") -> str:
    value = os.environ.get(name, default)
    if value is None:
        raise UsageError(f"{reader} reads the environment variable {name}, which is not set. Set it.")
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
    settings = read_settings(root / SETTINGS_FILE)
    target = target or os.environ.get("PRATA_TARGET") or dbt_variable("TARGET")
    return Project(root, settings, target, lock_timeout, progress, dbt_variable("PROFILE"))
