"""Looks for the key, and for the column that orders its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from prata.infer import hints
from prata.infer.bronze_rows import BronzeRows, Reading
from prata.infer.column_types import TypedColumn

_MOST_CANDIDATES = 6
_MOST_PARTS = 3
# With fewer records, a column is too often unique by chance.
_ENOUGH_RECORDS = 20
_NO_ORDER = "No column says when a row changed, so the later batch wins. If one does, add `deduplication.order_by`."


@dataclass(frozen=True)
class KeyChoice:
    key: tuple[str, ...] = ()
    order_by: str | None = None
    doubt: str | None = None

    def only_suggested(self) -> "KeyChoice":
        return KeyChoice(doubt=_no_key(self.key)) if self.key else self


def find_key(bronze: BronzeRows, columns: Sequence[TypedColumn], records: int, reading: Reading) -> KeyChoice:
    """A wrong key merges rows that differ, so one that only happens to be unique is suggested and not set."""
    times = [column for column in columns if column.type.kind in ("date", "timestamp") and column.filled]
    updated = next((column for column in times if hints.names_an_update(column.name)), None)
    whole = [c for c in columns if c.filled == records > 0 and c.type.kind not in ("decimal", "double", "boolean")]
    whole.sort(key=lambda column: (column is not columns[0], not hints.names_a_key(column.name), column not in times))
    candidates = [column for column in whole if column is not updated][:_MOST_CANDIDATES]
    if not candidates:
        return KeyChoice(doubt=_no_key(None))
    tried = [*candidates, *([updated] if updated else [])]
    bronze.read_all([(column.name, column.type) for column in tried], reading)
    position = {column.name: i for i, column in enumerate(tried)}
    distinct_records = bronze.count("(select distinct _origin, _record from trial)")

    def is_unique(names: Sequence[str]) -> bool:
        """Within a batch, but for exact repeats: across batches, a key comes again as an update."""
        values = ", ".join(f"value_{position[name]}" for name in names)
        return bronze.count(f"(select distinct _origin, {values} from trial)") == distinct_records

    order_by = updated.name if updated else None
    names, first = [column.name for column in candidates], columns[0].name
    likely = [name for name in names if hints.names_a_key(name)]
    if first in likely and order_by and not is_unique([first]) and is_unique([first, order_by]):
        doubt = f"`{first}` repeats, each time with another `{order_by}`. Check that only the latest should stay."
        return KeyChoice((first,), order_by, doubt)
    if first in names and first not in likely and records >= _ENOUGH_RECORDS and columns[0] not in times:
        likely.append(first)
    if key := next(filter(is_unique, _subsets(likely)), None):
        return KeyChoice(key, order_by, None if order_by else _NO_ORDER)
    return KeyChoice(doubt=_no_key(next(filter(is_unique, _subsets(names)), None)))


def _subsets(names: Sequence[str]) -> list[tuple[str, ...]]:
    return [subset for size in range(1, _MOST_PARTS + 1) for subset in combinations(names, size)]


def _no_key(unique: Sequence[str] | None) -> str:
    advice = (
        f"[{', '.join(unique)}] is unique in each batch: if it tells all records apart, make it the"
        if unique
        else "If there is one, add it as"
    )
    return f"No key was found, so every row is appended. {advice} `primary_key`."
