"""What the macros are told of an entity: its rules, and all that follows from them alone."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from prata.contract.model import Entity
from prata.contract.personal import has_personal_data
from prata.generate.business_rules import by_effect, with_transform_errors
from prata.generate.rules import macro_rules

_DEFAULTS: dict[str, Any] = {
    **{name: [] for name in ("key_columns", "order_by", "partition_by", "ignore_columns")},
    "reading": {},
    "track_columns": None,
    "null_values": None,
}


def model_rules(entity: Entity) -> dict[str, Any]:
    given = macro_rules(entity)
    rules = given | {name: value for name, value in _DEFAULTS.items() if name not in given}
    rules |= _derived(rules) | ({"has_personal_data": True} if has_personal_data(entity) else {})
    rules |= by_effect(rules.pop("business_rules", []), rules["columns"])
    rules["columns"] = list(map(with_transform_errors, rules["columns"]))
    hours = _repeated_hours(rules)
    columns = [c | {"repeated_hour": hours[c["name"]]} if c["name"] in hours else c for c in rules["columns"]]
    return rules | {"repeated_hours": hours, "columns": columns}


def _derived(rules: dict[str, Any]) -> dict[str, Any]:
    strategy, is_full, keys = rules["strategy"], rules["load_type"] == "full", rules["key_columns"]
    keeps_history = strategy in ("scd2", "versioned_append")
    deletes_absent = is_full and strategy in ("merge", "scd2")
    by_content = strategy == "append_dedup" and not keys
    ordering = [item for item in rules["order_by"] if item[0] != "_metadata_row_number"]
    declared = {column["name"] for column in rules["columns"]}
    return {
        "id": f"{rules['domain']}.{rules['name']}",
        "is_full": is_full,
        "keeps_history": keeps_history,
        "deletes_absent": deletes_absent,
        "has_snapshots": deletes_absent or (is_full and strategy in ("overwrite", "replace_partition")),
        "newer_supersedes": not keeps_history and (is_full or strategy == "overwrite"),
        "by_content": by_content,
        "identity": ["_metadata_silver_row_hash"] if by_content else [] if strategy == "append" else keys,
        "ordering": ordering,
        "ordered_columns": list(dict.fromkeys(name for name, _ in ordering if name in declared)),
        "line_order": next((way for name, way in rules["order_by"] if name == "_metadata_row_number"), None),
        "dated_by": None if not keeps_history else "_metadata_as_of" if is_full or not ordering else ordering[0][0],
        "expected_columns": [c["name"] for c in rules["columns"] if not (c.get("required") or c.get("may_be_absent"))],
        "tombstone_columns": _tombstone_columns(rules),
        # The shadow keeps what Silver does not show and a late row needs: tombstones and collapsed repeats.
        # Snapshots need none, since a late one is replayed from Bronze. Partial updates keep every event there.
        "has_shadow": "partial_updates" in rules
        or (not is_full if keeps_history else "delete_when" in rules and not deletes_absent),
        "shadow_name": f"shadow__{rules['domain']}__{rules['name']}",
    }


def _tombstone_columns(rules: dict[str, Any]) -> list[str]:
    """The key, the order, and whatever `delete_when` may read."""
    words = re.findall(r"\w+", rules.get("delete_when", "").lower())
    needed = {*words, *(name.lower() for name, _ in rules["order_by"])}
    return [c["name"] for c in rules["columns"] if words and (c.get("key") or c["name"].lower() in needed)]


def _repeated_hours(rules: dict[str, Any]) -> dict[str, str]:
    """For each timestamp that orders records and may fall in an hour that comes twice, the column that marks that."""
    timestamps = {c["name"] for c in rules["columns"] if c["type"] == "timestamp" and not c.get("key")}
    names = [name for name in rules["ordered_columns"] if name in timestamps]
    if not (names and rules["identity"] and not rules["by_content"] and _turns_back(rules["reading"].get("timezone"))):
        return {}
    return {name: "_metadata_repeated_hour" + (f"_{n}" if n > 1 else "") for n, name in enumerate(names, 1)}


@cache
def _turns_back(timezone: str | None) -> bool:
    """Whether the zone's clocks go back at any time from 1970 on. No summer time has been shorter than a week."""
    zone, start = ZoneInfo(timezone or "UTC"), datetime(1970, 1, 1, tzinfo=UTC)
    offsets = ((start + timedelta(days)).astimezone(zone).utcoffset() or timedelta() for days in range(0, 100 * 365, 6))
    return any(later < earlier for earlier, later in pairwise(offsets))
