"""What a delivery is: whether a file is new, has landed already, or takes a batch's place. See docs/inputs.md."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, Protocol

from prata.bronze.as_of import as_of_in_name
from prata.bronze.landed import Landed, Marks
from prata.bronze.limits import Unreadable
from prata.bronze.manifest import KnownBy, Manifest
from prata.bronze.readers.extra_columns import path_values
from prata.bronze.results import Skipped
from prata.contract.model import Entity, FileSettings

_SECOND = 1_000_000_000
_MOST_NAMESAKES = 50  # Each costs a read, and folders named by day leave thousands.


@dataclass(frozen=True)
class Offer:
    """A file, as it is now."""

    name: str
    file_hash: str
    modified: int | None
    extends: Callable[[Manifest], bool]
    """Whether it starts with the bytes of that batch's file, and goes on."""


@dataclass(frozen=True)
class Delivery:
    """How a file lands."""

    marks: Marks
    replaces: Manifest | None = None
    is_read_again: bool = False
    """It keeps the place of the batch that it replaces."""
    keeps_decisions: bool = False
    follows: Manifest | None = None
    """The batch of its name, where both would count: the file must not be that one, half written again."""
    thinned: Manifest | None = None
    """The batch of its name, if that has lost records or cells: the file may be that one, rid of them too."""
    joins: Manifest | None = None
    """A batch of the same file, which landed while the one that it extends was missing."""
    place: datetime | None = None
    """When its turn was, if it could not be read then and later files have overtaken it."""

    @property
    def times(self) -> tuple[datetime | None, datetime | None]:
        """Its `as_of` and `ingestion_at`, which give its place in the order. None is the moment of landing."""
        if self.is_read_again and self.replaces:
            return self.marks.as_of or self.replaces.as_of, self.replaces.ingestion_at
        return self.marks.as_of or self.place, self.place


class Folder(Protocol):
    """The entity's other files, as they are now."""

    def has(self, name: str) -> bool: ...

    def holds(self, name: str, file_hash: str) -> bool: ...

    def changed_into(self, name: str, file_hash: str) -> str | None:
        """Another file that has landed before, has these bytes now, and is still to be taken."""


