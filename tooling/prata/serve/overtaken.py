"""Two warehouses may serve one table: a runner's with a disk of its own, a restored one. The staler must not win."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime

from prata.bronze.views import manifest_texts
from prata.contract.model import Entity
from prata.engines.base import Warehouse
from prata.project import Project

Loads = Mapping[str, datetime | None]
"""When each table's latest load ended."""


def overtaken(
    project: Project, warehouse: Warehouse, entities: Iterable[Entity], here: Loads, there: Loads
) -> set[str]:
    """Those whose load at a destination may have some of Bronze that this warehouse lacks.

    A later load alone tells nothing, as it may be a rebuild of the same Bronze.
    """
    others = [(each, load) for each in entities if (load := there.get(each.id)) and load != here.get(each.id)]
    pending = warehouse.query("select activo, lote, desde from meta.pendientes").rows if others else []
    found = set()
    for entity, load in others:
        # With no batch named, Bronze may be out of reach, and nothing tells what waits in it.
        landings = [since if batch else None for name, batch, since in pending if name == entity.id]
        is_later = load > (here.get(entity.id) or datetime.min)
        if any(since and since <= load for since in landings) or (
            is_later and (landings or _lacks_an_erasure(project, warehouse, entity))
        ):
            found.add(entity.id)
    return found


def _lacks_an_erasure(project: Project, warehouse: Warehouse, entity: Entity) -> bool:
    manifests = map(json.loads, manifest_texts(project, [entity]))
    erased = {each["batch_id"]: each["erased"]["revision"] for each in manifests if each.get("erased")}
    if not erased:
        return False
    taken = warehouse.query("select * from control.batches where domain || '.' || entity = ?", [entity.id]).dicts()
    return not erased.items() <= {(row["batch_id"], row.get("erasure")) for row in taken}
