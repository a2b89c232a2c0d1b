"""Looks for the key, and for the column that orders its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

from prata.infer import hints
from prata.infer.bronze_rows import BronzeRows
from prata.infer.column_types import TypedColumn
from prata.infer.file_names import places, series_of_path
from prata.infer.trials import Reading

Key = tuple[str, ...]
_MOST_CANDIDATES = 8
_MOST_PARTS = 3
# With fewer records, a first column is too often unique by chance.
_ENOUGH_RECORDS = 1_000
_MOST_CHANCE = 0.01
_NO_ORDER = "No column says when a row changed, so the later batch wins. If one does, add `deduplication.order_by`."
_BY_FILE = "take what tells the files apart from their path, by `file.extra_columns`, and add it to the key."


@dataclass(frozen=True)
class KeyChoice:
    key: Key = ()
    order_by: str | None = None
    doubt: str | None = None

    def only_suggested(self) -> "KeyChoice":
        return KeyChoice(doubt=_no_key(self.key)) if self.key else self


class _Counts:
    """Of some columns' distinct values. Exact repeats of a record count once."""

    def __init__(self, bronze: BronzeRows, columns: Sequence[TypedColumn], reading: Reading) -> None:
        bronze.read_all([(column.name, column.type) for column in columns], reading)
        self._bronze, self._values = bronze, {column.name: f"value_{i}" for i, column in enumerate(columns)}
        counts = ", ".join(f"count(distinct {value}) as {value}" for value in self._values.values())
        self._batches = bronze.fetch(f"select count(distinct _record) as records, {counts} from trial group by _origin")

    def _distinct(self, *columns: str) -> int:
        return self._bronze.count(f"(select distinct {', '.join(self._values.get(c, c) for c in columns)} from trial)")

    def _room(self, key: Key) -> list[tuple[int, int]]:
        """Each batch's records, and how many keys its values could make."""
        return [(batch["records"], math.prod(batch[self._values[name]] for name in key)) for batch in self._batches]

    def is_unique(self, key: Key) -> bool:
        """Within a batch: across batches, a key comes again as an update."""
        records = sum(batch["records"] for batch in self._batches)
        return all(n <= room for n, room in self._room(key)) and self._distinct("_origin", *key) == records

    def comes_again(self, key: Key) -> bool:
        """In another batch, and not only in an exact repeat."""
        return self._distinct(*key) < min(self._distinct("_origin", *key), self._distinct("_record"))

    def chance(self, key: Key) -> float:
        """That no key would repeat, were each part's values shuffled. Evenly spread values give the highest figure."""
        repeats = 0.0
        for batch in self._batches:
            if (n := batch["records"]) > 1:
                agreeing = ((n / batch[self._values[name]] - 1) / (n - 1) for name in key)
                repeats += math.comb(n, 2) * math.prod(agreeing)
        return math.exp(-repeats)

    def is_grid(self, key: Key) -> bool:
        """Every combination of three parts' values is there, once."""
        has_choices = all(batch[self._values[name]] > 1 for batch in self._batches for name in key)
        return len(key) > 2 and has_choices and all(records == room for records, room in self._room(key))

    def is_one_a_batch(self, name: str) -> bool:
        rooms = self._room((name,))
        return all(room == 1 for _, room in rooms) and any(records > 1 for records, _ in rooms)

    def varies(self, name: str) -> bool:
        return self._distinct(name) > 1


