"""The conditions on `on_erase` and `retention`."""

from prata.contract.document import Fields
from prata.contract.findings import Findings
from prata.contract.literals import sql_words
from prata.contract.model import Entity, Rules, Strategy, is_pii
from prata.contract.rules import METADATA_TIMES, check_column_exists


def check_erasure(entity: Entity, fields: Fields, findings: Findings) -> None:
    if entity.rules is None:
        return
    if fields.get("on_erase") is not None and not entity.subjects and "columns" not in fields.broken:
        findings.warn(fields.at("on_erase"), "`on_erase` does nothing: no column has a `subject`. Give one a subject.")
    if entity.on_erase == "blank" and (fault := _why_not_blank(entity.rules)):
        findings.error(fields.at("on_erase"), f"`blank` nulls the personal columns, and {fault}, or use `delete`.")
    name = fields.section("retention").get("column")
    if name is not None and name not in METADATA_TIMES:
        kinds = {column.name: column.type.kind for column in entity.columns}
        exists = check_column_exists(name, kinds, fields, findings)
        if exists and kinds[name] not in ("date", "timestamp") and "data_types" not in fields.broken:
            message = f"retention needs a date or a timestamp, and `{name}` is of type {kinds[name]}."
            findings.error(name.place, f"{message} Name another column.")


def _why_not_blank(rules: Rules) -> str | None:
    """Whatever places a row must outlive its blanking, or rows would merge, move or come back."""
    if rules.strategy is Strategy.APPEND_DEDUP and not rules.keys:
        return "without a key they are part of what tells rows apart. Add a `primary_key` that is not personal"
    deciding = sql_words(rules.delete_when or "")
    placing = {
        "the key": {*rules.keys, *rules.primary_key},
        "`order_by`": {item.column for item in rules.order_by},
        "`partition_by`": set(rules.partition_by),
        "`delete_when`": {column.name for column in rules.columns if column.name.lower() in deciding},
    }
    for what, names in placing.items():
        if personal := next((item.name for item in rules.columns if item.name in names and is_pii(item.tags)), None):
            return f"`{personal}`, in {what}, is one. Put a column there that is not personal"
    return None
