"""Each Silver entity's SodaCL: the generated expectations, then the contract's own."""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from textwrap import indent

from prata.contract.durations import format_duration
from prata.contract.model import Entity, Rules, Strategy

CHECKS_FOLDER = "checks"
GENERATED_CHECKS_FOLDER = f"{CHECKS_FOLDER}/generated"
SODA_DATA_SOURCE = "lago"
SODA_CONFIGURATION = f"""\
# For plain `soda scan -d {SODA_DATA_SOURCE} -c configuration.yml {CHECKS_FOLDER}/`.
# The connection is that of the dbt target (PRATA_TARGET, else the profile's default). Results go to the schema `meta`.
data_source {SODA_DATA_SOURCE}:
  type: prata
"""


def check_files(entities: Iterable[Entity]) -> dict[str, str]:
    """The text of each file, by its path from the project's root."""
    return {
        f"{GENERATED_CHECKS_FOLDER}/{entity.model_name}.yml": _file(entity, entity.rules)
        for entity in entities
        if entity.rules
    }


def _file(entity: Entity, rules: Rules) -> str:
    sections = {"meta.entregas": _delivery_checks(entity, rules), entity.id: _table_checks(entity, rules)}
    return "\n".join(
        f"checks for {_table(table)}:\n"
        + "".join(indent(check.rstrip("\n") + "\n", "  ", _has_text) for check in checks)
        for table, checks in sections.items()
    )


def _has_text(line: str) -> bool:
    return line != "\n"


def _delivery_checks(entity: Entity, rules: Rules) -> Iterator[str]:
    """These read one row of a small view, whatever the table's size."""

    def check(metric: str, name: str, when: str, dimension: str, needs_history: bool = True) -> str:
        optional = ", needs_history: true" if needs_history else ""
        return (
            f"- {metric}:\n"
            f"    name: {name} of {entity.id}\n"
            f"    filter: activo = '{entity.id}'\n"
            f"    warn: when {when}\n"
            f"    attributes: {{asset: {entity.id!r}, dimension: {dimension}{optional}}}"
        )

    if entity.load_type == "full" or rules.strategy is Strategy.OVERWRITE:
        yield check("max(cambio_foto)", "Volume", "not between -25 and 50", "completitud")
    else:
        yield check("max(cambio_incremento)", "Volume", "not between -40 and 200", "completitud")
    allowed = f"{100 - rules.min_quality_score:.6f}".rstrip("0").rstrip(".")
    yield check("max(pct_cuarentena)", "Quarantine share", f"> {allowed}", "validez")
    yield check("max(salto_cuarentena)", "Quarantine jump", "> 1", "validez")
    if entity.freshness and not entity.freshness.column:
        age = _age(entity.freshness.max_age)
        yield check("freshness(ultima_entrega)", "Freshness", f"> {age}", "frescura", needs_history=False)


def _table_checks(entity: Entity, rules: Rules) -> Iterator[str]:
    yield f"- schema:\n    name: Schema of {entity.id}\n    warn: {{when schema changes: any}}"
    if entity.freshness and entity.freshness.column:
        yield (
            f'- freshness("{entity.freshness.column}"):\n'
            f"    name: Freshness of {entity.id}\n"
            f"    warn: when > {_age(entity.freshness.max_age)}"
        )
    for column in rules.columns:
        if column.references:
            table, _, target = column.references.rpartition(".")
            yield (
                f'- values in ("{column.name}") must exist in {_table(table)} ("{target}"):\n'
                f"    name: Reference from {column.name} to {column.references}"
            )
    for rule in rules.business_rules:
        if rule.on_fail == "warn":
            current = " and _metadata_is_current" if rules.strategy.keeps_history else ""
            yield (
                f"- row_count:\n"
                f"    name: Rows that break the rule {rule.name}\n"
                f"    filter: instr(_metadata_warnings, concat(chr(34), '{rule.name}', chr(34))) > 0{current}\n"
                f"    warn: when > 0\n"
                f"    attributes: {{blocking: false, dimension: validez}}"
            )
    yield from (check.text for check in entity.checks)


def _table(name: str) -> str:
    return name if re.fullmatch(r"[a-z_][a-z0-9_.]*", name) else f'"{name}"'


def _age(age: timedelta) -> str:
    """SodaCL has no seconds. prata's data source reads them, where they stand alone."""
    return f"{round(age.total_seconds())}s" if age.seconds % 60 else format_duration(age)
