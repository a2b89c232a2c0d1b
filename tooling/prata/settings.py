"""A project's settings: `prata.yml`, declared and checked as a contract is."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from prata.contract.document import Fields, UnreadableYaml, read_document
from prata.contract.findings import Findings
from prata.contract.keys.config import SETTINGS_FILE as SETTINGS_FILE
from prata.contract.keys.declaration import key, keys_of, read_keys, section
from prata.contract.keys.destination import DestinationSettings, check_written
from prata.contract.keys.shapes import FLAG, choice, list_of, map_of, matching, optional, text
from prata.contract.passwords import VARIABLE
from prata.contract.problems import Place, refuse_errors
from prata.contract.schemas import yamale_text
from prata.contract.structure import Fault, find_faults
from prata.contract.suggest import suggestion
from prata.contract.validators import make_schema
from prata.support.errors import UsageError
from prata.support.language import LANGUAGES
from prata.support.object_storage import parse_storage, url_scheme

FORMAT_VERSION = 1
DEFAULT_BRONZE_ROOT = "warehouse/bronze"
FIRST_TARGET = "dev"
_COUNT = matching(r"[1-9][0-9]{0,3}\Z", "count", int)
_SIZE = matching(r"(?i)(?=[0.]*[1-9])[0-9]+(\.[0-9]+)? ?[KMGT]i?B\Z", "size")


@dataclass(frozen=True)
class TargetSettings:
    bronze_root: str | None = key(text(filled=True), "a folder, or an S3 or Azure URL")
    bronze_read_only: bool = key(FLAG, "true or false")
    serve_to: tuple[DestinationSettings, ...] = key(
        list_of(section("destination", DestinationSettings)),
        'a list like [{url: "${DW_URL}"}, {url: lago, format: delta}]',
    )


@dataclass(frozen=True)
class Settings:
    """Each key's words end the sentence "`key` must be"."""

    format_version: int = key(_COUNT, str(FORMAT_VERSION), FORMAT_VERSION)
    locale: str | None = key(text(filled=True), 'a locale like "pt_BR"')
    language: str = key(choice(*LANGUAGES), f"one of {', '.join(LANGUAGES)}", "en")
    timezone: str = key(text(filled=True), 'a time zone like "America/Sao_Paulo"', "UTC")
    memory_limit: str | None = key(_SIZE, "a size like 2GB or 512MB")
    threads: int | None = key(_COUNT, "a whole number from 1 to 9999")
    max_age: str = key(matching(r"([0-9]{1,9} *[wdhms] *)+\Z", "age"), "a length of time like 24h or 2d", "24h")
    bronze_per_target: bool | None = key(FLAG, "true or false", None)
    targets: Mapping[str, TargetSettings] = key(
        map_of(optional(section("target", TargetSettings))), "a `name:` for each target, with its settings under it"
    )

    def bronze_root_of(self, target: str) -> str:
        """As it is written. `bronze_root_expression` says the same in Jinja, for plain dbt."""
        if named := self.targets.get(target, TargetSettings()).bronze_root:
            return named
        if self.bronze_per_target and target != FIRST_TARGET:
            return f"{DEFAULT_BRONZE_ROOT}_{quote(target, safe='')}"
        return DEFAULT_BRONZE_ROOT


def read_settings(path: Path) -> Settings:
    document, findings = _document(path), Findings()
    version = document.text("format_version") or ""
    if re.match(_COUNT.json["pattern"], version) and int(version) > FORMAT_VERSION:
        raise UsageError(f"{path}: format_version {version} is from a newer prata than this one. Upgrade prata.")
    for name in ("memory_limit", "threads"):
        variable, declared = f"PRATA_{name.upper()}", keys_of(Settings)[name]
        if os.environ.get(variable) and not re.match(declared.shape.json["pattern"], os.environ[variable]):
            raise UsageError(f"The environment variable {variable} must be {declared.about}.")
    if faults := find_faults(document, make_schema(yamale_text(section("settings", Settings)))):
        first = min(faults, key=lambda fault: fault.place)
        raise UsageError(f"{first.place}: {_message(first)}")
    settings = read_keys(Settings, document, findings)
    refuse_errors(findings)
    _check_root("The environment variable PRATA_BRONZE_ROOT", os.environ.get("PRATA_BRONZE_ROOT", ""))
    for name, target in settings.targets.items():
        for destination in target.serve_to:
            check_written(destination)
        _check_root(f"{path}: `bronze_root` of the target `{name}`", target.bronze_root or "")
    return settings


def _check_root(subject: str, root: str) -> None:
    if url_scheme(root):
        parse_storage(VARIABLE.sub("x", root), subject)


def _document(path: Path) -> Fields:
    try:
        document, _ = read_document(str(path), path.read_bytes(), last_wins=True)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. `prata init {path.parent}` adds what a project lacks.") from None
    except UnreadableYaml as error:
        raise UsageError(f"{error.problem.place}: {error.problem.message}") from None
    if document and not isinstance(document, Fields):
        raise UsageError(f"{path}:1: expected `key: value` lines.")
    return document or Fields(Place(str(path)))


def _message(fault: Fault) -> str:
    name, *inner = map(str, fault.path)
    if fault.rule is None:
        hint = suggestion(str(fault.path[-1]), fault.siblings, f"The settings here are: {', '.join(fault.siblings)}.")
        return f"unknown setting `{fault.path[-1]}`. {hint}"
    if name != "targets" or not inner:
        return f"`{name}` must be {keys_of(Settings)[name].about}."
    if len(inner) == 4:
        return f"`{inner[3]}` must be {keys_of(DestinationSettings)[inner[3]].about}."
    if len(inner) == 1:
        return f"under `{inner[0]}`, write {' or '.join(keys_of(TargetSettings))}."
    return f"`{inner[1]}` must be {keys_of(TargetSettings)[inner[1]].about}."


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
