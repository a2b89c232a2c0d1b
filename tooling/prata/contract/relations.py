"""What must hold between entities: no table is written twice, and references lead somewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from prata.contract.document import Fields
from prata.contract.findings import Findings
from prata.contract.model import Column, Entity, Place
from prata.contract.suggest import suggestion


@dataclass(frozen=True)
class Candidate:
    """An entity as far as it could be read."""

    entity: Entity
    fields: Fields
    findings: Findings


def check_tables_are_distinct(candidates: Sequence[Candidate]) -> None:
    writers: dict[str, Candidate] = {}
    for candidate in candidates:
        entity = candidate.entity
        for table in (entity.id, entity.bronze_table) if entity.name else ():
            first = writers.setdefault(table, candidate)
            if first is not candidate:
                message = f"{first.entity.place} and {entity.place} would both write `{table}`. Rename one entity."
                first.findings.error(entity.place, message)
                candidate.findings.error(entity.place, message)
                break


def check_references(candidates: Sequence[Candidate], unread_schemas: set[str]) -> None:
    by_id = {candidate.entity.id: candidate for candidate in candidates}
    for candidate in candidates:
        for column in candidate.entity.columns:
            if column.references is not None and column.references.partition(".")[0] not in unread_schemas:
                place = candidate.fields.section("columns").section(column.name).at("references")
                _check_reference(column, place, by_id, candidate.findings)


def _check_reference(column: Column, place: Place, by_id: Mapping[str, Candidate], findings: Findings) -> None:
    table, _, name = str(column.references).rpartition(".")
    if table.count(".") != 1:
        findings.error(place, "`references` names a column in full. Write it as domain.entity.column.")
    elif table not in by_id:
        findings.error(place, f"there is no entity `{table}`. {suggestion(table, sorted(by_id))}")
    elif by_id[table].fields.broken:
        return
    elif (rules := by_id[table].entity.rules) is None:
        findings.error(place, f"`{table}` stops at Bronze, so nothing can refer to it. Give it `data_types`.")
    elif name not in (names := [other.name for other in rules.columns]):
        findings.error(place, f"`{table}` has no column `{name}`. {suggestion(name, names)}")
    elif (kind := rules.column(name).type.kind) != column.type.kind:
        message = f"`{column.name}` is of type {column.type.kind}, and what it refers to of type {kind}."
        findings.warn(place, f"{message} Give both one type.")
