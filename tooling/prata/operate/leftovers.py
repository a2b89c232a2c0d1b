"""What a target still holds of entities that no contract has, and of renamed ones' old names."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from prata.bronze import store
from prata.contract.findings import Findings
from prata.contract.keys.entity import Origin
from prata.contract.model import Entity, FileSource, Place
from prata.contract.renames import read_past
from prata.control.names import StoredNames, first_name
from prata.control.tables import Control
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.assets import own_models
from prata.quality.serving import abandoned_copies


@dataclass(frozen=True)
class Leftover:
    name: str
    """What `prata drop` takes: `domain.entity`, or Bronze's folder where a contract uses that name."""
    has_tables: bool = False
    """Or served copies."""
    renamed_to: str | None = None
    bronze: tuple[str, ...] = ()
    """Folders that no contract reads."""

    def __str__(self) -> str:
        command = f"`prata drop {self.name} --reason TEXT"
        if self.renamed_to:
            return f"{self.name}, renamed to {self.renamed_to}, is no longer loaded. {command}` removes the old copy."
        bronze = f"its Bronze ({', '.join(self.bronze)})"
        if not self.has_tables:
            return f"{self.name} is in no contract. {command} --bronze` deletes {bronze} for good."
        also = f"; --bronze also deletes {bronze} for good" if self.bronze else ""
        return f"{self.name} is in no contract. {command}` removes its tables{also}."


def find_leftovers(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> tuple[Leftover, ...]:
    """`entities` is all of them."""
    names, bronze = StoredNames(Control(warehouse)), _unread_bronze(project, entities)
    modelled = {entity.origin.id for entity in entities if entity.rules}
    contracted = {(entity.id, entity.origin.id) for entity in entities}
    firsts = {name: first_name(row) for name, row in names.rows.items()}
    gone = {name for name, first in firsts.items() if first not in modelled and (name, first) not in contracted}
    heirs = _old_names(warehouse, names)
    return tuple(
        Leftover(name, name in gone or name in heirs, None if name in gone else heirs.get(name), tuple(bronze[name]))
        for name in sorted({*gone, *heirs, *bronze})
    )


def _old_names(warehouse: Warehouse, names: StoredNames) -> dict[str, str]:
    """Each that still has a table or a served copy, with its entity's name today."""
    former = {old: name for name, row in names.rows.items() for old in (row.get("former_names") or "").split()}
    if not former:
        return {}
    left = (warehouse.tables() - names.rows.keys() - own_models(warehouse)) | abandoned_copies(warehouse)
    return {old: name for old, name in former.items() if old in left and old != name}


def _unread_bronze(project: Project, entities: Sequence[Entity]) -> defaultdict[str, list[str]]:
    """Folders, by the last name of their entity. A Bronze that the target only reads is another's to tidy."""
    unread: defaultdict[str, list[str]] = defaultdict(list)
    if not project.target_settings.bronze_read_only:
        locked = {origin.folder: name for name, origin in read_past(project.root, Findings()).locked.items()}
        for folder in sorted({*store.stored_folders(project)} - {entity.bronze_folder for entity in entities}):
            name = locked.get(folder) or _name_in_manifest(project, folder)
            unread[name if name and name not in {entity.id for entity in entities} else folder].append(folder)
    return unread


def _name_in_manifest(project: Project, folder: str) -> str | None:
    reader = Entity("", "", None, "", "", "", Place(folder), FileSource(""), locked=Origin(folder, "", folder))
    texts = (store.manifest_text(project, reader, batch_id) for batch_id in store.batch_ids(project, reader))
    manifest = json.loads(next(filter(None, texts), "{}"))
    return f"{manifest['domain']}.{manifest['entity']}" if {"domain", "entity"} <= manifest.keys() else None
