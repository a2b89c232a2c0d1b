"""Expiry from an entity's Bronze: erasure, with a record's age as the condition."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from prata.bronze import store
from prata.bronze.erasures import BLANKED, Entry, Erasures
from prata.bronze.manifest import Manifest
from prata.contract.durations import before
from prata.contract.keys.entity import Retention
from prata.contract.model import Entity, FileSource, Strategy, is_pii
from prata.engines.base import Warehouse
from prata.project import Project
from prata.support import clock
from prata.support.errors import DataError
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.privacy.rewriting import Cut
    from prata.privacy.search import Search

_FENCES_FILE = ".fences.json"


def limits(entity: Entity, retention: Retention, now: datetime) -> dict[str, str]:
    """As the macros take them. A date is kept for the whole of its last day."""
    zone = UTC if retention.column.startswith("_metadata") else ZoneInfo(entity.timezone)
    limit = before(now.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None), retention.max_age)
    if any(column.name == retention.column and column.type.kind == "date" for column in entity.columns):
        limit = datetime.combine(limit, time.min)
    return {"column": retention.column, "before": str(limit), "before_utc": str(before(now, retention.max_age))}


def standing_limits(entity: Entity, erasures: Erasures) -> tuple[Entry, dict[str, str]] | None:
    """The latest expiry goes on holding for what lands after it, as far as today's contract still asks."""
    request = next((entry for entry in reversed(erasures.entries) if entity.bronze_folder in entry.retention), None)
    if request is None or entity.retention is None:
        return None
    then, moment = Retention(**request.retention[entity.bronze_folder]), datetime.fromisoformat(request.requested_at)
    if then.column != entity.retention.column:
        return None
    return request, min((limits(entity, each, moment) for each in (then, entity.retention)), key=lambda x: x["before"])


@dataclass(frozen=True)
class Expired:
    cuts: "Mapping[str, Cut]"
    fences: Mapping[str, Any] | None = None

    @property
    def records(self) -> int:
        return sum(cut.causes.total() for cut in self.cuts.values())


def find_expired(
    search: "Search",
    entity: Entity,
    erasures: Erasures,
    limits: Mapping[str, str],
    among: Collection[str] | None = None,
    settled: Mapping[str, Mapping[str, str]] | None = None,
) -> Expired:
    """A record that expires takes those of its key that it beats, so one `among` the new batches opens them all."""
    from prata.privacy.rewriting import Cut

    session, settled = search.session, settled or {}
    secret, note = _read_fences(session.project, entity, erasures)
    fences = note and session.listed("fences.json", note["fences"])
    arguments = {"limits": limits, "secret": secret, "fences": fences}
    batches = search.batches(among)
    if not batches or not (settled or search.call("prata_may_expire", batches=batches, **arguments)):
        return Expired({})
    new_fences = session.folder / "new_fences.json"
    scope = search.batches() if search.state["identity"] and search.state["key_columns"] else batches
    search.call("prata_find_expired", batches=scope, new_fences=new_fences.as_posix(), **arguments)
    cuts = {name: Cut.of(found, entity, blanks=False) for name, found in search.found(settled).items()}
    for name, cut in cuts.items():
        cut.settled = settled.get(name, {})
    if note:
        known = {
            (each["batch_id"], each["number"]): each for each in note["fences"] + json.loads(new_fences.read_bytes())
        }
        note["fences"] = list(known.values())
    return Expired(cuts, note)


def expire_records(
    search: "Search",
    entity: Entity,
    manifests: Sequence[Manifest],
    erasures: Erasures,
    among: Collection[str],
    settled: Mapping[str, Mapping[str, str]],
) -> None:
    from prata.privacy.rewriting import Rewriting

    standing = standing_limits(entity, erasures)
    assert standing
    request, folder = standing[0], entity.bronze_folder
    expired = find_expired(search, entity, erasures, standing[1], among, settled)
    if expired.fences and expired.fences["fences"]:
        store.write_note(search.session.project, entity, _FENCES_FILE, json.dumps(expired.fences).encode())
    if expired.records and not any(finding.request == request.id for finding in erasures.findings(folder)):
        erasures.add(kind="finding", request=request.id, folder=folder, table=entity.id, records=expired.records)
    Rewriting(search, entity, manifests, None).carry_out(expired.cuts, takes_whole_keys=False)


def needs_key(entity: Entity) -> bool:
    """For its fences, which hold a hash of the key."""
    keys = entity.rules.keys if entity.rules else ()
    return _may_be_overtaken(entity) and any(item.name in keys and is_pii(item.tags) for item in entity.columns)


def _may_be_overtaken(entity: Entity) -> bool:
    """Whether a record that comes late can be older than an expired one in the order, and yet not have expired."""
    rules, retention = entity.rules, entity.retention
    assert rules and retention
    competes = rules.strategy not in (Strategy.APPEND, Strategy.OVERWRITE, Strategy.REPLACE_PARTITION)
    if not (competes and rules.keys) or entity.load_type == "full":
        return False
    first = next(
        (str(item) for item in rules.order_by if item.column != "_metadata_row_number"), "_metadata_as_of desc"
    )
    is_dated = isinstance(entity.source, FileSource) and bool(entity.source.settings.as_of_format)
    return first != f"{retention.column} desc" and (is_dated or first != "_metadata_as_of desc")


def _read_fences(project: Project, entity: Entity, erasures: Erasures) -> tuple[str, dict[str, Any] | None]:
    """The secret of the keys' hashes, and the note; None where there is no need for one."""
    assert entity.rules
    if not _may_be_overtaken(entity):
        return "", None
    needed_by = f"The key of {entity.id} is personal, so its retention"
    key = erasures.key(needed_by) if needs_key(entity) else None
    order = [*entity.rules.keys, *map(str, entity.rules.order_by)]
    try:
        note = json.loads(store.read_note(project, entity, _FENCES_FILE) or b"{}")
    except ValueError:
        where = store.location(project, entity)
        raise DataError(f"{where}/{_FENCES_FILE} is damaged. Restore it from a backup.") from None
    if key:
        key.check([note.get("key_check")], needed_by)
    empty = {"order": order, "key_check": key and key.fingerprint, "fences": []}
    return key.secret if key else "", note if {**note, "fences": []} == empty else empty


def overdue_note(project: Project, warehouse: Warehouse, entity: Entity, is_built: bool) -> str | None:
    """For `status`, from the manifests or from Silver alone."""
    if entity.retention is None or entity.rules is None:
        return None
    name, limit = entity.retention.column, limits(entity, entity.retention, clock.now())["before"]
    # Under partial updates, what stays of an expired event is what later ones inherit.
    spared = ("records", "blanked") if entity.rules.partial_updates else ("records",)
    count = 0
    if name.startswith("_metadata"):
        for item in store.read_manifests(project, entity):
            if item.kind == "data" and getattr(item, name.removeprefix("_metadata_")) < datetime.fromisoformat(limit):
                count += item.record_count - sum(item.erased.get(each, 0) for each in spared)
    elif is_built and warehouse.columns(entity.id).get(name, "").startswith(("date", "timestamp")):
        whole = f" and _metadata_source_record_hash <> '{BLANKED}'" if entity.rules.partial_updates else ""
        sql = f"select count(*) from {warehouse.relation(entity.id)} where {warehouse.quote(name)} < ?{whole}"
        count = warehouse.query(sql, [datetime.fromisoformat(limit)]).rows[0][0]
    if not count:
        return None
    return (
        f"Retention is overdue: {counted(count, 'record')} older than {entity.retention.max_age}. Run `prata expire`."
    )
