"""From an ODCS document to a contract's keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from prata.contract.document import Fields, UnreadableYaml, read_document
from prata.contract.identity import parse_identity
from prata.contract.locales import check_timezone
from prata.contract.model import OWNER_TAG, refuse_errors
from prata.contract.naming import snake_case
from prata.contract.writing import Keys, present
from prata.odcs.elements import Element, Omission
from prata.odcs.properties import Property, read_properties, read_tags
from prata.odcs.quality import read_checks, take_valid_values
from prata.odcs.rules import read_business_rules
from prata.support.errors import UsageError
from prata.support.sql_text import quoted_name

_FILE_SERVERS = ("local", "s3", "azure", "sftp")
_DATABASE_SERVERS = (
    *("athena", "bigquery", "clickhouse", "cloudsql", "databricks", "db2", "denodo", "dremio", "duckdb", "hive"),
    *("impala", "informix", "mysql", "oracle", "postgres", "postgresql", "presto", "redshift", "snowflake"),
    *("sqlserver", "synapse", "trino", "vertica"),
)
_UNITS = {"s": "s|secs?|seconds?", "m": "m|mins?|minutes?", "h": "h|hrs?|hours?", "d": "d|days?", "w": "w|weeks?"}


@dataclass(frozen=True)
class Translation:
    stem: str
    """`<Domain>_<Source>[_<Country>]`."""
    config: Keys
    entities: tuple[Keys, ...]
    omissions: tuple[Omission, ...]
    to_do: tuple[str, ...]


def translate(file: str, content: bytes, stem: str | None = None) -> Translation:
    return _Translator(_root(file, content), stem).translate()


def _root(file: str, content: bytes) -> Element:
    try:
        document, problems = read_document(file, content)
    except UnreadableYaml as error:
        raise UsageError(str(error.problem)) from None
    refuse_errors(problems)
    root = Element(document) if isinstance(document, Fields) else None
    if root is None or root.text("kind") != "DataContract" or not (root.text("apiVersion") or "").startswith("v3."):
        raise UsageError(
            f"{file}:1: this is not an ODCS v3 contract, which has `kind: DataContract` and `apiVersion: v3.…`."
        )
    return root


def _check_distinct(named: list[tuple[str, Element]]) -> None:
    seen = set()
    for name, element in named:
        if name in seen:
            raise UsageError(f"{element.fields.at('name')}: this would give `{name}` twice. Rename one.")
        seen.add(name)


def _title(text: str | None) -> str:
    return snake_case(text or "").title().replace("_", "").lstrip("0123456789")


def _overlaid(keys: Keys, ours: Mapping[str, Any] | None) -> Keys:
    """In ours, null takes a key away; but a null `locale` says something."""
    return {key: value for key, value in {**keys, **(ours or {})}.items() if value is not None or key == "locale"}


class _Translator:
    def __init__(self, root: Element, stem: str | None) -> None:
        self.root = root
        self.ours = root.ours()
        self.to_do: list[str] = []
        known = (*_FILE_SERVERS, *_DATABASE_SERVERS)
        servers = (server for server in root.parts("servers") if server.peek("type") in known)
        self.server = next(servers, None) or root.part("")
        self.stem = stem or (self.ours and self.ours.text("contract")) or self._default_stem()
        self.schema = parse_identity(self.stem).schema
        tables = [table for table in root.parts("schema") if snake_case(table.peek("name") or "")]
        self.tables = {
            snake_case(table.fields["name"]): (table, list(read_properties(table, self.ours is not None)))
            for table in tables
        }
        _check_distinct([(snake_case(table.fields["name"]), table) for table in tables])
        for _, properties in self.tables.values():
            _check_distinct([(item.name, item.element) for item in properties])

    def _default_stem(self) -> str:
        domain = _title(self.root.text("domain") or self.root.text("dataProduct") or self.root.text("name"))
        return f"{domain or 'Imported'}_{_title(self.server.text('server')) or 'Odcs'}"

    def translate(self) -> Translation:
        if not self.tables:
            raise UsageError(
                f"{self.root.fields.at('schema')}: `schema` names no table, so there is nothing to import."
            )
        if self.ours is not None:
            self.root.carry("id", "name", "version", "status", "domain")
        config = self._config()
        entities = tuple(self._entity(name, config) for name in self.tables)
        return Translation(self.stem, config, entities, tuple(sorted(self.root.omissions())), tuple(self.to_do))

    def _config(self) -> Keys:
        if self.ours is not None:
            return {"source_type": self.ours.get("source_type"), "source_system": self.ours.section("source_system")}
        source = self.stem.split("_")[1]
        if self.server.text("type") not in _DATABASE_SERVERS:
            return {"source_type": "file", "source_system": {"name": source}}
        variable = f"{snake_case(source).upper()}_URL"
        self.to_do.append(f"Set {variable} to the database's SQLAlchemy URL.")
        details = present(**{key: self.server.text(key) for key in ("type", "host", "port", "database")})
        return {"source_type": "relational", "source_system": {"name": source, **details, "url": f"${{{variable}}}"}}

    def _location(self, table: Element, name: str, config: Keys) -> Keys:
        physical = table.text("physicalName") or table.text("name") or name
        if config["source_type"] == "relational":
            parts = [part for part in (self.server.text("schema"), *physical.split(".")) if part][-2:]
            quoted = [part if re.fullmatch(r"\w+", part) else quoted_name(part) for part in parts]
            return {"query": f"select * from {'.'.join(quoted)}"}
        path = self.server.peek("path") or self.server.peek("location") or ""
        if "{model}" in path or (path and len(self.tables) == 1):
            self.server.carry("path", "location")
            return {"path": path.replace("{model}", physical)}
        self.to_do.append(f"Put the files of `{name}` in data/{name}/, or change its `path`.")
        return {"path": f"data/{name}/*"}

    def _entity(self, name: str, config: Keys) -> Keys:
        table, properties = self.tables[name]
        table.carry("name", "logicalType", "physicalType")
        ours = table.ours()
        key = _primary_key(properties)
        checks = [check for rule in table.parts("quality") for check in read_checks(rule, None)]
        columns = {item.name: self._column(item, key, checks) for item in properties}
        owner = present(**{OWNER_TAG: self.root.part("team").text("name")})
        zones = {item.element.part("logicalTypeOptions").peek("defaultTimezone") for item in properties} - {None}
        timezone = None
        for item in properties if len(zones) == 1 else ():
            timezone = item.element.part("logicalTypeOptions").convert("defaultTimezone", check_timezone) or timezone
        has_objects = any(part.peek("logicalType") == "object" for part in table.parts("properties"))
        keys = present(
            name=name,
            **(self._location(table, name, config) if ours is None else {}),
            description=table.text("description") or self.root.part("description").text("purpose"),
            tags=read_tags(self.root) | owner | read_tags(table),
            timezone=timezone,
            primary_key=key,
            required_columns=[item.name for item in properties if item.element.flag("required")],
            data_types={item.name: str(item.type) for item in properties},
            columns={column: rules for column, rules in columns.items() if rules},
            # An object's fields land as columns, and the document need not list them all.
            on_schema_drift="evolve" if has_objects and properties else None,
            freshness=self._freshness(name, properties) if properties else None,
            rules=read_business_rules(table),
            checks=checks,
        )
        return _overlaid(keys, ours) | {"name": name}

    def _column(self, item: Property, key: list[str], checks: list[Any]) -> Keys:
        keys = dict(item.keys)
        if item.element.flag("unique") and key != [item.name]:
            checks.append(f"duplicate_count({item.name}) = 0")
        for rule in item.element.parts("quality"):
            if values := take_valid_values(rule):
                keys["valid_values"] = values
            else:
                checks += read_checks(rule, item.name)
        for relationship in item.element.parts("relationships")[:1]:
            if target := relationship.convert("to", self._reference):
                relationship.carry("type")
                keys["references"] = target
        return _overlaid(keys, item.element.ours())

    def _reference(self, target: str) -> str | None:
        table, _, column = target.partition(".")
        _, properties = self.tables.get(snake_case(table), (None, []))
        return f"{self.schema}.{snake_case(table)}.{column}" if column in [item.name for item in properties] else None

    def _freshness(self, name: str, properties: list[Property]) -> Keys | None:
        times = [item.name for item in properties if item.type.kind in ("date", "timestamp")]
        for level in self.root.parts("slaProperties"):
            table, _, column = (level.peek("element") or name).partition(".")
            unit = next((sign for sign, names in _UNITS.items() if re.fullmatch(names, level.peek("unit") or "")), None)
            is_ours = snake_case(table) == name and column in ("", *times)
            count = level.peek("value") or ""
            if (
                level.peek("property") in ("latency", "ly")
                and is_ours
                and unit
                and re.fullmatch(r"[1-9]\d{0,8}", count)
            ):
                level.carry("property", "value", "unit", "element")
                return present(column=column, max_age=count + unit)
        return None


def _primary_key(properties: list[Property]) -> list[str]:
    members = [item for item in properties if item.element.flag("primaryKey")]
    members.sort(key=lambda item: item.element.convert("primaryKeyPosition", int) or 0)
    return [item.name for item in members]
