"""The rows that each write strategy leaves in Silver."""

from reference.gate import deliveries
from reference.inputs import EXTRA
from reference.rows import grouped, inheriting, instant, winners


def silver_rows(contract, verdicts):
    found = deliveries(contract, verdicts)
    if contract.keeps_history:
        return _history(contract, found)
    if contract.strategy in ("overwrite", "replace_partition"):
        return [_shown(row) for row in _newest_slices(contract, found)]
    rows = [row for row in winners(contract, inheriting(contract, _valid(found))) if not row.is_tombstone]
    if contract.strategy == "merge":
        rows = [row for row in rows if not any(time > row.batch.as_of for time in _absences(contract, found, row))]
    return [_shown(row) for row in rows]


def _valid(found):
    return [row for delivery in found for row in delivery.rows if row.competes]


def _absences(contract, found, row):
    """The times of the whole snapshots that lack the row's key."""
    snapshots = [each for each in found if contract.is_full and each.is_whole]
    return [each.time[0] for each in snapshots if all(other.values["id"] != row.values["id"] for other in each.rows)]


def _newest_slices(contract, found):
    slices = {}
    for delivery in (each for each in found if each.is_whole):
        by_batch = grouped(_valid([delivery]), lambda row: row.batch)
        kept = [row for rows in by_batch for row in winners(contract, rows)]
        if contract.strategy == "overwrite":
            slices = {"the whole table": kept}
        else:
            slices |= {rows[0].values["part"]: rows for rows in grouped(kept, lambda row: row.values["part"])}
    return [row for rows in slices.values() for row in winners(contract, rows)]


def _history(contract, found):
    shown = []
    for rows in grouped(winners(contract, inheriting(contract, _valid(found))), lambda row: row.values["id"]):
        states = {instant(contract, row): row for row in rows}
        if contract.strategy == "scd2":
            states = {time: None if row.is_tombstone else row for time, row in states.items()}
            states |= dict.fromkeys(_absences(contract, found, rows[0]))
        changes = []
        for time, row in sorted(states.items()):
            if not changes or _tracked(contract, row) != _tracked(contract, changes[-1][1]):
                changes.append((time, row))
        ends = [time for time, _ in changes[1:]] + [None]
        for number, ((start, row), end) in enumerate(zip(changes, ends, strict=True), 1):
            if row:
                span = {"_metadata_valid_from": start, "_metadata_valid_to": end, "_metadata_is_current": end is None}
                version = {"_metadata_version": number, "_metadata_is_deleted": row.is_tombstone}
                shown.append(_shown(row) | span | (version if contract.strategy == "versioned_append" else {}))
    return shown


def _tracked(contract, row):
    if row is None:
        return None
    untracked = dict(contract.order_by) if contract.strategy == "scd2" else ()
    names = contract.track_columns or [name for name in row.values if name not in untracked]
    return [row.values[name] for name in names]


def _shown(row):
    origin = {"batch": row.batch.id, "_metadata_row_number": row.record.number, "is_corrected": row.record.is_corrected}
    return {EXTRA: None} | row.values | origin | {"_metadata_as_of": row.batch.as_of}
