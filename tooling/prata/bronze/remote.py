"""Files behind an fsspec URL, such as `s3://bucket/clientes/*.csv`."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec

from prata.bronze.limits import MIB
from prata.bronze.locations import SourceFile, is_passed_over, without_credentials
from prata.contract.model import Entity
from prata.support.errors import DataError, RetryableError, UsageError

_VERSION_KEYS = ("ETag", "etag", "generation", "md5Hash", "mtime", "LastModified", "last_modified", "Last-Modified")


@dataclass(frozen=True)
class RemoteFile:
    name: str
    filesystem: Any
    path: str
    listing: Mapping[str, Any]
    scratch: Path

    def stamp(self) -> str:
        with _reaching(self.name):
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

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        self.scratch.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            copy = Path(folder) / "download"
            with copy.open("wb") as target:
                target.writelines(self._blocks())
            yield copy

    def _blocks(self) -> Iterator[bytes]:
        with _reaching(self.name), self.filesystem.open(self.path, "rb") as source:
            while block := source.read(8 * MIB):
                yield block

    def _version_key(self) -> str | None:
        return next((key for key in _VERSION_KEYS if self.listing.get(key)), None)


def remote_files(url: str, entity: Entity, scratch: Path) -> list[SourceFile]:
    shown = without_credentials(url)
    try:
        filesystem, path = fsspec.core.url_to_fs(url, skip_instance_cache=True)
    except ImportError as error:
        fix = "Install prata with its `s3` extra" if url.startswith("s3") else str(error).rstrip(".")
        raise UsageError(f"{entity.place}: {shown} needs a package that is not installed. {fix}.") from None
    except ValueError:
        raise UsageError(f"{entity.place}: {shown} is not a URL that fsspec knows. Correct `path`.") from None
    except Exception as error:
        raise _out_of_reach(shown, error) from None
    try:
        with _reaching(shown):
            found = _list(filesystem, path, is_web=url.startswith("http"))
    except FileNotFoundError:
        return []
    return [
        RemoteFile(without_credentials(filesystem.unstrip_protocol(item)), filesystem, item, details, scratch)
        for item, details in found.items()
        if details["type"] == "file" and not item.endswith("/") and not is_passed_over(item)
    ]


def _list(filesystem: Any, path: str, is_web: bool) -> Mapping[str, Mapping[str, Any]]:
    if "*" not in path and (is_web or not any(char in path for char in "?[")):
        details = filesystem.info(path)
        if details["type"] == "file":
            return {path: details}
        path = path.rstrip("/") + "/*"
    # `glob` takes a folder that it may not list for an empty one, unless it is told otherwise.
    if not is_web and (folder := path.split("*")[0].split("?")[0].split("[")[0].rpartition("/")[0]):
        filesystem.ls(folder)
    return dict(filesystem.glob(path, detail=True))


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    """Each file system has errors of its own, so whatever is not about access is taken as worth a retry."""
    try:
        yield
    except FileNotFoundError as error:
        if isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, FileNotFoundError):
            raise _out_of_reach(name, error.__cause__) from None  # HTTP reports a refused connection so.
        raise
    except Exception as error:
        if isinstance(error, PermissionError) or "Credentials" in type(error).__name__:
            cause = without_credentials(str(error))
            raise DataError(f"{name}: access is refused ({cause}). Check the credentials in the environment.") from None
        raise _out_of_reach(name, error) from None


def _out_of_reach(name: str, error: BaseException) -> RetryableError:
    cause = without_credentials(str(error)) or type(error).__name__
    return RetryableError(f"{name} is out of reach ({cause}). Nothing landed from it; run again.")
