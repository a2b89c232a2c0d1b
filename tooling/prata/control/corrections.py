"""Quarantined records as an export shows them, and the corrections in an export that comes back."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from prata.bronze.limits import Unreadable
from prata.bronze.lookup import LandedRecord, look_up
from prata.bronze.manifest import name_columns
from prata.bronze.readers.formats import read_file
from prata.bronze.readers.request import ReadRequest
from prata.bronze.store import read_manifests
from prata.contract.locales import decimal_mark
from prata.contract.model import Column, Entity, FileSettings
from prata.control import spreadsheet
from prata.control.decisions import Correction, Quarantined, find_quarantined
from prata.control.tables import OPEN
from prata.dbt.macros import open_macros
from prata.generate.model_rules import model_rules
from prata.project import Project
from prata.support.errors import UsageError
from prata.support.language import LANGUAGES, Language, phrase

ID, REASON = "quarantine_id", "regra_violada"
# A workbook's other headers. In every language each has a space, which no column's name has.
NOTES = (phrase("Source file"), phrase("Source line"), phrase("What is wrong"), phrase("What is accepted"))
_TYPED_NUMBER = re.compile(r"-?\d*\.\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class _Returned:
    """A row of the file that came back."""

    place: str
    cells: Mapping[str, str]
    typed: frozenset[str]


class QuarantinedRecords:
    """Each version of some quarantined records: as it came, then as it was corrected."""

    def __init__(self, project: Project, entity: Entity, quarantined: Iterable[Quarantined]) -> None:
        assert entity.rules
        self.columns = entity.rules.columns
        self._decimal_mark = decimal_mark(entity.locale) if entity.locale else "."
        with open_macros(project) as macros:
            self._sources: dict[str, dict[str, list[str] | str]] = macros.call(
                "prata_column_sources", rules=model_rules(entity)
            )
        wanted = defaultdict(set)
        for row in quarantined:
            wanted[row["batch_id"]].add(row["source_row_number"])
        self._versions: dict[tuple[str | None, int], list[LandedRecord]] = defaultdict(list)
        for manifest in read_manifests(project, entity):
            batch_id = {"data": manifest.batch_id, "correction": manifest.parent_batch_id}.get(manifest.kind)
            if batch_id in wanted:
                for number, record in look_up(project, entity, manifest, wanted[batch_id]).items():
                    self._versions[batch_id, number].append(record)

    def versions(self, row: Quarantined) -> list[LandedRecord]:
        if found := self._versions[row["batch_id"], row["source_row_number"]]:
            return found
        raise UsageError(
            f"Batch {row['batch_id']} cannot be read from Bronze. Restore it, or run `prata run` to hold it."
        )

    def sources(self, record: LandedRecord, column: Column) -> list[str]:
        """The batch's Bronze columns for it."""
        found = self._sources[record.manifest.batch_id].get(column.name, [])
        # Until `prata generate`, an upgraded project has the macros of 0.1.0, which give one name.
        return [found] if isinstance(found, str) else found

    def shown(self, record: LandedRecord, column: Column) -> str:
        """Rival values stand side by side, so that keeping either is an edit."""
        return " | ".join(dict.fromkeys(self._as_text(record, name) for name in self._filled(record, column)))

    def _filled(self, record: LandedRecord, column: Column) -> list[str]:
        names = self.sources(record, column)
        return [name for name in names if (record.cells.get(name) or "").strip()] or names[:1]

    def _as_text(self, record: LandedRecord, name: str) -> str:
        text = record.cells.get(name) or ""
        # An edited cell comes back as text, and is read in the locale.
        return text.replace(".", self._decimal_mark) if name in record.typed and _TYPED_NUMBER.fullmatch(text) else text

    def edited(self, record: LandedRecord, returned: _Returned) -> list[Column]:
        return [
            column
            for column in self.columns
            if column.name in returned.cells
            and not spreadsheet.is_unedited(self.shown(record, column), returned.cells[column.name])
            and not (column.name in returned.typed and self._is_same_typed_cell(record, column, returned))
        ]

    def _is_same_typed_cell(self, record: LandedRecord, column: Column, returned: _Returned) -> bool:
        cells = {(name in record.typed, record.cells.get(name)) for name in self._filled(record, column)}
        return cells == {(True, returned.cells[column.name])}


