"""Stores the inventory: assets, tags and lineage. Contracts speak for entities, and dbt's manifest for the rest."""

import re
from collections.abc import Iterator, Sequence

from prata.contract.model import Entity
from prata.control.names import StoredNames
from prata.control.tables import Control
from prata.engines.base import Warehouse
from prata.quality.manifest import ENTITY_KIND, SILVER_LAYER, DbtManifest
from prata.quality.meta import read_rows, store_if_changed

_BRONZE_TABLE = re.compile(r"bronze\.\w+\.")


def read_owners(warehouse: Warehouse) -> dict[str, str | None]:
    """Every asset, with its owner."""
    return {row["activo"]: row["responsable"] for row in read_rows(warehouse, "meta.activos")}


def own_models(warehouse: Warehouse) -> set[str]:
    """The tables that dbt makes from the user's own files."""
    rows = read_rows(warehouse, "meta.activos") if "meta.activos" in warehouse.tables() else []
    return {row["activo"] for row in rows if row["tipo"] != ENTITY_KIND}


def store_manifest(warehouse: Warehouse, manifest: DbtManifest) -> None:
    entities = {row["activo"]: row for row in read_rows(warehouse, "meta.activos") if row["tipo"] == ENTITY_KIND}
    assets = dict(entities)
    for row in manifest.assets():
        known = entities.get(row["activo"]) if row["tipo"] == ENTITY_KIND else None
        assets[row["activo"]] = (known or row) | {"pruebas_dbt": row["pruebas_dbt"]}
    entity_tags = [
        row
        for row in read_rows(warehouse, "meta.etiquetas")
        if row["activo"] in entities or _BRONZE_TABLE.match(row["activo"])
    ]
    store_if_changed(warehouse, "meta.activos", list(assets.values()))
    store_if_changed(warehouse, "meta.etiquetas", [*entity_tags, *manifest.tags()])
    edges = [{"origen": parent, "destino": child} for parent, child in sorted(manifest.edges)]
    store_if_changed(warehouse, "meta.linaje", edges)
    ancestors = [{"activo": asset, "ascendiente": ancestor} for asset, ancestor in sorted(manifest.ancestors())]
    store_if_changed(warehouse, "meta.ascendencia", ancestors)


def store_entities(warehouse: Warehouse, entities: Sequence[Entity]) -> None:
    """Also moves dbt's results to an entity's new owner, and drops what was known of entities that are gone."""
    before = {row["activo"]: row for row in read_rows(warehouse, "meta.activos")}
    silver = {entity.id: entity for entity in entities if entity.rules}
    gone = {name for name, row in before.items() if row["tipo"] == ENTITY_KIND} - silver.keys()
    if gone:  # One whose rename waits for a build keeps its results until then.
        stored = StoredNames(Control(warehouse)).by_first_name
        gone -= {stored.get(entity.origin.id) for entity in silver.values()}
    assets = {name: row for name, row in before.items() if name not in gone}
    for name, entity in silver.items():
        assets[name] = {
            "capa": SILVER_LAYER,
            "activo": name,
            "descripcion": entity.description or None,
            "responsable": entity.owner,
            "tipo": ENTITY_KIND,
            # An entity always has tests, also where no manifest has said how many.
            "pruebas_dbt": before[name]["pruebas_dbt"] if name in before else 1,
        }
    tags = [
        row
        for row in read_rows(warehouse, "meta.etiquetas")
        if row["activo"] not in gone and row["activo"] not in silver and not _BRONZE_TABLE.match(row["activo"])
    ]
    store_if_changed(warehouse, "meta.etiquetas", [*tags, *(row for each in entities for row in _tags(each))])
    if assets == before:
        return
    results = [row for row in read_rows(warehouse, "meta.calidad") if row["activo"] not in gone]
    for row in results:
        name = row["activo"]
        if name in silver and name in before and row["responsable"] == before[name]["responsable"]:
            row["responsable"] = silver[name].owner
    store_if_changed(warehouse, "meta.calidad", results)
    warehouse.overwrite("meta.activos", list(assets.values()))


def _tags(entity: Entity) -> Iterator[dict[str, str | None]]:
    columns = [(column.name, column.tags) for column in entity.columns]
    table = entity.id if entity.rules else entity.bronze_table
    for column, tags in [(None, entity.tags), *columns]:
        for name, value in tags.items():
            yield {"activo": table, "columna": column, "etiqueta": name, "valor": value}
