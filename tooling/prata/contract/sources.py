"""Where an entity's data comes from."""

import codecs
import re
from datetime import timedelta

from prata.contract.document import Fields
from prata.contract.durations import parse_duration
from prata.contract.findings import Findings
from prata.contract.literals import check_format
from prata.contract.model import DatabaseSource, FileSettings, FileSource
from prata.support.errors import UsageError

_OWN_KEYS = {"file": ("path", "file"), "relational": ("query", "cursor_column", "cursor_lookback")}


def read_source(config: Fields, entity: Fields, findings: Findings) -> FileSource | DatabaseSource:
    _check_keys(config.text("source_type"), entity, findings)
    if config.get("source_type") == "relational":
        return _database(config, entity, findings)
    settings = entity.section("file")
    return FileSource(
        entity.text("path") or "",
        FileSettings(
            format=settings.text("format"),
            encoding=findings.parse(settings.get("encoding"), _encoding),
            delimiter=findings.parse(settings.get("delimiter"), _delimiter),
            header_line=findings.parse(settings.get("header_line"), int),
            sheet=settings.text("sheet"),
            as_of_format=findings.parse(settings.get("as_of_format"), check_format),
        ),
    )


def _check_keys(source_type: str | None, entity: Fields, findings: Findings) -> None:
    if source_type is None:
        return
    needed = _OWN_KEYS[source_type][0]
    if not entity.has(needed):
        example = "path: data/clientes/*.csv" if needed == "path" else "query: select * from clientes"
        findings.error(
            entity.at("name"), f"an entity of a {source_type} source needs `{needed}`. Add it, like `{example}`."
        )
    for other, keys in _OWN_KEYS.items():
        for key in keys:
            if other != source_type and entity.get(key) is not None:
                findings.error(entity.at(key), f"`{key}` is for `source_type: {other}`. Remove it, or change the type.")


def _database(config: Fields, entity: Fields, findings: Findings) -> DatabaseSource:
    if entity.has("cursor_lookback") and not entity.has("cursor_column"):
        findings.error(entity.at("cursor_lookback"), "`cursor_lookback` needs `cursor_column`. Add it.")
    if entity.has("cursor_column") and entity.get("load_type") == "full":
        message = "a cursor extracts only new rows, and `load_type: full` would take the rest as deleted. Keep one."
        findings.error(entity.at("cursor_column"), message)
    system = config.section("source_system")
    if isinstance(system.get("url"), dict | list):
        findings.error(system.at("url"), "`url` must be text. Write `url: ${ERP_URL}`, in quotes if inside braces.")
    return DatabaseSource(
        url=system.text("url"),
        query=entity.text("query") or "",
        cursor_column=entity.text("cursor_column"),
        cursor_lookback=findings.parse(entity.get("cursor_lookback"), _lookback),
    )


def _lookback(text: str) -> timedelta | int:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else parse_duration(text)


def _encoding(text: str) -> str:
    try:
        "".encode(codecs.lookup(text).name)
    except (LookupError, ValueError):
        raise UsageError(
            f"`{text}` is not an encoding. Write utf-8, cp1252, latin-1 or utf-16, or remove it."
        ) from None
    return text


def _delimiter(text: str) -> str:
    delimiter = "\t" if text.lower() in ("\\t", "tab") else text
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise UsageError('`delimiter` must be one character other than a quote or a line end, like ";" or "\\t".')
    return delimiter
