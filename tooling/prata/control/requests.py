"""Reprocessing is one operation. These are the ways to choose what it takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from prata.bronze.store import data_batches, read_manifests, withdrawn_batches
from prata.contract.model import Entity
from prata.control import decisions
from prata.control.tables import Control
from prata.dbt.macros import open_macros
from prata.engines.connect import open_warehouse
from prata.generate.model_rules import model_rules
from prata.generate.rules import transformation_version
from prata.project import Project
from prata.support.errors import UsageError


@dataclass(frozen=True)
class Batch:
    batch_id: str
    accept: bool = False


@dataclass(frozen=True)
class Window:
    start: str
    end: str
    """ISO dates or timestamps. Both ends are included, a date with its whole day."""
    by: Literal["ingestion", "update"] = "ingestion"


@dataclass(frozen=True)
class Corrections:
    path: Path


Selection = Batch | Window | Corrections | Literal["all", "rule_change", "rebuild"]


@dataclass(frozen=True)
class Request:
    batch_ids: tuple[str, ...]
    note: str = ""


def request_reprocess(project: Project, entity: Entity, selection: Selection, reason: str) -> Request:
    """Records the request, and any decision that comes with it, for the next build."""
    withdrawn = withdrawn_batches(project, entity)
    standing = [batch_id for batch_id in data_batches(project, entity) if batch_id not in withdrawn]
    match selection:
        case Batch():
            mode, request = "batch", _one_batch(project, entity, selection, standing, reason)
        case Window():
            mode, request = "window", _window(project, entity, selection, standing)
        case Corrections():
            mode, request = "quarantine", _corrections(project, entity, selection.path, reason)
        case "rule_change" if _loaded_version(project, entity) in (None, transformation_version(entity)):
            mode, request = selection, Request((), "Nothing was processed under other rules.")
        case _:
            mode, request = selection, Request(tuple(standing))
    if request.batch_ids or mode == "rebuild":
        with open_macros(project) as macros:
            batch_ids = list(request.batch_ids)
            macros.call(
                "prata_request_reprocess", rules=model_rules(entity), batch_ids=batch_ids, mode=mode, reason=reason
            )
    return request


def _loaded_version(project: Project, entity: Entity) -> str | None:
    with open_warehouse(project, read_only=True) as warehouse:
        return Control(warehouse).one_each("control.entities").get(entity.id, {}).get("transformation_version")


def _one_batch(project: Project, entity: Entity, batch: Batch, standing: Sequence[str], reason: str) -> Request:
    decisions.check_batch(project, entity, batch.batch_id)
    if batch.batch_id not in standing:
        raise UsageError(f"--batch: {batch.batch_id} was discarded, so it is not taken again.")
    if batch.accept:
        decisions.accept_batch(project, entity, batch.batch_id, reason)
    return Request((batch.batch_id,))


def _corrections(project: Project, entity: Entity, path: Path, reason: str) -> Request:
    from prata.control.corrections import read_corrections

    corrections, unchanged = read_corrections(project, entity, path)
    batch_ids = decisions.correct_records(project, entity, corrections, reason)
    return Request(tuple(batch_ids), f"{path}: {len(corrections):,} corrected, {unchanged:,} left as they were.")


def _window(project: Project, entity: Entity, window: Window, standing: Sequence[str]) -> Request:
    column = "_metadata_ingestion_at" if window.by == "ingestion" else _update_column(entity)
    zone = "UTC" if column.startswith("_metadata") else entity.timezone
    start, end = _moment("--from", window.start, time.min, zone), _moment("--to", window.end, time.max, zone)
    if start > end:
        raise UsageError(f"The window is back to front: --from {window.start} is after --to {window.end}. Swap them.")
    if window.by == "ingestion":
        found = [each.batch_id for each in read_manifests(project, entity) if start <= each.ingestion_at <= end]
    else:
        with open_macros(project) as macros:
            bounds = {"start": start.isoformat(" "), "end": end.isoformat(" ")}
            found = macros.call("prata_batches_in_window", rules=model_rules(entity), column=column, **bounds)
    chosen = tuple(sorted(set(found) & set(standing)))
    return Request(chosen, "" if chosen else f"No batch has {column} in that window ({zone}).")


def _update_column(entity: Entity) -> str:
    assert entity.rules
    dated = {column.name for column in entity.rules.columns if column.type.kind in ("date", "timestamp")}
    first = next((item.column for item in entity.rules.order_by), "")
    if first not in dated | {"_metadata_as_of", "_metadata_ingestion_at"}:
        raise UsageError(
            f"--by update: the first order_by column of {entity.id} must be a date or a timestamp. Use --by ingestion."
        )
    return first


def _moment(option: str, text: str, edge_of_day: time, zone: str) -> datetime:
    try:
        is_date = len(text) <= len("2026-01-31")
        moment = datetime.combine(date.fromisoformat(text), edge_of_day) if is_date else datetime.fromisoformat(text)
        if moment.tzinfo:
            moment = moment.astimezone(UTC if zone == "UTC" else ZoneInfo(zone)).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{option} {text}: write a date or a time in ISO form, such as 2026-01-31 or 2026-01-31T18:00."
        ) from None
    return moment