def find_key(
    bronze: BronzeRows, columns: Sequence[TypedColumn], records: int, reading: Reading, files: Sequence[str]
) -> KeyChoice:
    """A wrong key merges rows that differ, so one that only happens to be unique is suggested and not set."""
    times = [column for column in columns if column.type.kind in ("date", "timestamp") and column.filled]
    updated = next((column for column in times if hints.names_an_update(column.name)), None)
    candidates = _candidates([column for column in columns if column is not updated], records)
    if not candidates:
        return KeyChoice(doubt=_no_key(None))
    counts = _Counts(bronze, [*candidates, *([updated] if updated else [])], reading)
    is_unique, order_by = cache(counts.is_unique), updated.name if updated else None
    names, first = [column.name for column in candidates], columns[0].name
    subsets = [subset for size in range(1, _MOST_PARTS + 1) for subset in combinations(names, size)]

    is_first_named = first in names and hints.names_a_key(first)
    if is_first_named and order_by and not is_unique((first,)) and is_unique((first, order_by)):
        finer = (key for key in subsets if first in key and not any(is_unique((name,)) for name in key))
        if not any(_is_named(key) and is_unique(key) for key in finer):
            doubt = f"`{first}` repeats, each time with another `{order_by}`. Check that only the latest should stay."
            return _checked(KeyChoice((first,), order_by, doubt), counts, files)

    def is_no_luck(key: Key) -> bool:
        if len(key) == 1:
            return key == (first,) and records >= _ENOUGH_RECORDS and _may_identify(columns[0])
        parts = {column.name for column in (*columns[:_MOST_PARTS], *times)}
        are_parts = all(name in parts or _names_a_part(name) for name in key)
        is_unlikely = counts.is_grid(key) or counts.chance(key) < _MOST_CHANCE
        return are_parts and is_unlikely and not any(map(_names_a_measure, key))

    key = next((key for key in subsets if _is_named(key) and is_unique(key)), None)
    key = key or next((key for key in subsets if is_unique(key) and is_no_luck(key)), None)
    if key is None:
        return KeyChoice(doubt=_no_key(next(filter(is_unique, subsets), None)))
    for day in (column.name for column in times if column.name in names and column.name not in key):
        dates_the_rows = counts.is_one_a_batch(day) and (counts.varies(day) or names.index(day) < names.index(key[-1]))
        if dates_the_rows and not order_by and key != ("id",):
            doubt = f"Each batch has one `{day}`, so it is in the key. Take it out if only the latest row should stay."
            return _checked(KeyChoice((*key, day), None, doubt), counts, files)
    return _checked(KeyChoice(key, order_by, None if order_by else _NO_ORDER), counts, files)


def _checked(choice: KeyChoice, counts: _Counts, files: Sequence[str]) -> KeyChoice:
    """Row 1 of `sales_north` is not an update of row 1 of `sales_south`, whichever changed last."""
    key, named_places = f"[{', '.join(choice.key)}]", set(map(places, files))
    if not counts.comes_again(choice.key):
        if len(named_places) > 1 or not any(named_places):
            return choice
        risk = f"The files are of one place. If another's will have the same {key} for other things, {_BY_FILE}"
    elif len(named_places) > 1 or (len(set(map(series_of_path, files))) > 1 and not choice.order_by):
        return KeyChoice(
            doubt=f"{key} comes again in files of other names, so every row is appended. If those are updates, make"
            f" it the `primary_key`. If not, {_BY_FILE}"
        )
    else:
        risk = f"{key} comes again in other files, and only its latest row stays. If each file's should, {_BY_FILE}"
    return replace(choice, doubt=" ".join(filter(None, (choice.doubt, risk))))


def _candidates(columns: Sequence[TypedColumn], records: int) -> list[TypedColumn]:
    """The likeliest, in the file's order."""
    whole = [c for c in columns if c.filled == records > 0 and c.type.kind not in ("decimal", "double", "boolean")]

    def rank(column: TypedColumn) -> tuple[bool, ...]:
        is_part = _names_a_part(column.name) or column.type.kind in ("date", "timestamp")
        return column is not columns[0], not hints.names_a_key(column.name), not is_part

    likeliest = sorted(whole, key=rank)[:_MOST_CANDIDATES]
    return [column for column in whole if column in likeliest]


def _is_named(key: Key) -> bool:
    """A line's number identifies nothing alone."""
    is_line = [hints.names_a_line(name) and not _names_a_measure(name) for name in key]
    is_key = list(map(hints.names_a_key, key))
    return any(is_key) and all(map(max, is_key, is_line))


def _names_a_part(name: str) -> bool:
    return hints.names_a_key(name) or hints.names_a_line(name) or hints.names_a_dimension(name)


def _names_a_measure(name: str) -> bool:
    return (hints.names_an_amount(name) or hints.names_a_count(name)) and not hints.names_a_key(name)


def _may_identify(column: TypedColumn) -> bool:
    return column.type.kind in ("string", "integer") and not column.personal and not _names_a_measure(column.name)


def _no_key(unique: Sequence[str] | None) -> str:
    advice = (
        f"[{', '.join(unique)}] is unique in each batch: if it tells all records apart, make it the"
        if unique
        else "If there is one, add it as"
    )
    return f"No key was found, so every row is appended. {advice} `primary_key`."
