"""dbt's YAML: the sources, and each model's docs and tests."""

from collections.abc import Iterator, Sequence
from typing import Any

from prata.contract.model import OWNER_TAG, Column, Entity, Rules, Strategy, Tags
from prata.contract.passwords import VARIABLE
from prata.generate.models import QUARANTINE_MODEL, source_name
from prata.generate.quoting import dbt_yaml, inert, jinja_literal
from prata.settings import DEFAULT_BRONZE_ROOT, FIRST_TARGET, Settings

_QUARANTINE_DESCRIPTION = "Each rejected record and each held batch, with its reason."


def _meta(tags: Tags) -> dict[str, str]:
    owner = {"owner": tags[OWNER_TAG]} if OWNER_TAG in tags else {}
    return {name: inert(value) for name, value in (owner | dict(tags)).items()}


def _described(name: str, description: str, config: dict[str, Any]) -> dict[str, Any]:
    config = {key: value for key, value in config.items() if value}
    return (
        {"name": name}
        | ({"description": inert(description)} if description else {})
        | ({"config": config} if config else {})
    )


def bronze_root_expression(settings: Settings) -> str:
    """Jinja for the root of the target in use, which prata.yml need not know."""
    roots = {name: target.bronze_root for name, target in settings.targets.items() if target.bronze_root}
    default = jinja_literal(DEFAULT_BRONZE_ROOT)
    if settings.bronze_per_target:
        roots = {FIRST_TARGET: DEFAULT_BRONZE_ROOT} | roots
        default = f"'{DEFAULT_BRONZE_ROOT}_' ~ target.name | urlencode | replace('/', '%2F')"
    fixed = {name: root for name, root in roots.items() if not VARIABLE.search(root)}
    configured = f"{jinja_literal(fixed)}.get(target.name, {default})" if fixed else default
    for name in sorted(roots.keys() - fixed.keys()):  # Only the target in use needs its variables.
        pieces = enumerate(map(jinja_literal, VARIABLE.split(roots[name])))
        root = " ~ ".join(f"env_var({piece})" if place % 2 else piece for place, piece in pieces)
        configured = f"({root} if target.name == {jinja_literal(name)} else {configured})"
    return f"(env_var('PRATA_BRONZE_ROOT', '') or {configured})"


def _source_table(entity: Entity, settings: Settings) -> dict[str, Any]:
    root = "{{ " + bronze_root_expression(settings) + """ | replace("'", "''") | replace('://', '+prata://') }}"""
    files = f"{root}/{entity.bronze_folder}/[!.]*/part-*.parquet"
    folder = ", ".join(map(jinja_literal, entity.bronze_folder.split("/")))
    config: dict[str, Any] = {
        "meta": _meta(entity.tags)
        | {"external_location": f"read_parquet('{files}', union_by_name = true)", "formatter": "template"},
        "loaded_at_query": f"{{{{ prata_last_landing_sql({folder}) }}}}",
    }
    if entity.freshness:
        minutes = max(1, int(entity.freshness.max_age.total_seconds() // 60))
        config["freshness"] = {"warn_after": {"count": minutes, "period": "minute"}}
    return _described(entity.name, entity.description, config)


def source_properties(entities: Sequence[Entity], settings: Settings) -> str:
    """For the entities of one contract."""
    first = entities[0]
    source = {
        "name": source_name(first),
        "description": inert(f"Bronze of {first.source_system}: every value as text, just as it came."),
        "schema": first.bronze_schema,
        "config": {"tags": ["prata_bronze"]},
        "tables": [_source_table(entity, settings) for entity in entities],
    }
    return dbt_yaml({"sources": [source]})


def _tests(entity: Entity, rules: Rules) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The invariants, as (generic test, quality dimension, arguments)."""
    identity = {"domain": entity.schema, "entity": entity.name}
    yield "prata_no_held_batch", "validez", identity
    yield "prata_counts_reconcile", "consistencia", identity
    if required := [column.name for column in rules.columns if column.required]:
        exempt: dict[str, Any] = (
            {"unless": "_metadata_is_deleted"} if rules.strategy is Strategy.VERSIONED_APPEND else {}
        )
        exempt |= {"may_be_blanked": True} if entity.subjects or entity.retention else {}
        yield "prata_required_values", "completitud", {"columns": required} | exempt
    if rules.strategy.keeps_history:
        yield "prata_one_current_row", "unicidad", {"key": list(rules.keys)}
        yield "prata_no_overlap", "consistencia", {"key": list(rules.keys)}
    elif rules.strategy is not Strategy.APPEND and (rules.keys or rules.strategy is Strategy.APPEND_DEDUP):
        key = rules.primary_key or rules.keys or ("_metadata_silver_row_hash",)
        yield "prata_unique_key", "unicidad", {"key": list(dict.fromkeys((*rules.partition_by, *key)))}


def _column(column: Column) -> dict[str, Any]:
    described = _described(column.name, column.description, {"meta": _meta(column.tags)})
    return described | {"data_type": str(column.type), "quote": True}


def model_properties(entity: Entity) -> str:
    assert entity.rules
    tests = [
        {
            test: {
                "name": f"{test}__{entity.model_name}",
                "arguments": arguments,
                "config": {"tags": ["prata", entity.model_name], "meta": {"dimension": dimension}},
            }
        }
        for test, dimension, arguments in _tests(entity, entity.rules)
    ]
    model = _described(entity.model_name, entity.description, {"meta": _meta(entity.tags)})
    return dbt_yaml({"models": [model | {"columns": list(map(_column, entity.rules.columns)), "data_tests": tests}]})


def quarantine_properties() -> str:
    records = {"name": "records", "description": _QUARANTINE_DESCRIPTION}
    return dbt_yaml(
        {
            "sources": [{"name": "prata_quarantine", "schema": "quarantine", "tables": [records]}],
            "models": [{"name": QUARANTINE_MODEL, "description": _QUARANTINE_DESCRIPTION}],
        }
    )
