"""Lands an entity's files, one batch each."""

import errno
import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from prata.bronze import store
from prata.bronze.as_of import as_of_in_name
from prata.bronze.deliveries import Deliveries
from prata.bronze.environment import expand_variables
from prata.bronze.limits import Unreadable
from prata.bronze.locations import SourceFile, local_files, without_credentials
from prata.bronze.manifest import reduced_header
from prata.bronze.readers.request import ReadRequest
from prata.bronze.results import IngestProblem, Outcome, Skipped
from prata.contract.model import Entity, FileSource
from prata.project import Project
from prata.support.errors import ExitStatus, PrataError, RetryableError

if TYPE_CHECKING:
    from prata.bronze.writer import BatchWriter

_CHANGING = "it changed while it was read, and waits for the next run"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def land_files(project: Project, entity: Entity, source: FileSource, load_id: str) -> Iterator[Outcome]:
    pattern = expand_variables(source.path, entity.place)
    if "://" in pattern:
        from prata.bronze.remote import remote_files

        files = remote_files(pattern, entity, store.scratch_folder(project, entity))
    else:
        files = local_files(project.root, pattern, outside=project.bronze_root)
    if not files:
        yield IngestProblem(
            f"{entity.place}: no file matches `{without_credentials(source.path)}` for {entity.id}.", ExitStatus.DONE
        )
        return
    with store.locked(project, entity):
        landing = _Landing(project, entity, source, load_id)
        for file in sorted(files, key=lambda item: landing.deliveries.order(item.name)):
            yield landing.take(file)
        if landing.hashes != landing.saved_hashes:
            store.save_hashes(project, entity, landing.hashes)


def known_names(entity: Entity) -> frozenset[str]:
    if entity.rules is None:
        return frozenset()
    headers = [header for column in entity.rules.columns for header in column.headers]
    return frozenset(map(reduced_header, (*headers, *entity.rules.ignore_columns)))


class _Landing:
    def __init__(self, project: Project, entity: Entity, source: FileSource, load_id: str) -> None:
        self._project, self._entity, self._source, self._load_id = project, entity, source, load_id
        self._settings = source.settings.stored
        self.deliveries = Deliveries(store.read_manifests(project, entity), self._settings, entity.load_type == "full")
        self.saved_hashes = store.read_hashes(project, entity)
        self.hashes: dict[str, str] = {}
        """By name and stamp, to spare unchanged files a second read."""
        self._delayed: str | None = None
        """A sound file that could not land. Were a later one to overtake it, the older data would win."""
        self._started = 0

    @cached_property
    def _writer(self) -> "BatchWriter":
        from prata.bronze.writer import BatchWriter

        return BatchWriter(self._project, self._entity, self._load_id)

    def take(self, file: SourceFile) -> Outcome:
        try:
            return self._take(file)
        except Unreadable as error:
            return IngestProblem(f"{file.name} cannot be read: {error}")
        except PrataError as error:
            if isinstance(error, store.Unwritable | RetryableError):
                self._delayed = self._delayed or file.name
            return IngestProblem(str(error), error.status)
        except MemoryError:
            return IngestProblem(f"{file.name} cannot be read: memory ran out. Send it as CSV, or in smaller files.")
        except FileNotFoundError:
            return Skipped(file.name, "it was moved away while it was read")
        except OSError as error:
            if error.errno in _NO_ROOM:
                self._delayed = self._delayed or file.name
            return IngestProblem(f"{file.name} cannot be read: {error.strerror or error}. Mend that and run again.")
        except Exception as error:  # Damaged bytes can make a parser raise anything, and the other files must land.
            cause = f"an unforeseen {type(error).__name__}"
            return IngestProblem(f"{file.name} cannot be read: it caused {cause}. Save it again, or remove it.")

    def _take(self, file: SourceFile) -> Outcome:
        key = f"{file.name} {file.listed_stamp()}"
        if file_hash := self.saved_hashes.get(key):
            self.hashes[key] = file_hash
            if skipped := self.deliveries.skip(file.name, file_hash):
                return skipped
        stamp, is_settled = file.listed_stamp(), file.is_settled()
        with file.on_disk() as path:
            with path.open("rb") as stream:
                file_hash = hashlib.file_digest(stream, "sha256").hexdigest()
            if file.stamp() != stamp:
                return Skipped(file.name, _CHANGING)
            if is_settled:
                self.hashes[f"{file.name} {stamp}"] = file_hash
            try:
                return self.deliveries.skip(file.name, file_hash) or self._land(file, path, stamp, file_hash)
            except Unreadable:
                if file.stamp() != stamp:
                    return Skipped(file.name, _CHANGING)
                raise

    def _land(self, file: SourceFile, path: Path, stamp: str, file_hash: str) -> Outcome:
        from prata.bronze.readers.formats import read_file

        if self._delayed:
            return Skipped(file.name, f"it waits for {self._delayed}, so that the files land in order")
        settings = self._source.settings
        as_of = as_of_in_name(file.name, settings.as_of_format) if settings.as_of_format else None
        self._started += 1
        if self._started <= 10 or self._started % 100 == 0:
            self._project.progress(f"{self._entity.id}: landing {file.name}")
        request = ReadRequest(settings, known_names(self._entity), store.scratch_folder(self._project, self._entity))
        with self._writer.stage(file.name, as_of) as batch:
            has_header = False
            for records in read_file(path, file.name, request):
                batch.add(records)
                has_header = True
            if file.stamp() != stamp:
                return Skipped(file.name, _CHANGING)
            parent = self.deliveries.parent(file.name, file_hash)
            if not has_header:
                if self._entity.load_type == "full" or parent:
                    raise Unreadable("it is empty, without even a header. Have it sent again, or remove it.")
                return Skipped(file.name, "it is empty")
            manifest = batch.commit(
                source_file_hash=file_hash, parent_batch_id=parent, file_settings=self._settings, read_as=request.found
            )
        self.deliveries.add(manifest)
        return manifest
