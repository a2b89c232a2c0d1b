"""The few requests that Bronze makes of S3 and Azure, on keys under one prefix."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fsspec.asyn import sync

from prata.support.object_storage import Storage, StorageDown, http_status


class Listed(NamedTuple):
    size: int
    modified: int
    etag: str


class Bucket(ABC):
    """Listings are the services' own: fsspec's take a missing container for an empty one, and cost more requests."""

    def __init__(self, storage: Storage, folder: str) -> None:
        self._storage = storage
        self._prefix = "".join(f"{step}/" for step in (storage.prefix, folder) if step)

    def list(self, start: str = "") -> dict[str, Listed]:
        with self._storage.reaching():
            return {key.removeprefix(self._prefix): found for key, found in self._list(self._prefix + start)}

    def read(self, key: str, start: int | None = None, end: int | None = None) -> bytes | None:
        with suppress(FileNotFoundError), self._storage.reaching():
            return bytes(self._storage.filesystem.cat_file(self._path(key), start=start, end=end))
        return None

    def write(self, key: str, content: bytes) -> None:
        with self._storage.reaching():
            self._storage.filesystem.pipe_file(self._path(key), content)

    def create(self, key: str, content: bytes) -> bool:
        """False if the key is taken. Of all who try at once, one at most succeeds."""
        with self._storage.reaching():
            try:
                self._storage.filesystem.pipe_file(self._path(key), content, mode="create")
            except Exception as error:
                if isinstance(error, FileExistsError) or http_status(error) in (409, 412):
                    return False
                raise
        return True

    def upload(self, key: str, file: Path) -> None:
        with self._storage.reaching():
            self._upload(key, file)

    def move(self, key: str, to: str) -> None:
        """Within the service, and safe to repeat."""
        with self._storage.reaching():
            try:
                self._copy(self._prefix + key, self._prefix + to)
            except Exception:
                if key in self.list(key):
                    raise
        self.delete(key)

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._storage.reaching():
            self._storage.filesystem.rm_file(self._path(key))

    def _path(self, key: str) -> str:
        return f"{self._storage.bucket}/{self._prefix}{key}"

    @abstractmethod
    def _list(self, prefix: str) -> Iterator[tuple[str, Listed]]: ...

    @abstractmethod
    def _upload(self, key: str, file: Path) -> None: ...

    @abstractmethod
    def _copy(self, source: str, target: str) -> None: ...


class _S3(Bucket):
    def _list(self, prefix: str) -> Iterator[tuple[str, Listed]]:
        asked = {"Bucket": self._storage.bucket, "Prefix": prefix}
        while True:
            page = self._storage.filesystem.call_s3("list_objects_v2", **asked)
            for item in page.get("Contents", ()):
                yield item["Key"], Listed(item["Size"], int(item["LastModified"].timestamp()), item["ETag"])
            if not page["IsTruncated"]:
                return
            asked["ContinuationToken"] = page["NextContinuationToken"]

    def _upload(self, key: str, file: Path) -> None:
        with file.open("rb") as body:  # In one request: a killed multipart upload would leave bytes that no key shows.
            self._storage.filesystem.call_s3(
                "put_object", Bucket=self._storage.bucket, Key=self._prefix + key, Body=body
            )

    def _copy(self, source: str, target: str) -> None:
        bucket = self._storage.bucket
        origin = {"Bucket": bucket, "Key": source}
        self._storage.filesystem.call_s3("copy_object", Bucket=bucket, Key=target, CopySource=origin)


class _Azure(Bucket):
    def _list(self, prefix: str) -> Iterator[tuple[str, Listed]]:
        filesystem = self._storage.filesystem

        async def listed() -> list[tuple[str, Listed]]:
            blobs = filesystem.service_client.get_container_client(self._storage.bucket).list_blobs(prefix)
            return [
                (each.name, Listed(each.size, int(each.last_modified.timestamp()), each.etag)) async for each in blobs
            ]

        yield from sync(filesystem.loop, listed)

    def _upload(self, key: str, file: Path) -> None:
        self._storage.filesystem.put_file(str(file), self._path(key))

    def _copy(self, source: str, target: str) -> None:
        filesystem = self._storage.filesystem

        async def copied() -> str:
            container = filesystem.service_client.get_container_client(self._storage.bucket)
            blob = container.get_blob_client(target)
            status = (await blob.start_copy_from_url(container.get_blob_client(source).url))["copy_status"]
            while status == "pending":
                await asyncio.sleep(0.5)
                status = (await blob.get_blob_properties()).copy.status
            return str(status)

        if sync(filesystem.loop, copied) != "success":
            raise StorageDown(f"{self._storage.url}: the copy of {source} did not end. Run again.")


def open_bucket(storage: Storage, folder: str) -> Bucket:
    return (_S3 if storage.kind == "s3" else _Azure)(storage, folder)
