"""The last good data of each entity with `serve: true`, masked, as a table and as a Parquet file."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

from prata.contract.keys.column import HIDE
from prata.contract.model import Entity
from prata.engines.base import QueryError, Warehouse
from prata.project import Project
from prata.quality.masks import Masks, is_hash, mask_key, masked_select, masks_for
from prata.quality.meta import read_rows
from prata.quality.privacy import without_values
from prata.quality.verdicts import read_verdicts
from prata.serve.sending import drop_from_destinations
from prata.serve.served import serving_table
from prata.support.errors import UsageError
from prata.support.whole_files import move

_IN_DOUBT = "?"
"""In place of a mask while it is being changed, so that what a killed run has masked is never masked twice."""


def serving_file(project: Project, entity: Entity) -> Path:
    return _serving_folder(project) / f"{entity.model_name}.parquet"


def _serving_folder(project: Project) -> Path:
    return project.root / "warehouse" / "serving" / project.target


def refresh_serving(
    project: Project, warehouse: Warehouse, entities: Iterable[Entity], fit: Collection[str], now: datetime
) -> tuple[list[str], list[str]]:
    """Only the `fit`, whose gate is open, get new data. Returns those whose copy changed, and what went wrong."""
    existing = warehouse.tables()
    served = [each for each in entities if (each.serve and each.id in fit) or serving_table(each) in existing]
    if not served:
        return [], []
    verdicts, copies = read_verdicts(warehouse), Copies(project, warehouse, now)
    abandoned = abandoned_copies(warehouse) if any(entity.locked for entity in served) else set()
    refreshed, problems = [], []
    for entity in served:
        try:
            key, is_fit = mask_key(entity), entity.serve and entity.id in fit
        except UsageError:  # `require_mask_keys` says so, once all else is done.
            key, is_fit = None, False
        try:
            if entity.locked and not is_fit and entity.id in abandoned:  # It has the rows of the name's last bearer.
                unsent = drop_from_destinations(project, entity.id).problems
                problems += [problem.message for problem in unsent]
                if not unsent:
                    drop_served_copies(project, warehouse, entity.id)
            elif copies.publish(entity, key, verdicts[entity.id].loaded_at) if is_fit else copies.mask(entity, key):
                refreshed.append(entity.id)
        except (QueryError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else without_values(str(error))
            path = serving_file(project, entity)
            problems.append(f"{path} could not be published: {cause}. The next scan tries again.")
    copies.store()
    return refreshed, problems


def abandoned_copies(warehouse: Warehouse) -> set[str]:
    """The names whose served copy is of no entity that has the name now: a rename strikes it from the record."""
    existing = warehouse.tables()
    published = read_rows(warehouse, "meta.publicaciones") if "meta.publicaciones" in existing else []
    served = {name.removeprefix("serving.").replace("__", ".", 1) for name in existing if name.startswith("serving.")}
    return served - {row["activo"] for row in published}


def drop_served_copies(project: Project, warehouse: Warehouse, name: str) -> list[str]:
    """Returns what it removed."""
    model_name, existing = name.replace(".", "__"), warehouse.tables()
    file, table = _serving_folder(project) / f"{model_name}.parquet", f"serving.{model_name}"
    removed = [file.relative_to(project.root).as_posix()] if file.exists() else []
    for path in (file, file.with_name(f".{file.name}.part")):
        path.unlink(missing_ok=True)
    if "meta.publicaciones" in existing:
        warehouse.query("delete from meta.publicaciones where activo = ?", [name])
    if table in existing:
        warehouse.query(f"drop table {warehouse.relation(table)}")
        removed.append(table)
    return removed


def require_mask_keys(entities: Iterable[Entity]) -> None:
    for entity in entities:
        if entity.serve:
            mask_key(entity)


class Copies:
    """The served copies, and their rows in `meta.publicaciones`, which `store` writes."""

    def __init__(self, project: Project, warehouse: Warehouse, now: datetime) -> None:
        self._project, self._warehouse, self._now = project, warehouse, now
        self._existing = warehouse.tables()
        self._rows = {row["activo"]: row for row in read_rows(warehouse, "meta.publicaciones")}
        self._has_changed = False

    def publish(self, entity: Entity, key: bytes | None, loaded_at: datetime | None) -> bool:
        masks = masks_for(entity, self._warehouse.columns(entity.id), key)
        is_there = serving_table(entity) in self._existing and serving_file(self._project, entity).exists()
        row = self._rows.get(entity.id)
        if is_there and row and row["cargado_en"] == loaded_at and self._masks(entity) == masks:
            return False
        self._doubt(entity, masks)
        with masked_select(self._warehouse, entity.id, masks, key) as sql:
            self.replace(entity, sql, cargado_en=loaded_at, mascaras=json.dumps(masks))
        return True

    def mask(self, entity: Entity, key: bytes | None) -> bool:
        """Applies today's masks to what is served already. What another mask has changed can only be hidden."""
        table = serving_table(entity)
        wanted = masks_for(entity, self._warehouse.columns(table), key)
        applied = self._masks(entity) if entity.id in self._rows else dict.fromkeys(wanted, _IN_DOUBT)
        changes = {}
        for name, mask in wanted.items():
            lacks_key, was = is_hash(mask) and not key, applied.get(name, "")
            if was not in (mask, HIDE) and not (lacks_key and is_hash(was)):
                changes[name] = HIDE if was or lacks_key else mask
        if not changes:
            return False
        masks = {**applied, **changes}
        self._doubt(entity, masks)
        with masked_select(self._warehouse, table, changes, key) as sql:
            self.replace(entity, sql, mascaras=json.dumps(masks))
        return True

    def replace(self, entity: Entity, sql: str, **noted: object) -> None:
        table, path = self._warehouse.relation(serving_table(entity)), serving_file(self._project, entity)
        self._warehouse.query("create schema if not exists serving")
        self._warehouse.query(f"create or replace table {table} as {sql}")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.part")  # Always this name, so a killed run's large draft is written over.
        try:
            self._warehouse.write_parquet(f"select * from {table}", draft)
            move(draft, path)
        finally:
            draft.unlink(missing_ok=True)
        file = path.relative_to(self._project.root).as_posix()
        if noted or entity.id in self._rows:  # An abandoned copy stays off the record.
            self._note(entity, publicado_en=self._now, fichero=file, **noted)

    def store(self) -> None:
        if self._has_changed:
            with self._warehouse.transaction():
                self._warehouse.overwrite("meta.publicaciones", list(self._rows.values()))
        self._has_changed = False

    def _masks(self, entity: Entity) -> dict[str, str]:
        return dict(json.loads(self._rows.get(entity.id, {}).get("mascaras") or "{}"))

    def _doubt(self, entity: Entity, masks: Masks) -> None:
        applied = self._masks(entity)
        if changing := {name for name in {*applied, *masks} if applied.get(name) != masks.get(name)}:
            self._note(entity, mascaras=json.dumps(applied | dict.fromkeys(changing, _IN_DOUBT)))
            self.store()

    def _note(self, entity: Entity, **values: object) -> None:
        row = self._rows.get(entity.id) or dict.fromkeys(self._warehouse.columns("meta.publicaciones"))
        self._rows[entity.id] = row | {"activo": entity.id} | values
        self._has_changed = True
