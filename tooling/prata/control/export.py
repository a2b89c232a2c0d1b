"""The open records of a quarantine, as a file that their owner can correct."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prata.contract.locales import list_separator
from prata.contract.model import Entity
from prata.control import spreadsheet
from prata.control.corrections import ID, NOTES, REASON, QuarantinedRecords
from prata.control.decisions import Quarantined, read_quarantine
from prata.control.tables import OPEN
from prata.control.workbook import Heading, Line, write_workbook
from prata.project import Project
from prata.support.errors import UsageError
from prata.support.language import Language, phrase
from prata.wording.accepted import choices
from prata.wording.records import DEBEZIUM_PLACEHOLDER, explain_fault


@dataclass(frozen=True)
class _Note:
    """One error of a record, in the owner's language."""

    reason: str
    problem: str
    accepted: str
    columns: tuple[str, ...]
    whole: str


@dataclass(frozen=True)
class _Record:
    row: Quarantined
    notes: Sequence[_Note]
    cells: Sequence[str]
    as_it_came: Sequence[str]
    """A sentence with the line, if it was malformed."""


def export_quarantine(project: Project, entity: Entity, path: Path) -> int:
    """Writes the open records, and returns how many there are."""
    write = {".csv": _write_csv, ".xlsx": _write_xlsx}.get(path.suffix.lower())
    if write is None:
        raise UsageError(f"--out {path}: give a name that ends in .csv or .xlsx.")
    records = _open_records(project, entity)
    write(path, entity, records, project.language)
    return len(records)


def _open_records(project: Project, entity: Entity) -> list[_Record]:
    rows = read_quarantine(project, entity, "status = ? and source_row_number > 0", OPEN)
    landed, say = QuarantinedRecords(project, entity, rows), project.language.say

    @cache
    def note(reason: str, name: str | None, message: str, lacks_value: bool) -> _Note:
        fault = explain_fault(entity, reason, name, message, lacks_value)
        whole = phrase("{problem} Accepted: {accepted}.", problem=fault.problem, accepted=fault.accepted)
        return _Note(reason, say(fault.problem), say(fault.accepted), fault.columns, f"{reason}: {say(whole)}")

    records = []
    for row in rows:
        record = landed.versions(row)[-1]
        cells = {column.name: landed.shown(record, column) for column in landed.columns}
        notes = [
            note(
                error["rule"],
                error["column"],
                error["message"] or "",
                cells.get(error["column"]) == DEBEZIUM_PLACEHOLDER,
            )
            for error in json.loads(row["errors"])
        ]
        as_it_came = [say(phrase("It came as: {line}", line=record.malformed))] if record.malformed else []
        records.append(_Record(row, notes, list(cells.values()), as_it_came))
    return records


def _write_csv(path: Path, entity: Entity, records: Sequence[_Record], language: Language) -> None:
    """Programs read this one by position too, so all the notes share the second column."""
    rows = [[ID, REASON, *(column.name for column in entity.columns)]]
    for record in records:
        notes = [*(note.whole for note in record.notes), language.say(_origin(record.row)), *record.as_it_came]
        rows.append([record.row[ID], " ".join(notes), *record.cells])
    spreadsheet.write_csv(path, rows, list_separator(entity.locale))


def _origin(row: Quarantined) -> str:
    if row["source_line"] is None:
        return phrase("From {file}, record {number}.", file=row["source_file"], number=str(row["source_row_number"]))
    return phrase("From {file}, line {number}.", file=row["source_file"], number=str(row["source_line"]))


def _write_xlsx(path: Path, entity: Entity, records: Sequence[_Record], language: Language) -> None:
    headings = [
        Heading(ID, "hidden"),
        Heading(REASON, "hidden"),
        *(Heading(language.say(note), "note") for note in NOTES),
        *(Heading(column.name, "cell", choices(entity, column)) for column in entity.columns),
    ]
    question = language.say(phrase("This value is not on the list. Keep it all the same?"))
    write_workbook(path, headings, [_line(record, language) for record in records], question)


def _line(record: _Record, language: Language) -> Line:
    row, notes = record.row, record.notes
    place = row["source_line"] or language.say(phrase("record {number}", number=str(row["source_row_number"])))
    accepted = (f"{note.columns[0]}: {note.accepted}" if len(note.columns) == 1 else note.accepted for note in notes)
    told = [
        row["source_file"],
        place,
        "\n".join([*(note.problem for note in notes), *record.as_it_came]),
        "\n".join(accepted),
    ]
    wrong = {name for note in notes for name in note.columns}
    return Line([row[ID], ", ".join(note.reason for note in notes), *told, *record.cells], wrong)
