"""Bronze on a disk: a batch appears by a rename, and the system's file lock admits one writer."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from prata.bronze.store.base import (
    MANIFEST_FILE,
    REWRITING_FOLDER,
    STAGING_FOLDER,
    EntityStore,
    StoredFile,
    is_batch_file,
    is_note,
)
from prata.locking import holding
from prata.project import Project
from prata.support.whole_files import move, replacing

_LOCK = ".lock"


class FolderStore(EntityStore):
    def __init__(self, folder: Path) -> None:
        self.folder, self.location = folder, str(folder)

    def batch_ids(self) -> list[str]:
        try:
            with os.scandir(self.folder) as entries:
                return sorted(item.name for item in entries if not item.name.startswith(".") and item.is_dir())
        except FileNotFoundError:
            return []

    def files(self) -> list[StoredFile]:
        found = []
        with suppress(FileNotFoundError), os.scandir(self.folder) as folders:
            for folder in (item for item in folders if not item.name.startswith(".")):
                with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
                    for file in files:
                        if is_batch_file(file.name):
                            status = file.stat()
                            found.append(StoredFile(folder.name, file.name, status.st_size, int(status.st_mtime)))
        return sorted(found)

    def manifests(self, only: str | None) -> Iterator[tuple[str, bytes]]:
        for batch_id in [only] if only else self.batch_ids():
            path = f"{self.location}{os.sep}{batch_id}{os.sep}{MANIFEST_FILE}"  # A Path would cost as much as the read.
            with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:  # noqa: PTH123
                yield batch_id, file.read()

    def parts(self, batches: Sequence[str]) -> list[str]:
        return [str(path) for batch_id in batches for path in sorted((self.folder / batch_id).glob("*.parquet"))]

    def notes(self) -> list[str]:
        try:
            return sorted(path.name for path in self.folder.iterdir() if is_note(path.name))
        except FileNotFoundError:
            return []

    def read_note(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write_note(self, name: str, content: bytes | None, in_place: bool) -> None:
        path = self.folder / name
        if content is None:
            path.unlink(missing_ok=True)
        elif in_place:
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        else:
            with replacing(path) as draft:
                draft.write_bytes(content)
                _flush(draft)
            _flush(self.folder)

    def lend(self, target: Path) -> None:
        source = self.folder.absolute()
        for batch_id in self.batch_ids():
            if os.name == "nt":  # Few users may make links there, and none that leads to a share is sure to work.
                shutil.copytree(source / batch_id, target / batch_id)
            else:
                (target / batch_id).symlink_to(source / batch_id, target_is_directory=True)

    def scratch(self, project: Project) -> Path:
        return self.folder / STAGING_FOLDER

    @contextmanager
    def locked(self, project: Project, waiting_for: str) -> Iterator[None]:
        from filelock import FileLock

        self.folder.mkdir(parents=True, exist_ok=True)
        scratch = self.scratch(project)
        with holding(project, FileLock(self.folder / _LOCK), waiting_for):
            try:
                shutil.rmtree(scratch, ignore_errors=True)  # What a killed run left.
                self._finish_rewriting()
                yield
            finally:
                if scratch.exists():
                    shutil.rmtree(scratch, ignore_errors=True)
                    with suppress(OSError):  # The new batches' names, at once. They have landed, whatever this says.
                        _flush(self.folder)

    def may_be_unfinished(self) -> bool:
        return (self.folder / REWRITING_FOLDER).exists()

    def publish(self, batch_id: str, manifest: bytes, staged: Path, parts: Sequence[Path]) -> None:
        (staged / MANIFEST_FILE).write_bytes(manifest)
        for path in (*parts, staged / MANIFEST_FILE, staged):
            _flush(path)
        move(staged, self.folder / batch_id)

    def replace(self, files: Mapping[str, Sequence[Path]]) -> None:
        ready = self.folder / STAGING_FOLDER / REWRITING_FOLDER
        ready.mkdir(parents=True)
        for batch_id, paths in files.items():
            (ready / batch_id).mkdir()
            for path in paths:
                _flush(Path(shutil.move(path, ready / batch_id / path.name)))
            _flush(ready / batch_id)
        _flush(ready)
        move(ready, self.folder / REWRITING_FOLDER)  # From here on, whoever has the lock next will finish.
        _flush(self.folder)
        self._finish_rewriting()

    def _finish_rewriting(self) -> None:
        if not (rewriting := self.folder / REWRITING_FOLDER).exists():
            return
        for ready in rewriting.iterdir():
            if (batch := self.folder / ready.name).is_dir():
                for path in sorted(ready.iterdir(), key=lambda path: path.name == MANIFEST_FILE):
                    move(path, batch / path.name)
                _flush(batch)
        shutil.rmtree(rewriting)

    def clear(self) -> None:
        aside = self.folder / STAGING_FOLDER  # So that no half of a batch is ever seen.
        aside.mkdir(exist_ok=True)
        for path in list(self.folder.iterdir()):
            if path.name not in (STAGING_FOLDER, _LOCK):
                move(path, aside / path.name)
        shutil.rmtree(aside)

    def entity_folders(self) -> list[str]:
        folders = (path for path in self.folder.glob("[!.]*/[!.]*/") if any(path.glob(f"[!.]*/{MANIFEST_FILE}")))
        return sorted(path.relative_to(self.folder).as_posix() for path in folders)


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
