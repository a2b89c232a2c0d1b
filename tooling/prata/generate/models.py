"""The dbt models: one for each Silver entity, and the one that stands for quarantine."""

from collections.abc import Sequence

from prata.contract.model import Entity
from prata.generate.model_rules import model_rules
from prata.generate.quoting import jinja_literal

QUARANTINE_MODEL = "quarantine__records"


def source_name(entity: Entity) -> str:
    return f"bronze_{entity.bronze_schema}"


def silver_model(entity: Entity) -> str:
    rules = model_rules(entity)
    columns = rules.pop("columns")
    lines = [
        "{{ config(",
        f"    materialized='prata_silver', schema={jinja_literal(entity.schema)}, alias={jinja_literal(entity.name)},",
        f"    tags=['prata', {jinja_literal(entity.model_name)}],",
        "    meta={'prata': {",
        *(f"        {jinja_literal(name)}: {jinja_literal(value)}," for name, value in rules.items()),
        "        'columns': [",
        *(f"            {jinja_literal(column)}," for column in columns),
        "        ],",
        "    } },",
        ") }}",
        "",
        f"{{{{ prata_silver_from(source({jinja_literal(source_name(entity))}, {jinja_literal(entity.name)})) }}}}",
    ]
    return "\n".join(lines) + "\n"


def quarantine_model(entities: Sequence[Entity]) -> str:
    lines = [
        "{{ config(",
        "    materialized='prata_quarantine', schema='quarantine', alias='records', tags=['prata_internal'],",
        "    meta={'prata_target': target.name},",  # Tells `scan` which target dbt's artifacts are from.
        ") }}",
        "{% do prata_settings() %}",  # So that a wrong setting stops dbt as it parses.
        "-- Each of these writes its rejected records here, in its own transaction.",
        *(f"-- depends_on: {{{{ ref({jinja_literal(entity.model_name)}) }}}}" for entity in entities),
        "select * from quarantine.records",
    ]
    return "\n".join(lines) + "\n"
