"""Lands an entity's files, one batch each."""

import errno
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from prata.bronze import carried, growth, store
from prata.bronze.delays import Delays
from prata.bronze.deliveries import Deliveries, Delivery, Offer
from prata.bronze.environment import expand_variables
from prata.bronze.erasures import Seals
from prata.bronze.landed import Landed
from prata.bronze.limits import Unreadable
from prata.bronze.listing import Changing, Listing, Opened
from prata.bronze.locations import LocalFile, SourceFile, local_files, present_names, without_credentials
from prata.bronze.manifest import Manifest, reduced_header
from prata.bronze.readers.request import ReadRequest
from prata.bronze.results import IngestProblem, Outcome, Skipped
from prata.contract.durations import format_duration, parse_duration
from prata.contract.model import Entity, FileSource
from prata.locking import Busy
from prata.project import Project
from prata.settings import DEFAULT_BRONZE_ROOT
from prata.support import clock
from prata.support.errors import ExitStatus, PrataError, RetryableError

if TYPE_CHECKING:
    import pyarrow as pa

    from prata.bronze.read_ahead import ReadAhead
    from prata.bronze.writer import BatchWriter

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def source_files(project: Project, entity: Entity, source: FileSource) -> list[SourceFile]:
    pattern = expand_variables(source.path, entity.place)
    if "://" in pattern:
        from prata.bronze.remote import remote_files

        return remote_files(pattern, entity, store.scratch_folder(project, entity))
    of_other_targets = project.root.glob(f"{DEFAULT_BRONZE_ROOT}*") if project.settings.bronze_per_target else ()
    own = [root] if isinstance(root := project.bronze_root, Path) else []
    return local_files(project.root, pattern, outside=[*own, *of_other_targets])


def land_files(
    project: Project, entity: Entity, source: FileSource, load_id: str, only_again: bool = False
) -> Iterator[Outcome]:
    """`only_again` leaves out all but the files that changed settings send round again."""
    files = source_files(project, entity, source)
    if not files:
        store.tidy(project, entity)
        yield IngestProblem(
            f"{entity.place}: no file matches `{without_credentials(source.path)}` for {entity.id}.", ExitStatus.DONE
        )
        return
    yield from land_listed(project, entity, source, load_id, files, only_again)


def land_listed(
    project: Project,
    entity: Entity,
    source: FileSource,
    load_id: str,
    files: Sequence[SourceFile],
    only_again: bool = False,
) -> Iterator[Outcome]:
    """Lands these files, whatever the source's `path` says."""
    with store.locked(project, entity), _Landing(project, entity, source, load_id, files, only_again) as landing:
        yield from landing.take_all()


def known_names(entity: Entity) -> frozenset[str]:
    if entity.rules is None:
        return frozenset()
    headers = [header for column in entity.rules.columns for header in column.headers]
    return frozenset(map(reduced_header, (*headers, *entity.rules.ignore_columns)))


def _text_names(entity: Entity) -> frozenset[str]:
    columns = entity.rules.columns if entity.rules else ()
    return frozenset(
        reduced_header(header) for item in columns if item.type.kind == "string" for header in item.headers
    )


