"""Reads the next small file while this one is written, which takes as long."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from prata.bronze.limits import MIB
from prata.bronze.listing import Opened
from prata.bronze.locations import LocalFile, SourceFile
from prata.bronze.readers import formats
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records

_MOST_CHUNKS = 8  # A small archive may hold much.
_Read = tuple[str, ReadRequest, list[Records]]


class ReadAhead:
    """Whatever is not read ahead, has changed since or could not be read, is read in its turn."""

    def __init__(self, new_request: Callable[[], ReadRequest]) -> None:
        self._new_request = new_request
        self._thread = ThreadPoolExecutor(1)
        self._begun: tuple[SourceFile, Future[_Read | None]] | None = None

    def begin(self, file: SourceFile | None) -> None:
        request = self._new_request()
        # A user's own reader is called once for a file, and only if the file is new.
        if isinstance(file, LocalFile) and not request.settings.reader:
            self._begun = file, self._thread.submit(_read_if_small, replace(file), request)

    def read(self, opened: Opened) -> tuple[ReadRequest, Iterable[Records]]:
        begun, self._begun = self._begun, None
        if begun and not begun[1].exception() and begun[0] is opened.file and (done := begun[1].result()):
            stamp, request, chunks = done
            if stamp == opened.stamp:
                return request, chunks
        request = self._new_request()
        return request, formats.read_file(opened.path, opened.file.name, request)

    def close(self) -> None:
        self._thread.shutdown()


def _read_if_small(file: LocalFile, request: ReadRequest) -> _Read | None:
    stamp = file.stamp()
    if not (file.status and file.status.st_size <= MIB and file.is_settled()):
        return None
    chunks = list(islice(formats.read_file(Path(file.path), file.name, request), _MOST_CHUNKS + 1))
    return (stamp, request, chunks) if len(chunks) <= _MOST_CHUNKS else None
