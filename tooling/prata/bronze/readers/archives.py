"""gzip, bzip2, xz and zip. An archive is one batch, however many files it holds."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import pyarrow as pa

from prata.bronze.limits import FREE_EXPANSION_BYTES, MAX_ARCHIVE_MEMBERS, MAX_EXPANSION, MIB, Unreadable
from prata.bronze.locations import is_passed_over
from prata.bronze.manifest import name_columns
from prata.bronze.records import Records

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, UnicodeDecodeError)
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "gzip": lambda packed: gzip.GzipFile(fileobj=packed),
    "bzip2": bz2.BZ2File,
    "xz": lzma.LZMAFile,
}
_DOCUMENTS = re.compile(
    r"(read_?me|leia[-_ ]?me|l[ée]e?ame)(\.\w+)?|.*\.(pdf|docx?|md|html?|png|jpe?g)"
    r"|(licen[cs]e|licen[cç]a|licencia)(\.(txt|rtf|rst))?"  # `licencas.csv` is a table of leaves or permits.
)


def check_expansion(size: int, packed_size: int) -> None:
    if size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_size):
        raise Unreadable(
            f"it unpacks to more than {MAX_EXPANSION} times its size and {FREE_EXPANSION_BYTES // MIB} MiB,"
            " which is the limit. If that is right, unpack it first."
        )


def unpack(path: Path, name: str, kind: str, scratch: Path | None, packed_size: int) -> Iterator[tuple[Path, str]]:
    """Each data file in it, on disk until the next is asked for, with its name. No member's name becomes a path."""
    try:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            copy = Path(folder) / "member"
            if kind in _DECOMPRESSORS:
                with path.open("rb") as packed, _DECOMPRESSORS[kind](packed) as stream:
                    # Against what has been read so far, so that a bomb is stopped early.
                    _copy(stream, copy, lambda: min(packed.tell(), packed_size))
                yield copy, re.sub(r"(?i)\.(gz|gzip|bz2|xz)$", "", name)
                return
            with zipfile.ZipFile(path) as archive:
                for member in _data_members(archive, packed_size):
                    with archive.open(member) as member_stream:
                        _copy(member_stream, copy, lambda: packed_size)
                    yield copy, member.filename
    except NotImplementedError:
        raise Unreadable("it is packed by a method other than deflate. Pack it again as a plain zip.") from None
    except (*DAMAGE, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise Unreadable(f"it is not a whole {kind} file. Have it sent again, or remove it.") from None


def _data_members(archive: zipfile.ZipFile, packed_size: int) -> list[zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_ARCHIVE_MEMBERS:
        raise Unreadable(f"it holds more than {MAX_ARCHIVE_MEMBERS:,} files, which is the limit. Unpack it first.")
    for member in archive.infolist():  # Some Windows tools write their own separator.
        member.filename = member.filename.replace("\\", "/")
    members = [
        member
        for member in sorted(archive.infolist(), key=lambda item: item.filename)
        if not (member.is_dir() or member.filename.startswith("__MACOSX/") or is_passed_over(member.filename))
    ]
    members = [
        item for item in members if not _DOCUMENTS.fullmatch(item.filename.rpartition("/")[2].lower())
    ] or members
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("it is protected by a password. Pack it again without one.")
    check_expansion(sum(member.file_size for member in members), packed_size)
    return members


def _copy(stream: IO[bytes] | io.BufferedIOBase, path: Path, packed_size: Callable[[], int]) -> None:
    with path.open("wb") as target:
        while block := stream.read(MIB):
            check_expansion(target.tell() + len(block), packed_size())
            target.write(block)


def as_one_table(
    members: Iterable[tuple[str, Iterator[Records]]],
    advice: str = "Unpack it, and point each entity's `path` at its own files.",
) -> Iterator[Records]:
    """Members may order their columns differently, but must have the same ones."""
    headers: dict[str, str] = {}
    first: tuple[str, set[str]] | None = None
    for name, chunks in members:
        named = None
        for records in chunks:
            columns = name_columns(records.headers)
            values = {column.name: array for column, array in zip(columns, records.columns, strict=True)}
            headers |= {column.name: column.header for column in columns if column.name not in headers}
            named = {column.name for column in columns if column.header.strip()}
            absent = pa.nulls(len(records), pa.string())
            yield replace(records, headers=list(headers.values()), columns=[values.get(key, absent) for key in headers])
        if not named:  # It is empty, or `[]`.
            continue
        first = first or (name, named)
        if named != first[1]:
            raise Unreadable(f"{first[0]} and {name} in it have different columns. {advice}")
