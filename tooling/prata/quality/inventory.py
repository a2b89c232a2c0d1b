"""What a scan knows of each table: its name, owner, time zone and lineage."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from prata.contract.model import Entity
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.artifacts import load_dbt_artifacts
from prata.quality.assets import read_owners, store_entities
from prata.quality.meta import has_meta, read_rows
from prata.quality.privacy import PersonalData

_OWN_SCHEMAS = ("control.", "meta.", "quarantine.")


def unquoted(name: str) -> str:
    return name.replace('"', "").replace("`", "")


class Inventory:
    def __init__(self, project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> None:
        self.contracted = entities
        """Those that stop at Bronze too."""
        self.entities = {entity.id: entity for entity in entities if entity.rules}
        is_scanned = has_meta(warehouse)
        self.owners = read_owners(warehouse) if is_scanned else {}
        self.existing = warehouse.tables()
        self._timezone = project.settings.timezone
        self._ancestors: dict[str, set[str]] = defaultdict(set)
        for row in read_rows(warehouse, "meta.ascendencia") if is_scanned else ():
            self._ancestors[row["activo"]].add(row["ascendiente"])
        tags = read_rows(warehouse, "meta.etiquetas") if is_scanned else []
        self.personal = PersonalData(entities, self.owners, tags, self._ancestors, warehouse.engine)
        self._names = {name.lower(): name for name in (*self.existing, *self.owners)}
        self._names |= {entity.model_name: entity.id for entity in self.entities.values()}

    def resolve(self, written: str) -> str:
        """The table that a check means. A bare name will do where only one asset has it."""
        name = unquoted(written)
        key = ".".join(name.lower().split(".")[-2:])
        if key in self._names and not name.lower().startswith("bronze."):
            return self._names[key]
        for tables in (self.owners, self.existing):
            if len(matches := [table for table in tables if table.lower().endswith(f".{name.lower()}")]) == 1:
                return matches[0]
        return name

    def as_first_named(self, asset: str | None, text: str) -> str:
        """The text as it was before the asset was renamed, so that its checks and measurements keep their past."""
        entity = self.entities.get(asset or "")
        if not (entity and entity.locked):
            return text
        first = entity.locked
        names = {entity.id: first.id, entity.model_name: f"{first.schema}__{first.name}", entity.name: first.name}
        whole = "|".join(map(re.escape, (entity.id, entity.model_name)))
        return re.sub(rf"\b(?:{whole})\b|\A{re.escape(entity.name)}\Z", lambda found: names[found[0]], text)

    def with_downstream(self, assets: Iterable[str]) -> set[str]:
        chosen = set(assets)
        return chosen | {asset for asset, ancestors in self._ancestors.items() if ancestors & chosen}

    def timezone(self, table: str, column: str) -> str:
        """The zone whose wall clock a column holds."""
        if column.startswith("_metadata_") or table.startswith(_OWN_SCHEMAS):
            return "UTC"
        sources = ({table} | self._ancestors.get(table, set())) & self.entities.keys()
        zones = {self.entities[source].timezone for source in sources}
        return zones.pop() if len(zones) == 1 else self._timezone


def refresh_inventory(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> Inventory:
    """Brings the inventory in `meta` up to date with dbt's artifacts and the contracts."""
    load_dbt_artifacts(project, warehouse)
    with warehouse.transaction():
        store_entities(warehouse, entities)
    return Inventory(project, warehouse, entities)
