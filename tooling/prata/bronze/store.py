"""All of Bronze's file access: no other module builds a Bronze path or opens a Bronze file.

Batches are named by id. A part's location is text, to hand to an engine or back to `open_part`. The folders that
`scratch_folder` and `staging_folder` give are on this machine, wherever Bronze is.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from prata.bronze.landed import Sighting
from prata.bronze.manifest import FORMAT_VERSION, Manifest, parse_manifest
from prata.contract.model import Entity
from prata.locking import holding
from prata.project import Project
from prata.support import clock
from prata.support.errors import DataError, UsageError

MANIFEST_FILE = "manifest.json"
_STAGING_FOLDER = ".staging"
_HASHES_FILE = ".hashes.json"
_SIGHTINGS_FILE = ".sightings.json"


class Unwritable(DataError):
    """Bronze would not take a batch, through no fault of the batch."""


class StoredFile(NamedTuple):
    batch_id: str
    name: str
    size: int
    modified: int
    """In whole seconds since 1970."""


def entity_folder(project: Project, entity: Entity) -> Path:
    return project.bronze_root / entity.bronze_schema / entity.name


def location(project: Project, entity: Entity) -> str:
    """Where the entity's batches are, for a message."""
    return str(entity_folder(project, entity))


def batch_ids(project: Project, entity: Entity) -> tuple[str, ...]:
    """In landing order, decisions included. A stray folder counts, so that it can be discarded."""
    try:
        with os.scandir(entity_folder(project, entity)) as entries:
            return tuple(sorted(item.name for item in entries if not item.name.startswith(".") and item.is_dir()))
    except FileNotFoundError:
        return ()


def stored_files(project: Project, entity: Entity) -> list[StoredFile]:
    """Each part and manifest that an engine's patterns meet, a stray copy of a batch's folder included. Opens none."""
    found = []
    with suppress(FileNotFoundError), os.scandir(entity_folder(project, entity)) as folders:
        for folder in (item for item in folders if not item.name.startswith(".")):
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
                for file in files:
                    if file.name == MANIFEST_FILE or file.name.endswith(".parquet"):
                        status = file.stat()
                        found.append(StoredFile(folder.name, file.name, status.st_size, int(status.st_mtime)))
    return sorted(found)


def read_manifests(project: Project, entity: Entity) -> tuple[Manifest, ...]:
    """In landing order. A batch whose manifest is missing or damaged is left out: the entry gate holds it."""
    return tuple(manifest for manifest, _ in _sound_manifests(project, entity))


def manifest_texts(project: Project, entity: Entity) -> list[str]:
    """The same manifests, as they are stored."""
    return [text for _, text in _sound_manifests(project, entity)]


def _sound_manifests(project: Project, entity: Entity) -> Iterator[tuple[Manifest, str]]:
    folder = location(project, entity)
    for batch_id in batch_ids(project, entity):
        path = f"{folder}{os.sep}{batch_id}{os.sep}{MANIFEST_FILE}"  # A Path would cost as much as the read.
        with suppress(FileNotFoundError, AttributeError, KeyError, TypeError, ValueError):
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                stored = file.read()
            text = stored.decode(json.detect_encoding(stored))
            content = json.loads(text)
            if (version := int(content.get("format_version", FORMAT_VERSION))) > FORMAT_VERSION:
                raise UsageError(
                    f"{path}: this batch has format version {version}, and this prata reads up to {FORMAT_VERSION}."
                    " Upgrade prata."
                )
            if content.get("batch_id") == batch_id:  # Or the folder is a copy of another.
                yield parse_manifest(content, batch_id), text


def data_batches(project: Project, entity: Entity) -> list[str]:
    """Those with a damaged manifest too."""
    decisions = {manifest.batch_id for manifest in read_manifests(project, entity) if manifest.kind != "data"}
    return [batch_id for batch_id in batch_ids(project, entity) if batch_id not in decisions]


def withdrawn_batches(project: Project, entity: Entity) -> set[str | None]:
    return {manifest.parent_batch_id for manifest in read_manifests(project, entity) if manifest.whole_batch}


def parts(project: Project, entity: Entity, *batches: str) -> list[str]:
    """The locations of these batches' Parquet files, in order."""
    folder = entity_folder(project, entity)
    return [str(path) for batch_id in batches for path in sorted((folder / batch_id).glob("*.parquet"))]


