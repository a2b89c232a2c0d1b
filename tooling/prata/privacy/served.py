"""Takes erased records out of copies that cannot be made again from Silver, such as one behind a closed gate."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace

from prata.bronze.views import manifest_texts
from prata.contract.model import Entity
from prata.contract.personal import is_personal
from prata.control.tables import Control
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.masks import telltales, undeclared
from prata.quality.serving import Copies, serving_file
from prata.serve.served import serving_table
from prata.support import clock
from prata.support.sql_text import text_literal

_FILE = "_metadata_source_file"
_IDENTITY = {"_metadata_batch_id", "_metadata_parent_batch_id", "_metadata_row_number"}
_BATCH = "coalesce(copied._metadata_parent_batch_id, copied._metadata_batch_id)"
_IS_SAME = f"kept._metadata_batch_id = {_BATCH} and kept._metadata_row_number = copied._metadata_row_number"


def erase_from_serving(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> None:
    """Nothing new gets in: that is for the gate to allow."""
    copies, existing = Copies(project, warehouse, clock.now()), warehouse.tables()
    for entity in entities:
        path = serving_file(project, entity)
        for draft in path.parent.glob(".*"):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
        if serving_table(entity) not in existing:
            path.unlink(missing_ok=True)
        elif batches := _erased_batches(project, entity):
            copies.replace(entity, _without_erased(project, warehouse, entity, serving_table(entity), batches))
            copies.store()


def under_former_names(warehouse: Warehouse, entities: Sequence[Entity]) -> list[Entity]:
    """A rename leaves the old table and its served copies for their readers."""
    rows = Control(warehouse).one_each("control.entities")
    return [
        replace(entity, schema=schema, name=name, locked=entity.origin)
        for entity in entities
        for former in dict.fromkeys((rows.get(entity.id, {}).get("former_names") or "").split())
        for schema, name in [former.split(".")]
        if former != entity.id
    ]


def erase_from_former_table(project: Project, warehouse: Warehouse, former: Entity) -> None:
    if warehouse.columns(former.id).keys() >= _IDENTITY and (batches := _erased_batches(project, former)):
        rows = _without_erased(project, warehouse, former, former.id, batches)
        warehouse.query(f"create or replace table {warehouse.relation(former.id)} as {rows}")


def erase_from_copy(project: Project, warehouse: Warehouse, entity: Entity, table: str) -> bool:
    """Deletes the rows of erased records from a user's table. False if its rows do not say which record they are."""
    if not warehouse.columns(table).keys() >= _IDENTITY:
        return False
    if batches := _erased_batches(project, entity):
        warehouse.query(
            f"delete from {warehouse.relation(table)} as copied where {_BATCH} in ({batches})"
            f" and not exists (select 1 from {_kept(project, warehouse, entity, batches)} where {_IS_SAME})"
        )
    return True


def _erased_batches(project: Project, entity: Entity) -> str:
    manifests = map(json.loads, manifest_texts(project, [entity]))
    return ", ".join(text_literal(each["batch_id"]) for each in manifests if each.get("erased"))


def _kept(project: Project, warehouse: Warehouse, entity: Entity, batches: str) -> str:
    """What Bronze still has of these batches."""
    bronze = f"bronze.{warehouse.quote(entity.bronze_schema)}.{warehouse.quote(entity.name)}"
    warehouse.attach_bronze(project, [entity], f"select * from {bronze}")
    return (
        f"(select _metadata_batch_id, _metadata_row_number, {_FILE},"
        " _metadata_source_record_hash = 'blanked' as is_blank"
        f" from {bronze} where _metadata_batch_id in ({batches})) as kept"
    )


def _without_erased(project: Project, warehouse: Warehouse, entity: Entity, table: str, batches: str) -> str:
    columns = warehouse.columns(table)
    personal = [column.name for column in entity.columns if is_personal(entity, column.name)]
    blanked = {
        name.lower() for name in (*personal, *undeclared(entity, columns), *telltales(entity, personal, columns))
    }
    listed = []
    for name in columns:
        sql = f"copied.{warehouse.quote(name)}"
        if name == _FILE:  # A name that held the value is another in Bronze now.
            sql = f"case when {sql} is not null then coalesce(kept.{_FILE}, {sql}) end"
        if name.lower() in blanked:
            sql = f"case when not coalesce(kept.is_blank, false) then {sql} end"
        listed.append(f"{sql} as {warehouse.quote(name)}")
    return (
        f"select {', '.join(listed)} from {warehouse.relation(table)} as copied"
        f" left join {_kept(project, warehouse, entity, batches)} on {_IS_SAME}"
        f" where kept._metadata_row_number is not null or {_BATCH} not in ({batches})"
    )
