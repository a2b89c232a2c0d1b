"""Bronze in S3 or Azure. There is no rename, so parts go first and a batch exists once its manifest does."""

import functools
import gzip
import hashlib
import json
import re
import secrets
import shutil
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from prata.bronze.store.base import (
    MANIFEST_FILE,
    REWRITING_FOLDER,
    SCHEME_MARK,
    STAGING_FOLDER,
    EntityStore,
    StoredFile,
    is_batch_file,
    is_note,
)
from prata.bronze.store.buckets import Listed, open_bucket
from prata.bronze.store.claims import Change, Claim
from prata.bronze.store.ranges import Blocks, RemotePart
from prata.project import Project
from prata.support.errors import PrataError
from prata.support.object_storage import Storage, client_settings, parse_storage

_INDEX = ".manifests.json.gz"
_BATCH_ID = re.compile(r"\d{8}T\d{6}_\d{6}_[0-9a-f]+")
_THIS_PROCESS = secrets.token_hex(4)


class Contents:
    """One listing of the entity's prefix."""

    def __init__(self, objects: Mapping[str, Listed]) -> None:
        self.objects = objects
        folders: dict[str, dict[str, Listed]] = defaultdict(dict)
        for key in sorted(objects):
            folder, _, name = key.partition("/")
            if not folder.startswith(".") and "/" not in name and is_batch_file(name):
                folders[folder][name] = objects[key]
        self.batches = {folder: files for folder, files in sorted(folders.items()) if MANIFEST_FILE in files}
        self.unfinished = {
            folder: files
            for folder, files in folders.items()
            if MANIFEST_FILE not in files and _BATCH_ID.fullmatch(folder)
        }
        self.etags = {batch_id: files[MANIFEST_FILE].etag for batch_id, files in self.batches.items()}


@dataclass
class _Holding:
    claim: Claim
    contents: Contents | None = None
    """Good until the holder writes, as nobody else does."""


