"""An entity's rules in the form that the macros read. What is at its default is left out."""

import hashlib
import json
from typing import Any

from prata.contract.keys.declaration import shaping
from prata.contract.locales import conventions
from prata.contract.model import Column, Entity, FileSource, Rules
from prata.contract.naming import reduce_name

# Raise it only when a release makes other rows from the same Bronze and contract: every table then reprocesses.
RESULTS_REVISION = 2


def _without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None and value is not False}


def _column_rules(column: Column, rules: Rules) -> dict[str, Any]:
    match = column.reduced_headers
    return _without_defaults(
        {
            "name": column.name,
            "type": column.type.kind,
            "precision": column.type.precision,
            "scale": column.type.scale,
            "key": column.name in rules.keys or column.name in rules.primary_key,
            "required": column.required,
            "match": None if match == [column.name] else match,
            **shaping(column),
        }
    )


def _shaping_rules(entity: Entity, rules: Rules) -> dict[str, Any]:
    """All that decides which rows the table holds, and nothing else."""
    kinds: set[str] = {column.type.kind for column in rules.columns}
    reading = conventions(entity.locale, kinds) | {
        "timezone": entity.timezone if kinds & {"date", "timestamp"} else None,
        "is_debezium": isinstance(entity.source, FileSource) and entity.source.settings.format == "debezium",
    }
    return _without_defaults(
        {
            # The keys named here are given even at their default, as stored versions were made with them.
            "load_type": entity.load_type,
            "strategy": rules.strategy.value,
            "on_invalid_record": rules.on_invalid_record,
            "on_schema_drift": rules.on_schema_drift,
            **shaping(entity),
            **shaping(rules),
            "max_reject_percent": _number(rules.max_reject_percent),
            "key_columns": list(rules.keys) or None,
            "order_by": [[item.column, "desc" if item.descending else "asc"] for item in rules.order_by] or None,
            "ignore_columns": sorted(set(map(reduce_name, rules.ignore_columns))) or None,
            "null_values": None if rules.evolved_null_values is None else list(rules.evolved_null_values),
            "reading": _without_defaults(reading) or None,
            "columns": [_column_rules(column, rules) for column in rules.columns],
        }
    )


def _number(value: float) -> float:
    return int(value) if value == int(value) else value


def macro_rules(entity: Entity) -> dict[str, Any]:
    assert entity.rules, "only an entity with technical keys has a model"
    shaped = _shaping_rules(entity, entity.rules)
    shaped["columns"] = [with_spark_sql(column, "transform") for column in shaped["columns"]]
    return {
        "domain": entity.schema,
        "name": entity.name,
        "source_system": entity.source_system,
        "bronze_schema": entity.bronze_schema,
        **_origin(entity),
        "version": transformation_version(entity),
        "min_quality_score": _number(entity.rules.min_quality_score),
    } | with_spark_sql(shaped, "delete_when")


def _origin(entity: Entity) -> dict[str, str]:
    if not (origin := entity.locked):
        return {}
    return {"first_name": origin.id, "first_source": origin.source_system, "first_folder": origin.folder}


def transformation_version(entity: Entity) -> str:
    assert entity.rules, "only an entity with technical keys has a model"
    shaped = _shaping_rules(entity, entity.rules)
    return hashlib.sha256(json.dumps([RESULTS_REVISION, shaped], sort_keys=True).encode()).hexdigest()[:16]


def with_spark_sql(rules: dict[str, Any], key: str) -> dict[str, Any]:
    """Adds the translation of the user's SQL under `key`, for the macro prata_user_sql. The version ignores it."""
    if key not in rules:
        return rules
    from prata.generate.spark_sql import for_spark

    return rules | {f"{key}_on_spark": for_spark(rules[key], is_rule=key == "expect")}
