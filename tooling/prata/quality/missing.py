"""What was delivered and is not in Silver: it could not land, or it has landed and no build has taken it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from prata.bronze import store
from prata.bronze.unlanded import read_unlanded
from prata.contract.durations import format_duration
from prata.contract.model import Entity
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.meta import default_max_age, store_if_changed
from prata.support import clock
from prata.support.language import phrase, plural
from prata.support.object_storage import StorageDown, StorageRefused

_MOST_CAUSES = 5


@dataclass(frozen=True)
class Pending:
    """A row of `meta.pendientes`, under its columns' names. Without a batch, it is a delivery that could not land."""

    activo: str
    lote: str | None
    detalle: str | None
    desde: datetime | None


@dataclass(frozen=True)
class Gap:
    """One reason for which an entity lacks data."""

    entity: str
    kind: Literal["entrega", "espera"]
    text: str
    since: datetime | None
    cause: str | None = None
    """The part of `text` that is for an engineer."""

    def __str__(self) -> str:
        return self.text


def find_pending(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> list[Pending]:
    """From Bronze as it is now, whatever has run since the last scan."""
    listed = "select domain || '.' || entity, array_agg(batch_id) from control.batches group by domain, entity"
    taken = {row[0]: row[1] for row in warehouse.query(listed).rows} if "control.batches" in warehouse.tables() else {}
    found = []
    for entity in entities:
        found += [Pending(entity.id, None, each.cause, each.since) for each in read_unlanded(project, entity)]
        try:
            if entity.rules and (untaken := set(store.batch_ids(project, entity)).difference(taken.get(entity.id, ()))):
                found += _waiting(project, entity, untaken)
        except (StorageDown, StorageRefused) as error:  # Nothing tells what is missing, so the gate closes.
            found.append(Pending(entity.id, None, str(error), None))
    return list(dict.fromkeys(found))


def _waiting(project: Project, entity: Entity, untaken: set[str]) -> Iterator[Pending]:
    files = {manifest.batch_id: manifest.source_file for manifest in store.read_manifests(project, entity)}
    for batch_id in sorted(untaken & {file.batch_id for file in store.stored_files(project, entity)}):
        yield Pending(entity.id, batch_id, files.get(batch_id) or None, _landed_at(batch_id))


def _landed_at(batch_id: str) -> datetime | None:
    """The manifest's `ingestion_at` would not do: a file that lands again keeps its first one."""
    try:
        return datetime.fromisoformat(batch_id.partition("_")[0])
    except ValueError:
        return None


def note_gaps(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> list[Gap]:
    """Takes all the entities, and stores what is pending, for the verdicts to read."""
    pending = find_pending(project, warehouse, entities)
    with warehouse.transaction():
        store_if_changed(warehouse, "meta.pendientes", [vars(each) for each in pending])
    return gaps_in(pending, default_max_age(project))


def gaps_in(pending: Sequence[Pending], max_age: timedelta) -> list[Gap]:
    """A batch is none until it has waited for `max_age`, or unless nothing tells how long it has."""
    failed, overdue, now = defaultdict(list), defaultdict(list), clock.now()
    for each in pending:
        if each.lote is None:
            failed[each.activo].append(each)
        elif each.desde is None or now - each.desde > max_age:
            overdue[each.activo].append(each)
    gaps = []
    for name, group in failed.items():
        for each in group[:_MOST_CAUSES]:
            text = phrase("a delivery could not land: {cause}", cause=each.detalle)
            gaps.append(Gap(name, "entrega", text, each.desde, each.detalle))
        if rest := group[_MOST_CAUSES:]:
            text = plural(
                "{n} more delivery could not land; `prata ingest {entity}` lists all",
                "{n} more deliveries could not land; `prata ingest {entity}` lists all",
                len(rest),
                entity=name,
            )
            gaps.append(Gap(name, "entrega", text, rest[0].desde))
    for name, group in overdue.items():
        text = plural(
            "{n} batch has waited in Bronze for longer than the maximum age ({age}), from {file} on;"
            " `prata run` loads what waits",
            "{n} batches have waited in Bronze for longer than the maximum age ({age}), from {file} on;"
            " `prata run` loads what waits",
            len(group),
            age=format_duration(max_age),
            file=group[0].detalle or group[0].lote,
        )
        gaps.append(Gap(name, "espera", text, group[0].desde))
    return gaps