class ObjectStore(EntityStore):
    def __init__(self, storage: Storage, folder: str) -> None:
        self.location = f"{storage.url}/{folder}"
        self._bucket = open_bucket(storage, folder)
        self._holding: dict[int, _Holding] = {}
        """By thread."""
        self._latest = Contents({})
        self._known: dict[str, tuple[str, bytes]] = {}
        """Each batch's manifest, with the etag that it had."""
        self._index: tuple[str | None, dict[str, tuple[str, bytes]]] = (None, {})

    def contents(self) -> Contents:
        holding = self._holding.get(threading.get_ident())
        self._latest = contents = (holding and holding.contents) or Contents(self._bucket.list())
        if holding:
            holding.contents = contents
        return contents

    def batch_ids(self) -> list[str]:
        return list(self.contents().batches)

    def files(self) -> list[StoredFile]:
        batches = self.contents().batches.items()
        return [StoredFile(batch, name, *found[:2]) for batch, files in batches for name, found in files.items()]

    def manifests(self, only: str | None) -> Iterator[tuple[str, bytes]]:
        return (item for item in self.manifests_in(self.contents()).items() if only in (None, item[0]))

    def manifests_in(self, contents: Contents) -> dict[str, bytes]:
        """From the index, where the etag is still the listing's. So old batches cost no request each."""
        known = self._indexed(contents) | self._known
        found = {batch_id: item for batch_id, item in known.items() if item[0] == contents.etags.get(batch_id)}
        missing = [batch_id for batch_id in contents.etags if batch_id not in found]
        with ThreadPoolExecutor(16) as pool:
            fetched = pool.map(self._bucket.read, (f"{batch_id}/{MANIFEST_FILE}" for batch_id in missing))
            for batch_id, stored in zip(missing, fetched, strict=True):
                if stored is not None:
                    found[batch_id] = (contents.etags[batch_id], stored)
        self._known = found
        return {batch_id: found[batch_id][1] for batch_id in contents.etags if batch_id in found}

    def _indexed(self, contents: Contents) -> dict[str, tuple[str, bytes]]:
        """A damaged index is an empty one."""
        etag = listed.etag if (listed := contents.objects.get(_INDEX)) else None
        if etag != self._index[0]:
            stored, indexed = (self._bucket.read(_INDEX) if etag else None) or b"", {}
            with suppress(AttributeError, EOFError, OSError, TypeError, ValueError, zlib.error):
                entries = json.loads(gzip.decompress(stored)).items()
                indexed = {batch_id: (tag, text.encode("latin-1")) for batch_id, (tag, text) in entries}
            self._index = (etag, indexed)
        return self._index[1]

    def _save_index(self) -> None:
        contents = self.contents()
        self.manifests_in(contents)
        if (known := self._known) != self._indexed(contents):
            entries = {batch_id: (etag, stored.decode("latin-1")) for batch_id, (etag, stored) in known.items()}
            self._writing().renew()
            self._bucket.write(_INDEX, gzip.compress(json.dumps(entries).encode(), 3))

    def parts(self, batches: Sequence[str]) -> list[str]:
        stored = self.contents().batches
        return [self.locate(each, name) for each in batches for name in stored.get(each, ()) if name != MANIFEST_FILE]

    def locate(self, batch_id: str, name: str) -> str:
        return f"{self.location.replace('://', SCHEME_MARK, 1)}/{batch_id}/{name}"

    def look_up(self, batch_id: str, name: str) -> Listed | None:
        """As of the latest listing, if that has it."""
        return self._latest.batches.get(batch_id, {}).get(name) or self.contents().batches.get(batch_id, {}).get(name)

    def open(self, batch_id: str, name: str, blocks: Blocks | None = None) -> RemotePart:
        if not (listed := self.look_up(batch_id, name)):
            raise FileNotFoundError(f"{self.location}/{batch_id}/{name}")
        return RemotePart(self._bucket, f"{batch_id}/{name}", listed, blocks or Blocks())

    def notes(self) -> list[str]:
        return list(filter(is_note, self.contents().objects))

    def read_note(self, name: str) -> bytes | None:
        is_absent = threading.get_ident() in self._holding and name not in self.contents().objects
        return None if is_absent else self._bucket.read(name)

    def write_note(self, name: str, content: bytes | None, in_place: bool) -> None:
        if threading.get_ident() in self._holding:
            self._writing().renew()
        if content is None:
            self._bucket.delete(name)
        else:
            self._bucket.write(name, content)

    def lend(self, target: Path) -> None:
        contents = self.contents()
        for batch_id, manifest in self.manifests_in(contents).items():
            (target / batch_id).mkdir()
            (target / batch_id / MANIFEST_FILE).write_bytes(manifest)
            for name in contents.batches[batch_id].keys() - {MANIFEST_FILE}:
                with self.open(batch_id, name) as source, (target / batch_id / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)

    def scratch(self, project: Project) -> Path:
        own = hashlib.sha256(self.location.encode()).hexdigest()[:16]
        return project.root / "warehouse" / STAGING_FOLDER / own / _THIS_PROCESS

    @contextmanager
    def locked(self, project: Project, waiting_for: str) -> Iterator[None]:
        claim, scratch = Claim(self._bucket, self.location, self._carry_out), self.scratch(project)
        with claim.held(project, waiting_for):
            self._holding[threading.get_ident()] = _Holding(claim)
            try:
                shutil.rmtree(scratch.parent, ignore_errors=True)  # What a killed run left on this machine.
                scratch.parent.mkdir(parents=True, exist_ok=True)
                self._clear_leftovers()
                yield
                with suppress(PrataError):  # It only saves requests.
                    self._save_index()
            finally:
                del self._holding[threading.get_ident()]
                shutil.rmtree(scratch, ignore_errors=True)

    def _clear_leftovers(self) -> None:
        contents = self.contents()
        keys = [key for key in contents.objects if key.startswith(f"{REWRITING_FOLDER}/") and key.count("/") == 3]
        if not (keys or contents.unfinished):
            return
        indexed = self._indexed(contents)
        self._writing().renew()  # So the listing shows no upload of a later holder.
        for batch_id, files in contents.unfinished.items():
            if batch_id in indexed:  # It had landed, and someone deleted its manifest.
                self._bucket.create(f"{batch_id}/{MANIFEST_FILE}", indexed[batch_id][1])
            else:
                keys += [f"{batch_id}/{name}" for name in files]
        for key in keys:
            self._bucket.delete(key)

    def may_be_unfinished(self) -> bool:
        return True

    def publish(self, batch_id: str, manifest: bytes, staged: Path, parts: Sequence[Path]) -> None:
        claim = self._writing()
        for part in parts:
            self._bucket.upload(f"{batch_id}/{part.name}", part)
        claim.decide({"publish": batch_id, "manifest": manifest.decode()})

    def replace(self, files: Mapping[str, Sequence[Path]]) -> None:
        claim, ready = self._writing(), f"{REWRITING_FOLDER}/{secrets.token_hex(8)}/"
        for batch_id, paths in files.items():
            for path in paths:
                self._bucket.upload(f"{ready}{batch_id}/{path.name}", path)
        claim.decide({"replace_from": ready})

    def _carry_out(self, change: Change) -> None:
        if "publish" in change:
            self._bucket.create(f"{change['publish']}/{MANIFEST_FILE}", change["manifest"].encode())
            return
        self._bucket.delete(_INDEX)  # It has the old manifests.
        ready = change["replace_from"]
        for key in _manifests_last(key for key in self._bucket.list(ready) if key.count("/") == 3):
            self._bucket.move(key, key.removeprefix(ready))

    def clear(self) -> None:
        keys = [key for key in self.contents().objects if is_note(key) or ("/" in key and not key.startswith("."))]
        self._writing().renew()
        for key in (_INDEX, *reversed(_manifests_last(keys))):
            self._bucket.delete(key)

    def entity_folders(self) -> list[str]:
        found = (re.fullmatch(r"([^./][^/]*/[^./][^/]*)/[^./][^/]*/manifest\.json", key) for key in self._bucket.list())
        return sorted({each[1] for each in found if each})

    def _writing(self) -> Claim:
        holding = self._holding[threading.get_ident()]
        holding.contents = None
        return holding.claim


def _manifests_last(keys: Iterable[str]) -> list[str]:
    return sorted(keys, key=lambda key: key.endswith(MANIFEST_FILE))


def object_store(root: str, folder: str) -> ObjectStore:
    """The same one for as long as the credentials are, as it keeps connections, manifests and the claim."""
    return _object_store(root, folder, client_settings())


def store_of(location: str) -> tuple[ObjectStore, str, str]:
    """With the batch and the name, of a part's location or of a pattern in its place."""
    root, schema, entity, batch_id, name = location.replace(SCHEME_MARK, "://", 1).rsplit("/", 4)
    return object_store(root, f"{schema}/{entity}"), batch_id, name


@functools.cache
def _object_store(root: str, folder: str, settings: frozenset[tuple[str, str]]) -> ObjectStore:
    return ObjectStore(parse_storage(root, "Bronze's root"), folder)