def read_corrections(project: Project, entity: Entity, path: Path) -> tuple[list[Correction], int]:
    """The file's edited records, and how many it leaves as they are. Any fault in the file refuses all of it."""
    headers, returned = _read_returned(path)
    quarantined = find_quarantined(project, entity, {name: row.place for name, row in returned.items()})
    assert entity.rules
    known = {REASON, *(column.name for column in entity.rules.columns)}
    known |= {Language(code).say(note) for code in LANGUAGES for note in NOTES}
    if unknown := [name for name in headers if name not in known]:
        raise UsageError(
            f"{path}: {entity.id} has no column `{unknown[0]}`. Restore the exported headers, or remove that column."
        )
    if whole := next((name for name, row in quarantined.items() if row["source_row_number"] == 0), None):
        raise UsageError(f"{returned[whole].place}: this id is of a held batch, not of a record. Remove the row.")

    records = QuarantinedRecords(project, entity, quarantined.values())
    corrections = []
    for name, row in quarantined.items():
        original, *corrected = versions = records.versions(row)
        edited = records.edited(versions[-1], returned[name])
        # A stale export, still as the record came, must not undo a correction that worked.
        if not edited or (row["status"] != OPEN and not records.edited(original, returned[name])):
            continue
        if row["status"] != OPEN and not (corrected and row["status"] == "SILVER_TECH_REPROCESSED"):
            raise UsageError(f"{returned[name].place}: this record is {row['status']}, no longer open. Remove the row.")
        # A lookup that found nothing would be read as null, or as the text itself.
        if failed := next(
            (column for column in edited if spreadsheet.is_error(returned[name].cells[column.name])), None
        ):
            raise UsageError(
                f"{returned[name].place}: `{failed.name}` has a spreadsheet's error in place of a value. Type the"
                " value, empty the cell if there is none, or remove the row. Nothing was changed."
            )
        corrections.append(_corrected(records, row, edited, returned[name]))
    return corrections, len(returned) - len(corrections)


def _corrected(
    records: QuarantinedRecords, row: Quarantined, edited: Sequence[Column], returned: _Returned
) -> Correction:
    """The whole record under its batch's own headers, so that it still fits if the contract's names change."""
    record = records.versions(row)[-1]
    headers = {
        column.name: column.header if column.header.strip() else column.name for column in record.manifest.columns
    }
    cells, typed = dict(record.cells), set(record.typed)
    for column in edited:
        name, *others = records.sources(record, column) or [f"+{column.name}"]
        cells |= dict.fromkeys(others, "")
        typed -= set(others)
        headers.setdefault(name, column.headers[0])
        cells[name] = returned.cells[column.name]
        typed = typed | {name} if column.name in returned.typed else typed - {name}
    positions = tuple(position for position, name in enumerate(headers) if name in typed)
    return Correction(row, tuple(headers.values()), tuple(cells[name] for name in headers), positions)


def _read_returned(path: Path) -> tuple[list[str], dict[str, _Returned]]:
    """The headers other than the id's, and the rows by id."""
    if not path.is_file():
        raise UsageError(f"--quarantine {path}: there is no such file. `prata quarantine export` makes one.")
    headers: list[str] = []
    returned: dict[str, _Returned] = {}
    for headers, cells, typed, place in _rows(path):
        name = cells[headers.index(ID)].strip()
        if not name or name in returned:
            fault = f"stands at {returned[name].place} too" if name else "is missing"
            raise UsageError(f"{place}: the {ID} {fault}. Keep one row for each exported id. Nothing was changed.")
        returned[name] = _Returned(place, dict(zip(headers, cells, strict=True)), typed)
    return [name for name in headers if name != ID], returned


def _rows(path: Path) -> Iterator[tuple[list[str], list[str], frozenset[str], str]]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            # As `export` and spreadsheets write it, whatever quotes and backslashes the values hold.
            request = ReadRequest(FileSettings(quote='"', escape="none"), frozenset({ID}), Path(scratch))
            chunks = list(read_file(path, path.name, request))
        except Unreadable as error:
            raise UsageError(f"{path}: {error}") from None
    if not chunks or ID not in (header.strip() for header in chunks[0].headers):
        raise UsageError(
            f"{path}: the column {ID} is missing. Start from the file that `prata quarantine export` writes."
        )
    as_text = str if spreadsheet.is_workbook(path) else spreadsheet.unescape
    for chunk in chunks:
        named = [(n, column) for n, column in enumerate(name_columns(chunk.headers)) if column.header.strip()]
        headers = [as_text(column.header.strip()) for _, column in named]
        values = [chunk.columns[n].to_pylist() for n, _ in named]
        lines, broken, marks = (
            part.to_pylist() if part is not None else [None] * len(chunk)
            for part in (chunk.lines, chunk.malformed, chunk.typed)
        )
        for n, cells in enumerate(zip(*values, strict=True)):
            if broken[n] is not None:
                raise UsageError(
                    f"{path}:{lines[n]}: the row does not fit the header. Quote a cell that holds the delimiter."
                )
            typed = frozenset(column.header.strip() for _, column in named if f"|{column.name}|" in (marks[n] or ""))
            yield headers, [as_text(cell or "") for cell in cells], typed, f"{path}:{lines[n]}"