class Deliveries:
    def __init__(self, entity: Entity, settings: FileSettings, landed: Landed, folder: Folder) -> None:
        self._settings, self._stored_settings = settings, settings.stored
        self._landed, self._folder = landed, folder
        self._is_incremental = entity.load_type != "full"
        self._known_by = _known_by(entity, settings)
        self._is_ordered_by_as_of = _is_ordered_by_as_of(entity)
        self._date_in = cache(as_of_in_name)

    def unchanged(self, name: str, file_hash: str, modified: int | None) -> Skipped | None:
        """The usual answer, which takes no look at any file."""
        own = self._own(name)
        if own is None or own.source_file_hash != file_hash or self._missed(own):
            return None
        self._landed.sight(name, own, modified)
        return None if self._is_misread(own) and own.batch_id not in self._landed.discarded else self._skip(name, own)

    def judge(self, file: Offer) -> Delivery | Skipped:
        if skipped := self.unchanged(file.name, file.file_hash, file.modified):
            return skipped
        own, marks = self._own(file.name), self._marks(file.name, file.modified)
        if own and own.source_file_hash == file.file_hash:
            return self._as_before(file, own, marks)
        if own and self._known_by == "date":
            return Delivery(marks, own, keeps_decisions=self._is_incremental and file.extends(own))
        same_bytes = self._landed.with_bytes(file.file_hash)
        former = own and next((batch for batch in same_bytes if self._landed.was_under(file.name, batch)), None)
        if former and self._is_incremental and former.batch_id in self._landed.discarded:
            return self._skip(file.name, former)
        if former and self._known_by == "bytes_once":
            return self._as_known(file, former, marks)
        if not former and (known := self._under_another_name(file, marks, same_bytes)):
            return known
        if own and self._is_incremental and file.extends(own):
            return Delivery(marks, own, keeps_decisions=True)
        if not own and self._is_incremental and (moved := self._moved_and_grown(file, marks)):
            return Delivery(marks, moved, keeps_decisions=True)
        # Were a copy to land first, the file that has grown would be skipped, and would replace nothing.
        other = self._folder.changed_into(file.name, file.file_hash) if self._is_incremental and not own else None
        if other and self._is_alike(other, marks):
            return Skipped(file.name, f"it is a copy of {other}", True)
        counts_twice = own and self._known_by == "bytes_once" and own.batch_id not in self._landed.discarded
        is_thinned = own and own.erased and not self._is_misread(own)
        return Delivery(marks, follows=own if counts_twice else None, thinned=own if is_thinned else None)

    def manifest_fields(self, file: Offer, delivery: Delivery, record_count: int) -> dict[str, Any]:
        """What the batch must say for later landings, and for Silver, to tell its delivery from others."""
        first = delivery.replaces and self._landed.slot(delivery.replaces)[0]
        return {
            "source_file_hash": file.file_hash,
            "source_modified": file.modified,
            "file_settings": self._stored_settings,
            "path_values": delivery.marks.path_values,
            "parent_batch_id": delivery.replaces and delivery.replaces.batch_id,
            "first_batch_id": first and (first.first_batch_id or first.batch_id),
            "joins_batch_id": delivery.joins and delivery.joins.batch_id,
            "growth": _growth(delivery, record_count),
            "keeps_decisions": delivery.keeps_decisions,
            "known_by": self._known_by,
            "last_with_name": self._landed.last_with_name(file.name),
            "last_alike": self._landed.last_alike(file.file_hash, delivery.marks),
        }

    def misdated(self) -> list[Manifest]:
        """Batches from before today's `as_of_format`, whose old date would beat every delivery since."""
        form, landed = self._settings.as_of_format, self._landed
        if not (form and self._is_ordered_by_as_of):
            return []
        newest = (batch for batch in landed.batches.values() if landed.slot(batch)[-1] is batch)
        standing = [batch for batch in newest if batch.batch_id not in landed.discarded]
        dated = [batch for batch in standing if batch.file_settings.get("as_of_format") == form]
        if not dated:
            return []
        latest, last = max(batch.as_of for batch in dated), max(batch.ingestion_at for batch in dated)
        ahead = (batch for batch in standing if batch.as_of > latest and batch.ingestion_at < last)
        return [batch for batch in ahead if not self._gives_date(landed.name(batch), batch.as_of)]

    def _gives_date(self, name: str, as_of: datetime) -> bool:
        with suppress(Unreadable):
            return self._marks(name, None).as_of == as_of
        return False

    def _own(self, name: str) -> Manifest | None:
        if own := self._landed.under(name):
            return own
        original = self._landed.repeated_under(name)  # It is this file's, unless this one is only a copy.
        return original if original and not self._folder.has(self._landed.name(original)) else None

    def _as_before(self, file: Offer, own: Manifest, marks: Marks) -> Delivery | Skipped:
        if (missed := self._missed(own)) and file.extends(missed):
            return Delivery(marks, missed, keeps_decisions=True, joins=self._landed.slot(own)[0])
        return self._as_known(file, own, marks)

    def _under_another_name(self, file: Offer, marks: Marks, same_bytes: list[Manifest]) -> Delivery | Skipped | None:
        original = None
        for batch in same_bytes:
            is_alike = self._is_alike(self._landed.name(batch), marks)
            if is_alike is False:
                continue
            are_bytes_enough = is_alike and self._known_by != "name"
            for name, modified in self._places(batch):
                is_same = are_bytes_enough or _is_same_time(file.modified, modified, batch)
                if is_same and name != file.name and not self._folder.holds(name, file.file_hash):
                    return self._as_known(file, batch, marks, old_name=name)
            original = original or (batch if are_bytes_enough else None)
        return self._skip(file.name, original) if original else None

    def _as_known(self, file: Offer, batch: Manifest, marks: Marks, old_name: str | None = None) -> Delivery | Skipped:
        """The file is this batch's, perhaps renamed. It lands only to be read by other settings."""
        newest = self._landed.newest_reading(batch)
        if newest is None:
            return self._skip(file.name, batch)
        # To rename a discarded file, and not just to move it, is how one asks for it under corrected settings.
        is_asked_for = old_name and _base(old_name) != _base(file.name)
        self._landed.sight(file.name, newest, file.modified, old_name)
        if self._is_misread(newest) and (is_asked_for or newest.batch_id not in self._landed.discarded):
            return Delivery(marks, newest, is_read_again=True, keeps_decisions=True)
        return self._skip(file.name, newest)

    def _moved_and_grown(self, file: Offer, marks: Marks) -> Manifest | None:
        for name in reversed(self._gone.get(_base(file.name), [])[-_MOST_NAMESAKES:]):
            if (batch := self._landed.under(name)) and self._is_alike(name, marks) and file.extends(batch):
                self._landed.sight(file.name, batch, batch.source_modified, name)
                return batch
        return None

    @cached_property
    def _gone(self) -> Mapping[str, list[str]]:
        """The names that no file has any more, by their last part."""
        gone = defaultdict(list)
        for name in self._landed.names():
            if not self._folder.has(name):
                gone[_base(name)].append(name)
        return gone

    def _marks(self, name: str, modified: int | None) -> Marks:
        as_of = self._date_in(name, self._settings.as_of_format) if self._settings.as_of_format else None
        return Marks(self._known_by, as_of, modified, path_values(name, self._settings))

    def _is_alike(self, name: str, marks: Marks) -> bool | None:
        """Whether that name gives the same date and values. None if it lacks some under today's settings."""
        with suppress(Unreadable):
            theirs = self._marks(name, marks.modified)
            return theirs == marks if len(theirs.path_values) >= len(marks.path_values) else None
        return None

    def _places(self, batch: Manifest) -> Iterator[tuple[str, int | None]]:
        """Each name and time at which the batch's file was seen."""
        name, seen = self._landed.name(batch), self._sightings.get(batch.batch_id, {})
        if batch.source_modified is not None or name not in seen:
            yield name, batch.source_modified
        yield from seen.items()

    @cached_property
    def _sightings(self) -> Mapping[str, Mapping[str, int | None]]:
        by_batch: dict[str, dict[str, int | None]] = defaultdict(dict)
        for name, seen in self._landed.sightings.items():
            by_batch[seen.batch_id][name] = seen.modified
        return by_batch

    def _missed(self, own: Manifest) -> Manifest | None:
        """A batch that is back from a backup, and that the file may have grown from while it was missing."""
        missed = self._landed.missed_by(own) if self._is_incremental else None
        return missed if missed and own.batch_id not in self._landed.discarded else None

    def _is_misread(self, batch: Manifest) -> bool:
        return batch.file_settings != self._stored_settings

    def _skip(self, name: str, batch: Manifest) -> Skipped:
        under = "" if self._landed.name(batch) == name else f" from {batch.source_file}"
        fate = ", which was discarded" if batch.batch_id in self._landed.discarded else ""
        why = f"already landed{under} as batch {batch.batch_id}{fate}"
        if under and not fate and self._is_resent(batch):
            why += (
                ", which a resend has replaced, so its records do not count. If it is an old copy, remove it."
                " If it is a delivery of its own, add an empty line at its end, or save it again"
            )
            return Skipped(name, why, is_landed=True, is_doubtful=True)
        return Skipped(name, why, True)

    def _is_resent(self, batch: Manifest) -> bool:
        """Whether other bytes have taken its place, and not by adding to it."""
        later = (each for each in self._landed.slot(batch) if each.batch_id > batch.batch_id)
        return not self._landed.newest_reading(batch) and not all(each.keeps_decisions for each in later)


