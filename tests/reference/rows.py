"""A record's typed values and its error, and which records of a key win."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime

from reference.inputs import EXTRA, INGESTION, ROW_NUMBER, Batch, Record

_READERS = {"string": str, "integer": int, "date": date.fromisoformat}
_UNREADABLE = {"integer": "invalid_type", "date": "invalid_date"}


@dataclass(eq=False)
class Row:
    batch: Batch
    record: Record
    values: dict
    errors: list[str]
    is_tombstone: bool

    @property
    def competes(self):
        return not self.errors and not self.record.is_discarded

    @property
    def content(self):
        return tuple(self.values.values())

    def value(self, name):
        return self.batch.ingestion_at if name == INGESTION else self.values[name]


def read_batch(contract, batch):
    rows = [_read(contract, batch, record) for record in batch.records]
    if identity := identity_of(contract):
        order = [name for name, _ in contract.order_by]
        if ROW_NUMBER not in order:
            for tied in grouped([row for row in rows if row.competes], lambda r: (identity(r), *map(r.value, order))):
                if len({row.content for row in tied}) > 1:
                    for row in tied:
                        row.errors.append("unresolvable_duplicate")
    return rows


def _read(contract, batch, record):
    values, errors = {}, {}
    for name, kind in contract.types.items():
        text = record.cells.get(name, "")
        try:
            values[name] = _READERS[kind](text) if text else None
        except ValueError:
            values[name], errors[name] = None, _UNREADABLE[kind]
        if not text and name in contract.required:
            errors[name] = "missing_key" if name == "id" else "missing_required"
    if contract.max_v is not None and (values["v"] or 0) > contract.max_v:
        values["v"], errors["v"] = None, "invalid_value"
    if contract.upper_note and values["note"]:
        values["note"] = values["note"].upper()
    if contract.on_schema_drift == "evolve":
        values[EXTRA] = record.cells.get(EXTRA) or None
    is_tombstone = contract.has_tombstones and values["op"] == "D"
    if is_tombstone:
        needed = {"id", *(name for name, _ in contract.order_by)}
        errors = {name: rule for name, rule in errors.items() if name in needed}
    return Row(batch, record, values, ["malformed_record"] if record.is_malformed else [*errors.values()], is_tombstone)


def identity_of(contract):
    """What makes two rows the same thing, or None where every row stands."""
    if contract.strategy == "append":
        return None
    if not contract.is_keyed:
        return (lambda row: row.content) if contract.strategy == "append_dedup" else None
    return lambda row: row.values["id"]


def instant(contract, row):
    when = row.value(contract.dating_column) if contract.dating_column else row.batch.as_of
    return when if isinstance(when, datetime) else datetime(when.year, when.month, when.day)


def winners(contract, rows):
    """The best row for each identity; in history, for each identity and instant."""
    identity = identity_of(contract)
    if identity is None:
        return rows
    groups = grouped(rows, lambda row: (identity(row), instant(contract, row) if contract.keeps_history else None))
    return [max(group, key=lambda row: _rank(contract, row)) for group in groups]


def inheriting(contract, rows):
    """Under `partial_updates`, each row with the gaps filled from those before it, back to a tombstone."""
    if not contract.partial_updates:
        return rows
    filled, known = [], defaultdict(dict)
    for row in sorted(rows, key=lambda row: _rank(contract, row)):
        before = known[row.values["id"]]
        if row.is_tombstone:
            before.clear()
        else:
            before |= {n: v for n, v in row.values.items() if v is not None and n not in dict(contract.order_by)}
        filled.append(replace(row, values=row.values | before))
    return filled


def _rank(contract, row):
    def strength(name, direction):
        value = row.value(name)
        if value is None:
            return (0,)
        return (1, value if direction == "desc" else -(value.toordinal() if isinstance(value, date) else value))

    order = [strength(name, direction) for name, direction in contract.order_by if name != ROW_NUMBER]
    batch = row.batch
    return (batch.as_of if contract.is_full else None, order, batch.as_of, batch.ingestion_at, row.record.number)


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
