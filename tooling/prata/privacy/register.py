"""After a build: `control.erasures`, from Bronze's record, and the purge that a load has asked for."""

import json
from collections.abc import Sequence
from datetime import datetime

from prata.bronze.erasures import Entry, Erasures
from prata.contract.model import Entity
from prata.control.tables import Control
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.privacy.purge import Purged, purge
from prata.project import Project
from prata.support.errors import DataError

TABLE = "control.erasures"


def follow_up(project: Project, entities: Sequence[Entity]) -> Purged | None:
    """For the holder of the run lock. Until the purge is whole, every run makes it again."""
    erasures = Erasures(project)
    if not erasures.entries and not any(entity.subjects or entity.retention for entity in entities):
        return None
    with open_warehouse(project) as warehouse:
        control = Control(warehouse)
        if TABLE not in control.tables:
            return None
        _register(warehouse, erasures, entities)
        flagged = control.one_each("(select * from control.entities where erased_at is not null) as flagged")
    if not (touched := [entity for entity in entities if entity.id in flagged]):
        return None
    purged = purge(project, entities, touched)
    if not purged.unfinished:
        with open_warehouse(project) as warehouse:
            for entity in touched:
                _flag(warehouse, entity, None)
    return purged


def first_findings(erasures: Erasures, request: Entry) -> list[Entry]:
    """What it came to when it was carried out. Later findings are of deliveries that it blocked."""
    found = {entry.folder: entry for entry in reversed(erasures.findings()) if entry.request == request.id}
    return sorted(found.values(), key=lambda entry: entry.table or "")


def _register(warehouse: Warehouse, erasures: Erasures, entities: Sequence[Entity]) -> None:
    stored = dict(warehouse.query(f"select erasure_id, record_count from {TABLE}").rows)
    if lost := stored.keys() - {entry.id for entry in erasures.entries}:
        raise DataError(
            f"Bronze lacks .erasures/{min(lost)}.json, which {TABLE} lists, so what was erased could come back."
            " Restore the folder .erasures from the newest backup."
        )
    rows = [_row(erasures, entry) for entry in erasures.entries if entry.kind != "finding"]
    new = [row for row in rows if stored.get(row["erasure_id"]) != row["record_count"]]
    new = [row for row in new if row["record_count"] or row["kind"] != "expiry"]
    subjects = {str(row["subject"]) for row in new if row["kind"] == "erasure"}
    tables = {table for row in new for table in json.loads(str(row["record_counts"]))}
    with warehouse.transaction():
        for entity in (entity for entity in entities if entity.subjects & subjects or entity.id in tables):
            _forget_lost_batches(warehouse, entity)
            _flag(warehouse, entity, max(datetime.fromisoformat(entry.requested_at) for entry in erasures.entries))
        for row in (row for row in new if row["erasure_id"] in stored):
            warehouse.query(f"delete from {TABLE} where erasure_id = ?", [row["erasure_id"]])
        if new:
            warehouse.insert(TABLE, new)


def _row(erasures: Erasures, request: Entry) -> dict[str, object]:
    counts = {entry.table: entry.records for entry in first_findings(erasures, request) if entry.records}
    return {
        "erasure_id": request.id,
        "kind": request.kind,
        "subject": request.subject,
        "requested_at": datetime.fromisoformat(request.requested_at),
        "reason": request.reason,
        "value_count": request.value_count,
        "record_count": sum(counts.values()),
        "record_counts": json.dumps(counts),
    }


def _forget_lost_batches(warehouse: Warehouse, entity: Entity) -> None:
    """Quarantine outlives a batch that was deleted from Bronze, and no search can tell whose its records are."""
    own = "domain = ? and entity = ?"
    warehouse.query(
        "update quarantine.records set record_original = null, record_normalizado_parcial = null"
        f" where {own} and record_original is not null"
        f" and batch_id not in (select batch_id from control.batches where {own})",
        [entity.schema, entity.name] * 2,
    )


def _flag(warehouse: Warehouse, entity: Entity, moment: datetime | None) -> None:
    value = f"'{moment}'" if moment else "null"
    kind = warehouse.columns("control.entities")["erased_at"]
    warehouse.query(
        f"update control.entities set erased_at = cast({value} as {kind}) where domain = ? and entity = ?",
        [entity.schema, entity.name],
    )
