"""Picks the reader for a file."""

from collections.abc import Iterator
from pathlib import Path

from prata.bronze.readers.delimited import read_delimited
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records


def read_file(path: Path, name: str, request: ReadRequest) -> Iterator[Records]:
    with path.open("rb") as stream:
        yield from read_delimited(stream, request)