class _Landing(ExitStack):
    def __init__(
        self,
        project: Project,
        entity: Entity,
        source: FileSource,
        load_id: str,
        files: Sequence[SourceFile],
        only_again: bool,
    ) -> None:
        super().__init__()
        self._project, self._entity, self._load_id, self._only_again = project, entity, load_id, only_again
        self._settings = source.settings
        manifests = store.read_manifests(project, entity)
        self._seals = seals = Seals(project, entity, manifests)
        self._listing = Listing(files, seals.in_hashes(store.read_hashes(project, entity)), seals.as_stored)
        self._saved_sightings = store.read_sightings(project, entity)
        old_names = (item.source_file for item in manifests if item.format_version == 1)
        names = present_names(old_names, self._listing.files) | seals.present_names(self._listing.files)
        self._landed = Landed(manifests, self._saved_sightings, names)
        self._deliveries = Deliveries(entity, source.settings, self._landed, self._listing)
        self._delayed: str | None = None
        """A sound file that could not land. Were a later one to overtake it, the older data would win."""
        self._restless: str | None = None
        """The same, where it is only that the file is still being written."""
        self._delays = Delays(project, entity)
        self._started = 0
        self._next_file: SourceFile | None = None

    @cached_property
    def _writer(self) -> "BatchWriter":
        from prata.bronze.writer import BatchWriter

        return BatchWriter(self._project, self._entity, self._load_id)

    @cached_property
    def _reader(self) -> "ReadAhead":
        from prata.bronze.read_ahead import ReadAhead

        scratch, text_names = store.scratch_folder(self._project, self._entity), _text_names(self._entity)
        given = self._settings, known_names(self._entity), scratch
        new_request = partial(ReadRequest, *given, root=self._project.root, text_names=text_names)
        return self.enter_context(closing(ReadAhead(new_request)))

    @cached_property
    def _line_ends(self) -> Counter[bool | None]:
        return Counter(batch.source_ends_line for batch in self._landed.batches.values())

    def take_all(self) -> Iterator[Outcome]:
        listing, others = self._listing, []
        for name in sorted(listing.files):
            if skipped := self._unchanged(listing.files[name]):
                yield skipped
            else:
                others.append(name)
        if others:
            self._seals.require_key()
        if others[1:]:
            from prata.bronze.name_order import in_order

            others = in_order(others, self._entity.locale)
            listing.changed = {name for name in others if self._landed.under(name)}
        unlanded = set()
        for name, following in zip_longest(others, others[1:]):
            self._next_file = listing.files.get(following)
            listing.changed.discard(name)
            for outcome in self._take_or_report(listing.files[name]):
                if isinstance(outcome, IngestProblem) and outcome.status:
                    self._keep_place(name)
                    unlanded.add(name)
                elif isinstance(outcome, Skipped) and not outcome.is_landed:
                    unlanded.add(name)
                yield outcome
        self._delays.keep_only(unlanded)
        self._delays.save()
        yield from self._overdue()
        yield from map(self._misdated, self._deliveries.misdated())
        if (hashes := self._seals.in_hashes(listing.hashes)) != listing.saved_hashes:
            store.save_hashes(self._project, self._entity, hashes)
        if (sightings := self._seals.in_sightings(self._landed.sightings)) != self._saved_sightings:
            store.save_sightings(self._project, self._entity, sightings)
        for batch in carried.left_behind(self._landed):
            carried.carry(self._writer, self._landed, batch, store.parts(self._project, self._entity, batch.batch_id))

    def _keep_place(self, name: str) -> None:
        """Later files land although this one cannot be read. Once it can be, its older data must not beat theirs."""
        file_hash = self._listing.seen_hash(name)
        if not (self._settings.as_of_format or self._place(name, file_hash)):
            # Under a name that is used again and again, other bytes are a newer delivery.
            only = file_hash if self._landed.under(name) else None
            self._delays.keep_place(name, self._writer.next_moment(), only)
            self._delays.save()

    def _place(self, name: str, file_hash: str | None) -> datetime | None:
        """The place kept for a file, if another has overtaken it."""
        if (place := self._delays.place(name, file_hash)) is None:
            return None
        since = [batch for batch in self._landed.batches.values() if batch.ingestion_at >= place]
        is_taken = any(batch.ingestion_at == place or batch.source_file == name for batch in since)
        return place if since and not is_taken else None

    def _overdue(self) -> Iterator[IngestProblem]:
        """A file that never comes to rest, or is dated in the future, would hold up the others for ever."""
        if self._restless is None:
            return
        limit = parse_duration(str(self._project.settings.max_age))
        if self._delays.waited(self._restless) > limit + (self._settings.min_age or timedelta()):
            yield IngestProblem(
                f"{self._restless} has waited for longer than the maximum age ({format_duration(limit)}), and later"
                " files with it: it keeps changing, or its modification time is in the future. Run when it is at rest,"
                " correct its time, or lower `file.min_age`."
            )

    def _misdated(self, batch: Manifest) -> IngestProblem:
        return IngestProblem(
            f"{batch.source_file} landed before `file.as_of_format` was as it is, and could not be read again, so it is"
            f" still dated {batch.as_of:%Y-%m-%d %H:%M} and beats the files that came after it. Put it back, or run"
            f" `prata quarantine discard {self._entity.id} --batch {batch.batch_id} --reason TEXT`."
        )

    def _unchanged(self, file: SourceFile) -> Skipped | None:
        with suppress(OSError):  # It is reported in the file's turn.
            if file_hash := self._listing.known_hash(file.name, file.listed_stamp()):
                return self._deliveries.unchanged(file.name, file_hash, file.modified())
        return None

    def _take_or_report(self, file: SourceFile) -> Sequence[Outcome]:
        try:
            with Opened(file, self._listing) as opened:
                return self._take(opened)
        except Changing:
            self._wait_for(file.name)
            return [Skipped(file.name, "it changed while it was read, and waits for the next run")]
        except FileNotFoundError:
            if isinstance(file, LocalFile) and Path(file.path).is_symlink():
                return [IngestProblem(f"{file.name} links to a file that is not there. Restore that, or remove it.")]
            return [Skipped(file.name, "it was moved away while it was read")]
        except Busy:  # Another run has taken over.
            raise
        except Exception as error:  # Damaged bytes can make a parser raise anything, and the other files must land.
            if isinstance(error, store.Unwritable | RetryableError) or getattr(error, "errno", None) in _NO_ROOM:
                self._delayed = self._delayed or file.name
            return [_problem(file.name, error)]

    def _take(self, opened: Opened) -> Sequence[Outcome]:
        name = opened.file.name
        offer = Offer(name, opened.file_hash, opened.file.modified(), partial(self._extends, opened))
        delivery = self._deliveries.judge(offer)
        if isinstance(delivery, Skipped):
            return [delivery]
        if not delivery.is_read_again:  # One that keeps its place overtakes none.
            if self._only_again:
                return []
            if waiting := self._waiting(offer):
                return [waiting]
            delivery = replace(delivery, place=self._place(name, offer.file_hash))
        try:
            landed = self._land(opened, offer, delivery)
        except Unreadable:
            opened.check_unchanged()
            raise
        return [landed, *self._warnings(landed)] if isinstance(landed, Manifest) else [landed]

    def _extends(self, opened: Opened, batch: Manifest) -> bool:
        def last_line() -> int:
            from prata.bronze.lookup import rows_of

            last = rows_of(store.parts(self._project, self._entity, batch.batch_id), [batch.record_count])
            return last[0]["_metadata_source_line"] or 0 if last else 0

        return growth.extends(opened.path, batch, last_line, self._seals.as_stored)

    def _wait_for(self, name: str) -> None:
        if not self._delayed:
            self._delayed = self._restless = name
            self._delays.waited(name)

    def _waiting(self, offer: Offer) -> Skipped | None:
        if self._delayed:
            return Skipped(offer.name, f"it waits for {self._delayed}, so that the files land in order")
        if (least := self._settings.min_age) and offer.modified is not None:
            age = clock.now().replace(tzinfo=UTC).timestamp() - offer.modified / 1e9
            if age < least.total_seconds():
                self._wait_for(offer.name)
                return Skipped(offer.name, f"it waits until it has not changed for {format_duration(least)} (min_age)")
        return None

    def _land(self, opened: Opened, offer: Offer, delivery: Delivery) -> Manifest | Skipped:
        self._started += 1
        if self._started <= 10 or self._started % 100 == 0:
            self._project.progress(f"{self._entity.id}: landing {offer.name}")
        request, chunks = self._reader.read(opened)
        with self._writer.stage(offer.name, *delivery.times) as batch:
            has_header, is_repacked, hashes, headers = False, False, [], []
            longer = delivery.follows
            longer = longer if longer and opened.path.stat().st_size < (longer.source_size or 0) else None
            for records in chunks:
                batch.add(records)
                if delivery.follows and not has_header:
                    is_repacked = growth.ends_line(opened.path, request.found.get("format")) is None
                hashes += [records.hashes] if longer or is_repacked or delivery.thinned else []
                has_header, headers = True, list(records.headers)
            size, ends_line = opened.path.stat().st_size, growth.ends_line(opened.path, request.found.get("format"))
            opened.check_unchanged()
            if not has_header:
                if self._entity.load_type == "full" or delivery.replaces:
                    raise Unreadable("it is empty, without even a header. Have it sent again, or remove it.")
                return Skipped(offer.name, "it is empty")
            if longer and not batch.record_count:
                return Skipped(offer.name, "it has only a header")
            if (thinned := delivery.thinned) and self._is_the_rest_of(thinned, headers, hashes):
                return Skipped(offer.name, f"it is batch {thinned.batch_id} without what was erased or expired", True)
            if (is_repacked or thinned) and (grown := self._as_grown(delivery, hashes)):
                delivery = grown
            elif longer:
                self._refuse_if_start_of(longer, hashes, is_cut=ends_line is False and bool(longer.source_ends_line))
            self._reader.begin(self._next_file)
            manifest = batch.commit(
                # Killed in between, a run leaves decisions on a batch that never appears, which have no effect.
                partial(carried.carry, self._writer, self._landed) if delivery.keeps_decisions else None,
                source_size=size,
                source_ends_line=ends_line,
                read_as=request.found,
                passed_over=dict(request.passed_over),
                **self._deliveries.manifest_fields(offer, delivery, batch.record_count),
            )
        self._line_ends[ends_line] += 1
        self._landed.add(manifest)
        return manifest

    def _is_the_rest_of(self, batch: Manifest, headers: Sequence[str], hashes: Sequence["pa.Array"]) -> bool:
        """Its source has erased the same records. Were it to land, the others would count twice, or beat newer ones."""
        from prata.bronze.lookup import is_the_rest

        parts = store.parts(self._project, self._entity, batch.batch_id)
        return headers == [column.header for column in batch.columns] and is_the_rest(parts, hashes)

    def _as_grown(self, delivery: Delivery, hashes: Sequence["pa.Array"]) -> Delivery | None:
        """Only its records show that a file which was written anew has grown: a workbook, or one rid of a person."""
        import pyarrow as pa

        from prata.bronze.lookup import blanked_numbers, is_within

        if (batch := delivery.follows) is None:
            return None
        parts, ours = store.parts(self._project, self._entity, batch.batch_id), pa.chunked_array(hashes, pa.string())
        # These are known by their numbers alone, which in a file that was written anew may now be another's.
        numbers = {*blanked_numbers(parts), *map(int, batch.erased.get("settled", ()))}
        sealed = set(batch.erased.get("extracted", ()))
        are_in_place = all(
            sealed and number <= len(ours) and self._seals.key.seal(ours[number - 1].as_py()) in sealed
            for number in numbers
        )
        if not is_within(parts, hashes, has_blanked=bool(batch.erased.get("blanked")) and are_in_place):
            return None
        return replace(delivery, replaces=batch, keeps_decisions=are_in_place)

    def _refuse_if_start_of(self, batch: Manifest, hashes: Sequence["pa.Array"], is_cut: bool) -> None:
        from prata.bronze.lookup import starts_with

        if starts_with(store.parts(self._project, self._entity, batch.batch_id), hashes, is_cut, batch.record_count):
            raise Unreadable(
                f"it has shrunk to the start of batch {batch.batch_id}, whose records would count twice. If it is being"
                " written again, run when it is whole. If it is a new delivery, give it another name."
            )

    def _warnings(self, landed: Manifest) -> Iterator[IngestProblem]:
        with_end, without = self._line_ends[True], self._line_ends[False] - 1
        if landed.source_ends_line is False and with_end and with_end >= without:
            yield IngestProblem(
                f"{landed.source_file} lacks the final line end that the earlier files of {self._entity.id} had, so its"
                " last record may be cut short. If it was still being written, set `file.min_age`.",
                ExitStatus.DONE,
            )


def _problem(name: str, error: Exception) -> IngestProblem:
    if isinstance(error, Unreadable):
        return IngestProblem(f"{name} cannot be read: {error}")
    if isinstance(error, PrataError):
        return IngestProblem(str(error), error.status)
    if isinstance(error, MemoryError):
        return IngestProblem(f"{name} cannot be read: memory ran out. Send it as CSV, or in smaller files.")
    if isinstance(error, OSError):
        return IngestProblem(f"{name} cannot be read: {error.strerror or error}. Mend that and run again.")
    cause = f"an unforeseen {type(error).__name__}"
    return IngestProblem(f"{name} cannot be read: it caused {cause}. Save it again, or remove it.")
