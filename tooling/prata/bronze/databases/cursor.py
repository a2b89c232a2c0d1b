"""Where an incremental extract starts. Each manifest notes how far its own rows go, so the cursor is never ahead."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow.compute as pc

from prata.bronze.databases.exact import MYSQL_DIALECTS
from prata.bronze.databases.query import Start
from prata.bronze.manifest import BronzeColumn, Manifest, name_columns, reduced_header
from prata.bronze.records import Records
from prata.contract.model import DatabaseSource, Entity
from prata.support import clock
from prata.support.errors import UsageError

Position = Decimal | datetime
_DAY = timedelta(days=1)
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?", re.IGNORECASE)


def cursor_column(entity: Entity, source: DatabaseSource, columns: Sequence[BronzeColumn]) -> BronzeColumn | None:
    """`cursor_column` names a column of the query or of the contract."""
    declared = [column for column in entity.columns if column.name == source.cursor_column]
    wanted = [source.cursor_column or "", *(header for column in declared for header in column.source)]
    exact = (column for column in columns if column.header in wanted)
    alike = (column for column in columns if column.reduced in map(reduced_header, wanted))
    return next(exact, None) or next(alike, None)


def _position(text: str, is_typed: bool) -> Position | None:
    """None for a value whose order in the database is not sure to be its order in time."""
    if text[4:5] == text[7:8] == "-":
        with suppress(ValueError, OverflowError):
            return clock.in_utc(datetime.fromisoformat(text))
    return Decimal(text) if is_typed and _NUMBER.fullmatch(text) else None


class CursorTracker:
    """Watches the rows that land, for the manifest's `cursor`."""

    def __init__(self, entity: Entity, source: DatabaseSource) -> None:
        self._entity, self._source = entity, source
        self._notes: dict[str, str] = {}
        self._last: Position | None = None
        self._horizon = clock.now() + _DAY

    @property
    def notes(self) -> Mapping[str, str]:
        return self._notes

    def watch(self, records: Records) -> None:
        columns = name_columns(records.headers)
        column = cursor_column(self._entity, self._source, columns)
        if column is None:
            raise UsageError(
                f"{self._entity.place}: the query of {self._entity.id} has no column `{self._source.cursor_column}`."
                f" Set `cursor_column` to one of: {', '.join(records.headers)}."
            )
        self._notes["column"] = column.header
        values = records.columns[columns.index(column)]
        assert records.typed is not None
        typed = pc.match_substring(records.typed, f"|{column.name}|").fill_null(False)
        for is_typed, chosen in ((True, typed), (False, pc.invert(typed))):
            for text in values.filter(chosen).unique().to_pylist():
                self._see(text, is_typed)

    def _see(self, text: str | None, is_typed: bool) -> None:
        position = _position(text, is_typed) if text else None
        is_future = isinstance(position, datetime) and position > self._horizon
        if position is None or is_future or (self._last is not None and type(position) is not type(self._last)):
            # A mistyped year must not carry the cursor past the rows to come.
            self._notes["beyond"] = "true"
            if text and not is_typed and not is_future and not text.startswith("0000-"):
                self._notes["unordered"] = "true"
        elif self._last is None or position > self._last:  # type: ignore[operator]
            self._last = position
            self._notes |= {"last": text or "", "form": "typed" if is_typed else "text"}


@dataclass(frozen=True)
class Window:
    start: Start | None
    """None takes the whole result."""
    overlapping: tuple[Manifest, ...]
    """The batches that may hold rows which the extract brings again."""


def next_window(entity: Entity, source: DatabaseSource, batches: Sequence[Manifest], dialect: str) -> Window:
    column = cursor_column(entity, source, batches[-1].columns) if batches else None
    noted = [batch for batch in batches if column and batch.cursor.get("column") == column.header]
    lasts = {
        batch.batch_id: last for batch in noted if (last := _position(batch.cursor.get("last", ""), True)) is not None
    }
    if column is None or len(set(map(type, lasts.values()))) != 1 or any("unordered" in item.cursor for item in noted):
        return Window(None, tuple(batches))
    furthest = max((batch for batch in noted if batch.batch_id in lasts), key=lambda batch: lasts[batch.batch_id])
    literal, floor = _start(entity, source, furthest.cursor, lasts[furthest.batch_id], dialect)
    behind = {
        batch.batch_id
        for batch in noted
        if "beyond" not in batch.cursor and batch.batch_id in lasts and lasts[batch.batch_id] < floor  # type: ignore[operator]
    }
    return Window(Start(column.header, literal), tuple(batch for batch in batches if batch.batch_id not in behind))


def _start(
    entity: Entity, source: DatabaseSource, notes: Mapping[str, str], last: Position, dialect: str
) -> tuple[str, Position]:
    """The window's start as SQL, and a position that no row in the window is below."""
    lookback = source.cursor_lookback
    if lookback and isinstance(lookback, timedelta) != isinstance(last, datetime):
        form = "a duration, as in 2d" if isinstance(last, datetime) else "a number, as in 100"
        raise UsageError(f"{entity.place}: `cursor_lookback` does not suit `{notes['column']}`. Make it {form}.")
    if isinstance(last, Decimal):
        # A float's text may be a hair above its value, so a fraction starts at the whole number below it.
        number = math.floor(last) - (lookback if isinstance(lookback, int) else 0)
        return str(number), Decimal(number)
    reach = lookback if isinstance(lookback, timedelta) else timedelta()
    start = last - min(reach, max(last - datetime.min - 3 * _DAY, timedelta()))
    floor = max(start, datetime.min + 3 * _DAY) - 3 * _DAY
    has_offset = datetime.fromisoformat(notes["last"]).tzinfo is not None
    if notes["form"] == "text":
        # Text sorts by time only as far as the day: `T` or a space may follow it, and offsets may differ.
        return f"'{(floor + 2 * _DAY if has_offset else start).date()}'", floor
    if len(notes["last"]) == len("2026-01-31"):
        return f"{'date ' if dialect == 'oracle' else ''}'{start.date()}'", floor
    offset = "+00:00" if has_offset and dialect not in MYSQL_DIALECTS else ""
    if dialect == "mssql":
        return f"'{start.isoformat('T', 'seconds')}{offset}'", floor
    return f"{'timestamp ' if dialect == 'oracle' else ''}'{start.isoformat(' ')}{offset}'", floor
