"""`odcs export`: an entity in the standard's own fields, with what they cannot say in `prata` custom properties."""

import uuid
from pathlib import PurePosixPath
from typing import Any

from prata.contract.document import as_plain, read_document, text_at
from prata.contract.model import CLASSIFICATION_TAG, Column, Entity, FileSource, Place, Rules, Tags, is_pii
from prata.contract.writing import Keys, entity_keys, present, to_yaml
from prata.odcs.elements import OUR_PROPERTY
from prata.odcs.patterns import anchored
from prata.odcs.properties import SENSITIVITY_TAG
from prata.odcs.quality import SODA
from prata.odcs.reading import translate
from prata.odcs.rules import export_rule

API_VERSION = "v3.1.0"
_LOGICAL_TYPES = {"decimal": "number", "double": "number"}
_PHYSICAL_TYPES = {"integer": "bigint"}


def export_odcs(entity: Entity) -> str:
    keys = entity_keys(entity)
    document = _document(entity, keys)
    table = document["schema"][0]
    # Reading the standard fields back shows exactly what they lose.
    table["customProperties"] = _ours({})
    (recovered,) = translate(entity.id, to_yaml(document).encode()).entities
    wanted_columns, recovered_columns = keys.pop("columns", {}), recovered.pop("columns", {})
    table["customProperties"] = _ours(_remainder(keys, recovered))
    for item in table.get("properties", ()):
        if lost := _remainder(wanted_columns.get(item["name"], {}), recovered_columns.get(item["name"], {})):
            item["customProperties"] = _ours(lost)
    return to_yaml(document)


def _ours(value: Keys) -> list[Keys]:
    return [{"property": OUR_PROPERTY, "value": value}]


def _as_read(value: Any) -> Any:
    return as_plain(read_document("", to_yaml({"value": value}).encode())[0])


def _remainder(wanted: Keys, recovered: Keys) -> Keys:
    lost = {
        key: value
        for key, value in wanted.items()
        if key not in recovered or _as_read(value) != _as_read(recovered[key])
    }
    return lost | dict.fromkeys(key for key in recovered if key not in wanted)


def _tags(tags: Tags) -> list[str]:
    return [f"{name}={value}" for name, value in tags.items()]


def _document(entity: Entity, keys: Keys) -> Keys:
    rules, own = entity.rules, keys.get("columns", {})
    table = present(
        name=entity.name,
        logicalType="object",
        physicalType="table",
        description=entity.description,
        tags=_tags(entity.tags),
        properties=[_property(column, rules, own.get(column.name, {})) for column in rules.columns] if rules else [],
        quality=[{"type": "custom", "engine": SODA, "implementation": check.text} for check in entity.checks]
        + [export_rule(rule) for rule in (rules.business_rules if rules else ())],
    )
    origin = {
        "contract": PurePosixPath(entity.place.file).stem,
        "source_type": "file" if isinstance(entity.source, FileSource) else "relational",
        "source_system": dict(entity.source_details),
    }
    return present(
        apiVersion=API_VERSION,
        kind="DataContract",
        id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"prata:{entity.id}")),
        name=entity.id,
        version="1.0.0",
        status="active",
        domain=entity.domain,
        team=present(name=entity.owner),
        schema=[table],
        slaProperties=_latency(entity),
        customProperties=_ours(origin),
    )


def _property(column: Column, rules: Rules, own: Keys) -> Keys:
    kind, own_tags = column.type.kind, own.get("tags", {})
    is_key = column.name in rules.primary_key
    level = own_tags.get(CLASSIFICATION_TAG if is_pii(own_tags) else SENSITIVITY_TAG)
    valid_values = [_typed(value, column) for value in column.valid_values or ()]
    only_valid = {"type": "library", "metric": "invalidValues", "mustBe": 0, "arguments": {"validValues": valid_values}}
    bounds = {"minimum": _typed(column.min, column), "maximum": _typed(column.max, column)}
    return present(
        name=column.name,
        logicalType=_LOGICAL_TYPES.get(kind, kind),
        physicalType=_PHYSICAL_TYPES.get(kind, str(column.type)),
        logicalTypeOptions=present(
            **({"pattern": column.pattern and anchored(column.pattern)} if kind == "string" else bounds),
            format={"integer": "i64", "double": "f64"}.get(kind),
        ),
        description=column.description,
        primaryKey=is_key,
        primaryKeyPosition=rules.primary_key.index(column.name) + 1 if is_key else None,
        required=column.required,
        classification=level,
        tags=_tags(own_tags),
        quality=[only_valid] if valid_values else [],
    )


def _typed(value: str | None, column: Column) -> str | None:
    """Numbers and booleans go unquoted, with every digit."""
    return value if value is None or column.type.kind in ("string", "date", "timestamp") else text_at(value, Place(""))


def _latency(entity: Entity) -> list[Keys]:
    if entity.freshness is None:
        return []
    seconds = int(entity.freshness.max_age.total_seconds())
    unit, length = next(pair for pair in (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)) if seconds % pair[1] == 0)
    element = entity.freshness.column and f"{entity.name}.{entity.freshness.column}"
    return [present(property="latency", value=seconds // length, unit=unit, element=element)]
