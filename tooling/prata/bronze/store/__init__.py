"""All of Bronze's file access: no other package builds a Bronze path or opens a Bronze file.

Batches are named by id. A part's location is text, to hand back to `open_part`, or to an engine. The folders that
`scratch_folder` and `staging_folder` give are on this machine, wherever Bronze is. A store that is down or refuses
raises a PrataError, and is never taken for an empty one.
"""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from prata.bronze.landed import Sighting
from prata.bronze.manifest import FORMAT_VERSION, Manifest, parse_manifest
from prata.bronze.store.base import MANIFEST_FILE as MANIFEST_FILE
from prata.bronze.store.base import SCHEME_MARK, EntityStore
from prata.bronze.store.base import StoredFile as StoredFile
from prata.bronze.store.base import Unwritable as Unwritable
from prata.bronze.store.folders import FolderStore
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock
from prata.support.errors import UsageError
from prata.support.object_storage import StorageRefused

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ERASURES_FOLDER = ".erasures"
_HASHES_FILE = ".hashes.json"
_SIGHTINGS_FILE = ".sightings.json"


def _store(project: Project, entity: Entity) -> EntityStore:
    return _store_at(project, entity.bronze_folder)


def _store_at(project: Project, folder: str) -> EntityStore:
    if isinstance(root := project.bronze_root, Path):
        return FolderStore(root / folder)
    from prata.bronze.store.objects import object_store

    return object_store(root.url, folder)


def engine_root(project: Project) -> str:
    """Bronze's root, as the macros take it."""
    return root.as_posix() if isinstance(root := project.bronze_root, Path) else root.url


def stored_folders(project: Project) -> list[str]:
    """Each `<schema>/<entity>` that has a batch, whether or not a contract names it."""
    return _store_at(project, "").entity_folders()


def location(project: Project, entity: Entity) -> str:
    """Where the entity's batches are, for a message."""
    return _store(project, entity).location


def batch_ids(project: Project, entity: Entity) -> tuple[str, ...]:
    """In landing order, decisions included. A stray folder counts, so that it can be discarded."""
    return tuple(_store(project, entity).batch_ids())


def stored_files(project: Project, entity: Entity) -> list[StoredFile]:
    """Each part and manifest that an engine's patterns meet, a stray copy of a batch's folder included. Opens none."""
    return _store(project, entity).files()


def read_manifests(project: Project, entity: Entity) -> tuple[Manifest, ...]:
    """In landing order. A batch whose manifest is missing or damaged is left out: the entry gate holds it."""
    return tuple(manifest for manifest, _ in _sound_manifests(project, entity))


def manifest_texts(project: Project, entity: Entity) -> list[str]:
    """The same manifests, as they are stored."""
    return [text for _, text in _sound_manifests(project, entity)]


def manifest_text(project: Project, entity: Entity, batch_id: str) -> str | None:
    return next((text for _, text in _sound_manifests(project, entity, batch_id)), None)


