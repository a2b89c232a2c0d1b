"""Bronze in object storage, as a file system for DuckDB: whole batches only, and no extension.

To match `<entity>/*/files.json` is to get one file, with a row for each part and manifest of one listing.
"""

import io
import json
import re
import secrets
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from fsspec import AbstractFileSystem

from prata.bronze.store.base import MANIFEST_FILE, SCHEME_MARK
from prata.bronze.store.objects import ObjectStore, store_of
from prata.bronze.store.ranges import Blocks
from prata.support.object_storage import SCHEMES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_LISTING = "files.json"


class BronzeFiles(AbstractFileSystem):  # type: ignore[misc]
    protocol = tuple(scheme + SCHEME_MARK.removesuffix("://") for scheme in SCHEMES)
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._blocks = Blocks()
        self._listings: dict[ObjectStore, bytes] = {}

    def unstrip_protocol(self, name: str) -> str:
        return name

    def glob(self, path: str, **_: Any) -> list[str]:
        store, batches, names = store_of(path)
        if names == _LISTING:
            self._listings[store] = _listing(store)
            return [store.locate(secrets.token_hex(8), _LISTING)]  # DuckDB keeps what it has read, by name.
        plain = [re.sub(r"\[([*?\[])\]", r"\1", pattern) for pattern in (batches, names)]
        if not re.search(r"(?<!\[)[*?]", batches + names):
            return [store.locate(*plain)] if store.look_up(*plain) else []
        return [
            store.locate(batch_id, name)
            for batch_id, files in store.contents().batches.items()
            for name in files
            if fnmatchcase(batch_id, batches) and fnmatchcase(name, names)
        ]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        store, batch_id, name = store_of(path)
        if name == _LISTING:
            return {"name": path, "type": "file", "size": len(self._listings.get(store, b"")), "modified": 0}
        if listed := store.look_up(batch_id, name):
            return {"name": path, "type": "file", "size": listed.size, "modified": listed.modified}
        raise FileNotFoundError(path)

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(self.info(path)["modified"], UTC)

    def open(self, path: str, mode: str = "rb", **_: Any) -> io.BufferedIOBase:
        store, batch_id, name = store_of(path)
        return io.BytesIO(self._listings[store]) if name == _LISTING else store.open(batch_id, name, self._blocks)


def _listing(store: ObjectStore) -> bytes:
    contents = store.contents()
    rows = [
        {
            "path": store.locate(batch_id, name),
            "size": listed.size,
            "modified": listed.modified,
            "content": _text(manifest) if name == MANIFEST_FILE else None,
        }
        for batch_id, manifest in store.manifests_in(contents).items()
        for name, listed in contents.batches[batch_id].items()
    ]
    return json.dumps(rows).encode()


def _text(stored: bytes) -> str | None:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return None


def register(connection: "DuckDBPyConnection") -> None:
    if not connection.filesystem_is_registered(BronzeFiles.protocol[0]):
        connection.register_filesystem(BronzeFiles())
