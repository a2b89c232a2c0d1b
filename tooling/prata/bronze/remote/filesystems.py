"""Files behind an fsspec URL, such as `s3://bucket/clientes/*.csv`."""

import ftplib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec

from prata.bronze.limits import MIB
from prata.bronze.locations import is_passed_over, without_credentials
from prata.bronze.remote.downloads import cut_off, downloaded, nanoseconds, out_of_reach
from prata.bronze.remote.names import url_name
from prata.contract.model import Entity
from prata.support.errors import DataError, PrataError, UsageError
from prata.support.object_storage import SCHEMES

_VERSION_KEYS = ("ETag", "etag", "generation", "md5Hash", "mtime", "LastModified", "last_modified", "Last-Modified")
_TIME_KEYS = ("mtime", "LastModified", "last_modified")
_EXTRAS = SCHEMES | {"sftp": "sftp", "ssh": "sftp"}


@dataclass(frozen=True)
class RemoteFile:
    name: str
    filesystem: Any
    path: str
    listing: Mapping[str, Any]
    scratch: Path

    def stamp(self) -> str:
        with reaching(self.name):
            self.filesystem.invalidate_cache()
            details = self.filesystem.info(self.path)
        # A listing and a look-up need not give the same fields, so only what both have is compared.
        key = self._version_key()
        if key and key in details and details[key] != self.listing[key]:
            return "changed"
        return self.listed_stamp() if details.get("size") == self.listing.get("size") else "changed"

    def listed_stamp(self) -> str:
        return f"{self.listing.get('size')}:{self.listing.get(self._version_key() or '')}"

    def is_settled(self) -> bool:
        return self._version_key() is not None

    def modified(self) -> int | None:
        return nanoseconds(next((self.listing[key] for key in _TIME_KEYS if self.listing.get(key)), None))

    def on_disk(self) -> AbstractContextManager[Path]:
        return downloaded(self._blocks(), self.scratch)

    def _blocks(self) -> Iterator[bytes]:
        size = 0
        with reaching(self.name), self.filesystem.open(self.path, "rb") as source:
            while block := source.read(8 * MIB):
                size += len(block)
                yield block
        if size < (self.listing.get("size") or 0) and self.stamp() == self.listed_stamp():
            raise cut_off(self.name)

    def _version_key(self) -> str | None:
        return next((key for key in _VERSION_KEYS if self.listing.get(key)), None)


def listed_files(url: str, entity: Entity, scratch: Path) -> list[RemoteFile]:
    shown, extra = url_name(url), _EXTRAS.get(url.partition("://")[0])
    with reaching(shown):
        try:
            filesystem, path = _open(url, is_sftp=extra == "sftp")
        except ImportError as error:
            fix = f"Install prata with its `{extra}` extra" if extra else str(error).rstrip(".")
            raise UsageError(f"{entity.place}: {shown} needs a package that is not installed. {fix}.") from None
        except ValueError:
            raise UsageError(f"{entity.place}: `path` is not a URL that fsspec knows. Correct it.") from None
        try:
            found = _list(filesystem, path)
        except FileNotFoundError:
            found = {}
        if not found and extra == "s3":
            _check_bucket(filesystem, path, entity)
    return [
        RemoteFile(without_credentials(filesystem.unstrip_protocol(item)), filesystem, item, details, scratch)
        for item, details in found.items()
        if details["type"] == "file" and not item.endswith("/") and not is_passed_over(item)
    ]


def _open(url: str, is_sftp: bool) -> tuple[Any, str]:
    if is_sftp:
        from prata.bronze.remote.sftp import open_sftp

        return open_sftp(url, fsspec.config.conf.get("ssh", {}) | fsspec.config.conf.get("sftp", {}))
    filesystem, path = fsspec.core.url_to_fs(url, skip_instance_cache=True)
    return filesystem, path


def _list(filesystem: Any, path: str) -> Mapping[str, Mapping[str, Any]]:
    if not any(char in path for char in "*?["):
        details = filesystem.info(path)
        if details["type"] == "file":
            return {path: details}
        path = path.rstrip("/") + "/*"
    # `glob` takes a folder that it may not list for an empty one, unless it is told otherwise.
    if folder := _fixed_start(path).rpartition("/")[0]:
        filesystem.ls(folder)
    return dict(filesystem.glob(path, detail=True))


def _fixed_start(path: str) -> str:
    return path.split("*")[0].split("?")[0].split("[")[0]


def _check_bucket(filesystem: Any, path: str, entity: Entity) -> None:
    """s3fs has one error for a key and for a bucket that is not there, and only the first may be yet to come."""
    bucket, slash, prefix = _fixed_start(path).partition("/")
    try:
        if slash or bucket == path:
            filesystem.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)
    except FileNotFoundError:
        raise DataError(f"{entity.place}: there is no bucket `{bucket}`. Correct `path`, or the endpoint.") from None


@contextmanager
def reaching(name: str) -> Iterator[None]:
    """Each file system has errors of its own, so whatever is not a refusal is taken as worth a retry."""
    try:
        yield
    except (FileNotFoundError, PrataError):
        raise
    except Exception as error:
        kind = type(error).__name__
        cause = " ".join(without_credentials(str(error)).split()).rstrip(".") or kind
        if isinstance(error, PermissionError | ftplib.error_perm) or "Credential" in kind or kind == "ProfileNotFound":
            raise DataError(f"{name}: access is refused ({cause}). Check the credentials.") from None
        answer = getattr(error.__cause__ or error, "response", None)
        status = answer.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(answer, dict) else None
        is_wrong = status in (301, 400, 401, 405) and not isinstance(error, TimeoutError)
        if is_wrong or kind == "ParamValidationError":
            raise DataError(f"{name}: the request is refused ({cause}). Check `path` and the credentials.") from None
        raise out_of_reach(name, cause) from None
