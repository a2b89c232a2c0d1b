"""Which entities a build would do nothing for. Leaving them out saves dbt's cost for each node."""

from collections.abc import Sequence

from prata.bronze.store import MANIFEST_FILE, batch_ids, entity_folder
from prata.contract.model import Entity
from prata.control.tables import LOADS, Control, Row
from prata.engines.base import Warehouse
from prata.generate.rules import transformation_version
from prata.project import Project


def idle_entities(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> set[str]:
    """On any doubt an entity is not idle, and the macros decide."""
    control = Control(warehouse)
    states, batches = control.one_each("control.entities"), control.batches()
    unfinished = control.by_entity(
        "select domain, entity from control.reprocess_requests"
        f" union select domain, entity from {LOADS} where status = 'SILVER_TECH_RUNNING'"
        + (" union select domain, entity from control.leases" if "control.leases" in control.tables else "")
    )
    return {
        entity.id
        for entity in entities
        if entity.id in states
        and entity.id in control.tables
        and entity.id not in unfinished
        and _is_as_loaded(warehouse, entity, states[entity.id])
        and _has_nothing_new(project, entity, batches[entity.id])
    }


def _is_as_loaded(warehouse: Warehouse, entity: Entity, state: Row) -> bool:
    assert entity.rules
    return bool(
        state["error_message"] is None
        and state["transformation_version"] == state["model_version"] == transformation_version(entity)
        and state["min_quality_score"] == entity.rules.min_quality_score
        and state["row_count"] == warehouse.query(f"select count(*) from {warehouse.relation(entity.id)}").rows[0][0]
    )


def _has_nothing_new(project: Project, entity: Entity, known: Sequence[Row]) -> bool:
    folder, landed = entity_folder(project, entity), batch_ids(project, entity)
    return (
        set(landed) == {batch["batch_id"] for batch in known}
        and not any(batch["is_blocking"] for batch in known)
        and all((folder / batch_id / MANIFEST_FILE).exists() for batch_id in landed)
    )
