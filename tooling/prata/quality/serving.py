"""The last good data of each entity with `serve: true`, as a table and as a Parquet file."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from prata.contract.model import Entity
from prata.engines.base import QueryError, Warehouse
from prata.project import Project
from prata.quality.meta import read_rows
from prata.quality.privacy import without_values
from prata.quality.verdicts import read_verdicts


def serving_file(project: Project, entity: Entity) -> Path:
    return project.root / "warehouse" / "serving" / project.target / f"{entity.model_name}.parquet"


def refresh_serving(
    project: Project, warehouse: Warehouse, entities: Iterable[Entity], now: datetime
) -> tuple[list[str], list[str]]:
    """Takes entities whose gate is open. Returns those that had something new to publish, and what went wrong."""
    served = [entity for entity in entities if entity.serve]
    if not served:
        return [], []
    verdicts, existing = read_verdicts(warehouse), warehouse.tables()
    published = {row["activo"]: row for row in read_rows(warehouse, "meta.publicaciones")}
    refreshed, problems = [], []
    for entity in served:
        path, loaded_at = serving_file(project, entity), verdicts[entity.id].loaded_at
        is_there = f"serving.{entity.model_name}" in existing and path.exists()
        if is_there and entity.id in published and published[entity.id]["cargado_en"] == loaded_at:
            continue
        try:
            _publish(warehouse, entity, path)
        except (QueryError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else without_values(str(error))
            problems.append(f"{path} could not be published: {cause}. The next scan tries again.")
            continue
        file = path.relative_to(project.root).as_posix()
        published[entity.id] = {"activo": entity.id, "cargado_en": loaded_at, "publicado_en": now, "fichero": file}
        refreshed.append(entity.id)
    if refreshed:
        with warehouse.transaction():
            warehouse.overwrite("meta.publicaciones", list(published.values()))
    return refreshed, problems


def _publish(warehouse: Warehouse, entity: Entity, path: Path) -> None:
    table = warehouse.relation(f"serving.{entity.model_name}")
    warehouse.query("create schema if not exists serving")
    warehouse.query(f"create or replace table {table} as select * from {warehouse.relation(entity.id)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")  # Always this name, so a killed run's large draft is written over.
    try:
        warehouse.write_parquet(f"select * from {table}", draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
