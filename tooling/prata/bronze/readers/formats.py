"""Reads a file of any format: finds the format, opens archives, and passes the records through the layout steps."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from prata.bronze.limits import MAX_ARCHIVE_DEPTH, Unreadable
from prata.bronze.readers import archives
from prata.bronze.readers.detection import find_format
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.reshaping import unpivoted, with_extra_columns
from prata.bronze.records import Records


def read_file(path: Path, name: str, request: ReadRequest) -> Iterator[Records]:
    """Yields nothing for a file without even a header."""
    return _read(path, name, request, path.stat().st_size, 0, (name,))


def _with_layout(chunks: Iterator[Records], request: ReadRequest, names: tuple[str, ...]) -> Iterator[Records]:
    """The steps between any reader and the writer, in order. Each takes and gives the records of one table."""
    settings = request.settings

    def steps(records: Iterator[Records]) -> Iterator[Records]:
        if settings.unpivot:
            records = unpivoted(records, settings.unpivot)
        if settings.extra_columns:
            records = with_extra_columns(records, request, names)
        return records

    if "*" not in (settings.sheet or ""):
        return steps(chunks)
    sheets = groupby(chunks, lambda records: records.table and records.table.sheet)
    advice = "Give them the same header, or narrow `file.sheet`."
    return archives.as_one_table(((f"sheet `{name}`", steps(records)) for name, records in sheets), advice)


def _read(
    path: Path, name: str, request: ReadRequest, packed_size: int, depth: int, names: tuple[str, ...]
) -> Iterator[Records]:
    """`names` are the file's, then those of the zip members that lead here."""
    if not path.stat().st_size:
        return
    found = find_format(path, name, request.settings)
    request.found["format"] = found.name
    if found.read:
        yield from _with_layout(found.read(path, request), request, names)
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise Unreadable(f"it has archives nested over {MAX_ARCHIVE_DEPTH} deep, which is the limit. Unpack it.")
    yield from archives.as_one_table(
        (inner, _read_member(copy, inner, request, packed_size, depth + 1, names, is_named=found.name == "zip"))
        for copy, inner in archives.unpack(path, name, found.name, request.scratch, packed_size)
    )


def _read_member(
    path: Path, name: str, request: ReadRequest, packed_size: int, depth: int, names: tuple[str, ...], is_named: bool
) -> Iterator[Records]:
    try:
        yield from _read(path, name, request, packed_size, depth, (*names, name) if is_named else names)
    except Unreadable as error:
        raise Unreadable(f"{name} in it: {error}" if is_named else str(error)) from None