def open_part(part: str) -> IO[bytes]:
    return Path(part).open("rb")


def read_hashes(project: Project, entity: Entity) -> dict[str, str]:
    """The cache of source files' hashes. Losing it costs only time: the manifests say what has landed."""
    try:
        return dict(json.loads((entity_folder(project, entity) / _HASHES_FILE).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def save_hashes(project: Project, entity: Entity, hashes: Mapping[str, str]) -> None:
    with suppress(OSError):
        (entity_folder(project, entity) / _HASHES_FILE).write_text(json.dumps(hashes))


def unlanded_file(project: Project, entity: Entity) -> Path:
    return entity_folder(project, entity) / ".unlanded.json"


def delays_file(project: Project, entity: Entity) -> Path:
    return entity_folder(project, entity) / ".delays.json"


def read_sightings(project: Project, entity: Entity) -> dict[str, Sighting]:
    try:
        stored = json.loads((entity_folder(project, entity) / _SIGHTINGS_FILE).read_bytes())
        return {name: Sighting(*fields) for name, fields in stored.items()}
    except (OSError, AttributeError, TypeError, ValueError):
        return {}


def save_sightings(project: Project, entity: Entity, sightings: Mapping[str, Sighting]) -> None:
    with suppress(OSError):  # The next run sees the same files again.
        scratch_folder(project, entity).mkdir(exist_ok=True)
        staged = scratch_folder(project, entity) / _SIGHTINGS_FILE
        staged.write_text(json.dumps(sightings))
        staged.replace(entity_folder(project, entity) / _SIGHTINGS_FILE)


def lend_batches(project: Project, entity: Entity, trial: Project) -> None:
    """Makes the entity's batches appear in a throwaway Bronze too, where more can be landed."""
    source, target = entity_folder(project, entity).absolute(), entity_folder(trial, entity)
    target.mkdir(parents=True, exist_ok=True)
    for batch_id in batch_ids(project, entity):
        try:
            (target / batch_id).symlink_to(source / batch_id, target_is_directory=True)
        except OSError:  # Windows lets few users make links.
            shutil.copytree(source / batch_id, target / batch_id)
    save_hashes(trial, entity, read_hashes(project, entity))
    save_sightings(trial, entity, read_sightings(project, entity))


def new_load_id() -> str:
    return f"load_{clock.now():%Y%m%dT%H%M%S}_{secrets.token_hex(4)}"


@contextmanager
def locked(project: Project, entity: Entity) -> Iterator[None]:
    """Admits one writer to the entity. The functions below are for that writer."""
    from filelock import FileLock

    if project.target_settings.bronze_read_only:
        raise UsageError(
            f"Target `{project.target}` only reads Bronze (`bronze_read_only` in prata.yml)."
            " Choose the target that owns it with --target."
        )
    folder = entity_folder(project, entity)
    folder.mkdir(parents=True, exist_ok=True)
    with holding(project, FileLock(folder / ".lock"), f"another run to finish writing {entity.id} to Bronze"):
        try:
            shutil.rmtree(folder / _STAGING_FOLDER, ignore_errors=True)  # What a killed run left.
            yield
        finally:
            if (folder / _STAGING_FOLDER).exists():
                shutil.rmtree(folder / _STAGING_FOLDER, ignore_errors=True)
                with suppress(OSError):  # The new batches' names, once for all. They have landed, whatever this says.
                    _flush(folder)


def scratch_folder(project: Project, entity: Entity) -> Path:
    """For downloads, unpacked archives and spools. Its first user makes it, and it goes with the lock."""
    return entity_folder(project, entity) / _STAGING_FOLDER


def staging_folder(project: Project, entity: Entity, batch_id: str) -> Path:
    """Where a batch's parts are written. It is one level down, so that no engine's `*/manifest.json` meets it."""
    return scratch_folder(project, entity) / f".{batch_id}"


def publish(project: Project, entity: Entity, manifest: Manifest, staged_parts: Sequence[Path]) -> None:
    """Makes a staged batch appear, whole or not at all."""
    folder, staged = entity_folder(project, entity), staging_folder(project, entity, manifest.batch_id)
    (staged / MANIFEST_FILE).write_bytes(manifest.to_json().encode())
    for path in (*staged_parts, staged / MANIFEST_FILE, staged):
        _flush(path)
    staged.rename(folder / manifest.batch_id)


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
