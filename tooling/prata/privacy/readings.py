"""The list has hashes of values as their columns read them, so a block must go on reading them that way."""

from collections.abc import Mapping
from typing import Any

from prata.bronze.erasures import Erasures
from prata.contract.model import Entity
from prata.generate.model_rules import model_rules

_SPELLING = ("type", "precision", "scale", "case", "identifiers")
_OF_ANY_TYPE = ("name", "match", "source", "null_values")


def readings(entity: Entity) -> dict[str, dict[str, Any]]:
    """Of the subject and key columns. Of a `transform`, only that there is one: no SQL is taken from Bronze."""
    subjects = {column.name for column in entity.columns if column.subject}
    return {
        column["name"]: {name: column[name] for name in _SPELLING if name in column}
        | {"has_transform": "transform" in column}
        for column in model_rules(entity)["columns"]
        if column["name"] in subjects or column.get("key")
    }


def former_columns(entity: Entity, erasures: Erasures) -> list[dict[str, dict[str, Any]]]:
    """For each earlier contract that people were erased under, the columns that it read otherwise, for the macros."""
    now, columns = readings(entity), {column["name"]: column for column in model_rules(entity)["columns"]}
    contracts = []
    for finding in erasures.findings(entity.bronze_folder):
        changed = {
            name: _as_it_was(columns[name], reading)
            for name, reading in finding.readings.items()
            if now.get(name, reading) != reading
        }
        if changed and changed not in contracts:
            contracts.append(changed)
    return contracts


def _as_it_was(column: Mapping[str, Any], reading: Mapping[str, Any]) -> dict[str, Any]:
    def stays(name: str) -> bool:
        if name.startswith("transform"):
            return bool(reading["has_transform"])
        return name in _OF_ANY_TYPE or (name not in _SPELLING and column["type"] == reading["type"])

    then = {name: reading[name] for name in _SPELLING if name in reading}
    return {name: value for name, value in column.items() if stays(name)} | then
