"""A project's settings: `prata.yml`, read and checked."""

import difflib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from prata.support.errors import UsageError

SETTINGS_FILE = "prata.yml"
FORMAT_VERSION = 1
DEFAULT_BRONZE_ROOT = "warehouse/bronze"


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


def read_settings(path: Path) -> Settings:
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
