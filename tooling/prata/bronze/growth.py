"""What a file's bytes say of how it is being written."""

import hashlib
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO

from prata.bronze.limits import MIB
from prata.bronze.manifest import Manifest

_LONGEST_TAIL = 1 << 16
_BY_LINES = ("csv", "fixed", "jsonl", "debezium")


def extends(path: Path, batch: Manifest, last_line: Callable[[], int], as_stored: Callable[[str], str] = str) -> bool:
    """Whether the file starts with all the bytes that the batch was read from, and has more."""
    with path.open("rb") as stream:
        if batch.source_size is None:
            return _extends_unmeasured(stream, lambda digest: as_stored(digest) == batch.source_file_hash, last_line())
        if path.stat().st_size <= batch.source_size:
            return False
        digest = hashlib.sha256()
        while block := stream.read(min(MIB, batch.source_size - stream.tell())):
            digest.update(block)
        return as_stored(digest.hexdigest()) == batch.source_file_hash


def _extends_unmeasured(stream: IO[bytes], is_its_hash: Callable[[str], bool], last_line: int) -> bool:
    """Format 1 kept no size, so each length is tried, from the start of the batch's last record."""
    digest = hashlib.sha256()
    for line in islice(stream, max(last_line - 1, 0)):
        digest.update(line)
    for byte in stream.read(_LONGEST_TAIL)[:-1]:
        digest.update(bytes((byte,)))
        if is_its_hash(digest.hexdigest()):
            return True
    return False


def ends_line(path: Path, read_as_format: object) -> bool | None:
    """None for a format that is not made of lines, and for an archive."""
    if read_as_format not in _BY_LINES:
        return None
    from prata.bronze.readers.registry import FORMATS

    with path.open("rb") as stream:
        head = stream.read(16)
        if any(item.signature and re.match(item.signature, head) for item in FORMATS.values()):
            return None
        stream.seek(max(stream.seek(0, 2) - 16, 0))
        return stream.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