def _growth(delivery: Delivery, record_count: int) -> Sequence[Mapping[str, int]]:
    """The first row of each stretch that was added. Its records are known to be newer than those above."""
    before = delivery.replaces
    if not (before and delivery.keeps_decisions):
        return []
    if record_count == before.record_count:
        return before.growth
    return [] if delivery.is_read_again else [*before.growth, {"first_row": before.record_count + 1}]


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _known_by(entity: Entity, settings: FileSettings) -> KnownBy:
    if settings.as_of_format:
        return "date"
    if entity.load_type == "full":
        return "name"
    return "bytes_once" if entity.rules is None or entity.rules.strategy == "append" else "bytes"


def _is_ordered_by_as_of(entity: Entity) -> bool:
    if (rules := entity.rules) is None or rules.strategy == "append":
        return False
    if entity.load_type == "full" or rules.strategy in ("overwrite", "replace_partition"):
        return True
    return bool(rules.keys) and (not rules.order_by or rules.order_by[0].column == "_metadata_as_of")


def _is_same_time(now: int | None, then: int | None, batch: Manifest) -> bool:
    if now is None:
        return False
    if then is None:  # Format 1 kept no time. A file that is older than the batch cannot be a later delivery.
        return now <= batch.ingestion_at.replace(tzinfo=UTC).timestamp() * _SECOND
    # Archives and some file systems keep whole seconds, or every other one.
    return now == then or (not (now % _SECOND and then % _SECOND) and abs(now - then) < 2 * _SECOND)
