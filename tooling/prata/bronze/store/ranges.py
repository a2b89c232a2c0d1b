"""A part in object storage, as a file that is fetched a block at a time."""

import io
import threading

from prata.bronze.limits import MIB
from prata.bronze.store.buckets import Bucket, Listed
from prata.support.object_storage import StorageDown

_BLOCK = 4 * MIB
_KEPT = 128 * MIB


class Blocks:
    """The latest blocks, in memory only. A build opens each part several times."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[Bucket, str, Listed, int], bytes] = {}
        self._size = 0
        self._turn = threading.Lock()

    def get(self, bucket: Bucket, key: str, listed: Listed, start: int) -> bytes:
        if block := self._blocks.get((bucket, key, listed, start)):
            return block
        end = min(start + _BLOCK, listed.size)
        block = bucket.read(key, start, end) or b""
        if len(block) != end - start:
            raise StorageDown(f"Bronze's {key} changed while it was read. Run again.")
        with self._turn:
            if self._blocks.setdefault((bucket, key, listed, start), block) is block:
                self._size += len(block)
            while self._size > _KEPT:
                self._size -= len(self._blocks.pop(next(iter(self._blocks))))
        return block


class RemotePart(io.BufferedIOBase):
    def __init__(self, bucket: Bucket, key: str, listed: Listed, blocks: Blocks) -> None:
        self._object, self._size, self._blocks = (bucket, key, listed), listed.size, blocks
        self._position = 0
        self._sought: dict[int, int] = {}
        """By thread, as another may come between a seek and its read."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self._position, self._size)[whence] + offset
        self._position = self._sought[threading.get_ident()] = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        start = self._sought.pop(threading.get_ident(), self._position)
        end = self._size if size is None or size < 0 else min(start + size, self._size)
        self._position = max(start, end)
        firsts = range(start - start % _BLOCK, end, _BLOCK)
        return b"".join(self._blocks.get(*self._object, at)[max(start - at, 0) : end - at] for at in firsts)
