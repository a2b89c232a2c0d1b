"""The model's contracts and records, as the YAML and CSV that prata is given."""

from reference.inputs import EXTRA, Record

_FLAWED_CELLS = {"bad v": {"v": "ten"}, "bad day": {"day": "2026-02-30"}, "no key": {"id": ""}}


def entity_keys(contract):
    columns = {
        "v": {"max": contract.max_v},
        "note": {"case": "upper" if contract.upper_note else None, "may_be_absent": contract.note_may_be_absent},
    }
    return _without_blanks(
        {
            "load_type": "full" if contract.is_full else "incremental",
            "write_strategy": contract.strategy,
            "file": {"delimiter": ",", "header_line": 1, "as_of_format": "%Y-%m-%d" if contract.is_dated else None},
            "data_types": contract.types,
            "primary_key": ["id"] if contract.is_keyed else None,
            "required_columns": ["v"] if contract.requires_v else None,
            "columns": columns,
            "deduplication": {"order_by": [" ".join(item) for item in contract.order_by]},
            "partition_by": ["part"] if contract.strategy == "replace_partition" else None,
            "track_columns": contract.track_columns,
            "delete_when": "op = 'D'" if contract.has_tombstones else None,
            "partial_updates": contract.partial_updates,
            "on_schema_drift": contract.on_schema_drift,
            "on_invalid_record": contract.on_invalid_record,
            "max_reject_percent": contract.max_reject_percent,
        }
    )


def _without_blanks(keys):
    cleaned = {name: _without_blanks(value) if isinstance(value, dict) else value for name, value in keys.items()}
    return {name: value for name, value in cleaned.items() if value}


def key_name(key):
    return f"k{key:02}"


def sound_cells(key, line):
    """Valid under any contract. Each key has partitions of its own; only the null one is shared."""
    cells = _cells(key, line)
    return cells | {"day": cells["day"] or "2026-01-03", "v": cells["v"] if cells["v"] in ("1", "01") else "2"}


def _cells(key, line):
    part, day, v, note, op, extra = line.cells
    name = key_name(key)
    return {"id": name, "part": part and name + part, "day": day, "v": v, "note": note, "op": op, EXTRA: extra}


def file_records(delivery, lines_by_key):
    """Yields each record with the key and the line that it was made from."""
    most = {"empty": 0, "clean": 1}.get(delivery.temper)
    lines = [(key, line) for key, of_key in enumerate(lines_by_key) for line in of_key[:most]]
    for number, (key, line) in enumerate(lines, 1):
        flaw = {"clean": None, "dirty": line.flaw or ("bad v" if number % 4 else None)}.get(delivery.temper, line.flaw)
        cells = sound_cells(key, line) if delivery.temper == "clean" else _cells(key, line)
        cells |= _FLAWED_CELLS.get(flaw, {})
        yield Record(number, {name: cells[name] for name in delivery.header}, flaw == "malformed"), key, line


def csv_lines(header, records):
    yield ",".join(header)
    for record in records:
        yield ",".join(record.cells.values()) + (",one,too many" if record.is_malformed else "")
