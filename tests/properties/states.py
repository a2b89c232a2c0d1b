"""What an entity must hold after a run, what it does hold, and how the two differ."""

import json
from collections import Counter

from reference.gate import counts, open_quarantine
from reference.inputs import EXTRA
from reference.tables import silver_rows

DOMAIN = "fin"
_SHOWN = ("_metadata_row_number", "_metadata_as_of", "_metadata_valid_from", "_metadata_valid_to")
_SHOWN += ("_metadata_is_current", "_metadata_version", "_metadata_is_deleted")
_COUNTS = ("record_count_bronze", "record_count_silver", "record_count_duplicate", "record_count_quarantine")


def expected_state(contract, verdicts):
    def batch(verdict):
        judged = counts(contract, verdict) if verdict.outcome != "withdrawn" else None
        return verdict.batch.id, verdict.outcome, verdict.reason, verdict.is_replaced, verdict.is_blocking, judged

    return {
        "table": [_as_text(row) for row in silver_rows(contract, verdicts)],
        "open quarantine": [(*place, *rules) for place, rules in open_quarantine(verdicts).items()],
        "batches": [batch(verdict) for verdict in verdicts],
    }


def actual_state(warehouse, name):
    def select(columns, table, condition):
        return warehouse.query(f"select {columns} from {table} where entity = ? and {condition}", [name]).rows

    rejected = select("batch_id, source_row_number, errors", "quarantine.records", "status = 'SILVER_TECH_QUARANTINED'")
    listed = f"batch_id, outcome, reason, is_replaced, is_blocking, {', '.join(_COUNTS)}"
    return {
        "table": [_as_text(_as_modelled(row)) for row in warehouse.query(f"select * from {DOMAIN}.{name}").dicts()],
        "open quarantine": [
            (batch_id, number, *sorted(error["rule"] for error in json.loads(errors)))
            for batch_id, number, errors in rejected
        ],
        "batches": [
            (*row[:5], None if row[1] == "withdrawn" else row[5:])
            for row in select(listed, "control.batches", "kind = 'data'")
        ],
    }


def _as_modelled(row):
    parent = row["_metadata_parent_batch_id"]
    kept = {name: value for name, value in row.items() if name in _SHOWN or not name.startswith("_")}
    return {EXTRA: None} | kept | {"batch": parent or row["_metadata_batch_id"], "is_corrected": parent is not None}


def _as_text(row):
    names = sorted(row, key=lambda name: (name != "id", name.startswith("_"), name))
    return " ".join(f"{name.removeprefix('_metadata_')}={row[name]}" for name in names)


def differences(expected, actual):
    found = []
    for part in expected:
        wanted, held = Counter(expected[part]), Counter(actual[part])
        lines = [(str(item), "lacks") for item in wanted - held] + [(str(item), "has") for item in held - wanted]
        found += [f"{part} {verb:5} {item}" for item, verb in sorted(lines)[:8]]
    return found