def _sound_manifests(project: Project, entity: Entity, only: str | None = None) -> Iterator[tuple[Manifest, str]]:
    store = _store(project, entity)
    for batch_id, stored in store.manifests(only):
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            text = stored.decode(json.detect_encoding(stored))
            content = json.loads(text)
            if (version := int(content.get("format_version", FORMAT_VERSION))) > FORMAT_VERSION:
                raise UsageError(
                    f"{store.location}/{batch_id}/{MANIFEST_FILE}: this batch has format version {version}, and this"
                    f" prata reads up to {FORMAT_VERSION}. Upgrade prata."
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
    """The locations of these batches' Parquet files, in order. Ask for many at once: each call may cost a listing."""
    return _store(project, entity).parts(batches)


def open_part(part: str) -> IO[bytes]:
    if SCHEME_MARK not in part:
        return Path(part).open("rb")
    from prata.bronze.store.objects import store_of

    store, batch_id, name = store_of(part)
    return cast(IO[bytes], store.open(batch_id, name))


def lend_files(connection: "DuckDBPyConnection", project: Project | None = None) -> None:
    """Lets DuckDB read parts that are in object storage. Given the project, only if its Bronze is there."""
    if project is None or not isinstance(project.bronze_root, Path):
        from prata.bronze.store.for_duckdb import register

        register(connection)


def read_note(project: Project, entity: Entity, name: str) -> bytes | None:
    """A note is a small `.<name>.json` beside the batches. None if there is none; OSError if a disk cannot tell."""
    return _store(project, entity).read_note(name)


def write_note(project: Project, entity: Entity, name: str, content: bytes | None, in_place: bool = False) -> None:
    """Whole or not at all, unless `in_place`, where a full disk still leaves an empty file. None removes it."""
    _store(project, entity).write_note(name, content, in_place)


def read_hashes(project: Project, entity: Entity) -> dict[str, str]:
    """The cache of source files' hashes. Losing it costs only time: the manifests say what has landed."""
    try:
        return dict(json.loads(read_note(project, entity, _HASHES_FILE) or b"{}"))
    except (OSError, TypeError, ValueError):
        return {}


def save_hashes(project: Project, entity: Entity, hashes: Mapping[str, str]) -> None:
    with suppress(OSError):
        write_note(project, entity, _HASHES_FILE, json.dumps(hashes).encode(), in_place=True)


def read_sightings(project: Project, entity: Entity) -> dict[str, Sighting]:
    try:
        stored = json.loads(read_note(project, entity, _SIGHTINGS_FILE) or b"{}")
        return {name: Sighting(*fields) for name, fields in stored.items()}
    except (OSError, AttributeError, TypeError, ValueError):
        return {}


def save_sightings(project: Project, entity: Entity, sightings: Mapping[str, Sighting]) -> None:
    with suppress(OSError):  # The next run sees the same files again.
        write_note(project, entity, _SIGHTINGS_FILE, json.dumps(sightings).encode())


def lend_batches(project: Project, entity: Entity, trial: Project) -> None:
    """Makes the entity's batches and notes appear in a throwaway Bronze too, on a disk, where more can be landed."""
    source, target = _store(project, entity), Path(location(trial, entity))
    target.mkdir(parents=True, exist_ok=True)
    source.lend(target)
    for name in source.notes():
        write_note(trial, entity, name, source.read_note(name), in_place=True)


def new_load_id() -> str:
    return f"load_{clock.now():%Y%m%dT%H%M%S}_{secrets.token_hex(4)}"


def locked(project: Project, entity: Entity) -> AbstractContextManager[None]:
    """Admits one writer to the entity, once what a killed one left is finished or cleared."""
    return _locked(project, entity.bronze_folder, entity.id)


def _locked(project: Project, folder: str, name: str) -> AbstractContextManager[None]:
    _check_writable(project)
    return _store_at(project, folder).locked(project, f"another run to finish writing {name} to Bronze")


def _check_writable(project: Project) -> None:
    if project.target_settings.bronze_read_only:
        raise UsageError(
            f"Target `{project.target}` only reads Bronze (`bronze_read_only` in prata.yml)."
            " Choose the target that owns it with --target."
        )


def tidy(project: Project, entity: Entity) -> None:
    """For a run that has nothing to write."""
    if _store(project, entity).may_be_unfinished():
        with locked(project, entity):
            pass


def scratch_folder(project: Project, entity: Entity) -> Path:
    """For downloads, unpacked archives and spools. Its first user makes it, and it goes with the lock."""
    return _store(project, entity).scratch(project)


def staging_folder(project: Project, entity: Entity, batch_id: str) -> Path:
    """Where a batch's parts are written. It is one level down, so that no engine's `*/manifest.json` meets it."""
    return scratch_folder(project, entity) / f".{batch_id}"


def publish(project: Project, entity: Entity, manifest: Manifest, staged_parts: Sequence[Path]) -> None:
    """Makes a staged batch appear, whole or not at all. For the holder of `locked`."""
    staged = staging_folder(project, entity, manifest.batch_id)
    try:
        _store(project, entity).publish(manifest.batch_id, manifest.to_json().encode(), staged, staged_parts)
    except StorageRefused as error:
        raise Unwritable(f"{manifest.source_file} did not land. {error}") from None


def replace_files(project: Project, entity: Entity, files: Mapping[str, Sequence[Path]]) -> None:
    """Puts local files, which it may use up, in the place of batches' parts and manifests of the same names.

    For the holder of `locked`. Killed, it has either changed nothing or is finished by the next holder; until then,
    a batch may read as damaged.
    """
    _store(project, entity).replace(files)


def remove_folder(project: Project, folder: str) -> None:
    """Deletes all that one of `stored_folders` holds, but its lock. It is safe to repeat."""
    with _locked(project, folder, folder):
        _store_at(project, folder).clear()


def read_erasures(project: Project) -> dict[str, bytes]:
    """By name. They are kept beside the entities' folders, so that restoring one of those loses none."""
    store = _store_at(project, _ERASURES_FOLDER)
    found = {name.removesuffix(".json"): store.read_note(name) for name in store.notes()}
    return {name: content for name, content in found.items() if content is not None}


def save_erasure(project: Project, name: str, content: bytes) -> None:
    _check_writable(project)
    _store_at(project, _ERASURES_FOLDER).write_note(f"{name}.json", content, in_place=False)
