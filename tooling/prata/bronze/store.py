"""Where an entity's batches are, what their manifests say, and the lock that lets one writer add to them."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prata.bronze.manifest import FORMAT_VERSION, Manifest, parse_manifest
from prata.contract.model import Entity
from prata.locking import holding
from prata.project import Project
from prata.support import clock
from prata.support.errors import DataError, UsageError

MANIFEST_FILE = "manifest.json"
STAGING_FOLDER = ".staging"
_SAFE_NAME = re.compile(r"\w[\w.-]*")


class Unwritable(DataError):
    """Bronze would not take a batch, through no fault of the batch."""


def entity_folder(project: Project, entity: Entity) -> Path:
    return project.bronze_root / entity.bronze_schema / entity.name


def batch_ids(project: Project, entity: Entity) -> tuple[str, ...]:
    """In landing order, decisions included."""
    try:
        with os.scandir(entity_folder(project, entity)) as entries:
            return tuple(sorted(item.name for item in entries if _SAFE_NAME.fullmatch(item.name) and item.is_dir()))
    except FileNotFoundError:
        return ()


def read_manifests(project: Project, entity: Entity) -> tuple[Manifest, ...]:
    """In landing order. A batch whose manifest is missing or damaged is left out: the entry gate holds it."""
    folder = entity_folder(project, entity)
    found = (_read_manifest(folder / batch_id / MANIFEST_FILE) for batch_id in batch_ids(project, entity))
    return tuple(manifest for manifest in found if manifest)


def data_batches(project: Project, entity: Entity) -> list[str]:
    """Those with a damaged manifest too."""
    decisions = {manifest.batch_id for manifest in read_manifests(project, entity) if manifest.kind != "data"}
    return [batch_id for batch_id in batch_ids(project, entity) if batch_id not in decisions]


def withdrawn_batches(project: Project, entity: Entity) -> set[str | None]:
    return {manifest.parent_batch_id for manifest in read_manifests(project, entity) if manifest.whole_batch}


def _read_manifest(path: Path) -> Manifest | None:
    try:
        content = json.loads(path.read_bytes())
        if (version := int(content.get("format_version", FORMAT_VERSION))) > FORMAT_VERSION:
            raise UsageError(
                f"{path}: this batch has format version {version}, and this prata reads up to {FORMAT_VERSION}."
                " Upgrade prata."
            )
        return parse_manifest(content, path.parent.name)
    except (FileNotFoundError, AttributeError, KeyError, TypeError, ValueError):
        return None


def new_load_id() -> str:
    return f"load_{clock.now():%Y%m%dT%H%M%S}_{secrets.token_hex(4)}"


@contextmanager
def locked(project: Project, entity: Entity) -> Iterator[Path]:
    """The entity's folder, for this writer alone."""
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
            shutil.rmtree(folder / STAGING_FOLDER, ignore_errors=True)  # What a killed run left.
            yield folder
        finally:
            shutil.rmtree(folder / STAGING_FOLDER, ignore_errors=True)
