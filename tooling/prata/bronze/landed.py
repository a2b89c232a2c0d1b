"""An entity's data batches, as the manifests link them. `prata_links_sql` finds the same links for Silver."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from prata.bronze.manifest import KnownBy, Manifest


class Sighting(NamedTuple):
    """A file that was recognised as a batch under another name, or at another time, than the manifest gives."""

    batch_id: str
    modified: int | None
    last_with_name: str | None
    """The sighting is out of date once another batch has landed under the name."""
    former_names: list[str]


class Marks(NamedTuple):
    """What, beside its bytes, may tell a delivery from others."""

    known_by: KnownBy | None
    as_of: datetime | None
    modified: int | None
    path_values: Mapping[str, str]

    def fit(self, batch: Manifest) -> bool:
        if batch.path_values != self.path_values:
            return False
        if self.known_by == "name":
            return self.modified is not None and batch.source_modified == self.modified
        return self.known_by != "date" or batch.as_of == self.as_of


class Landed:
    def __init__(
        self, manifests: Iterable[Manifest], sightings: Mapping[str, Sighting], present_names: Mapping[str, str]
    ) -> None:
        """`present_names` gives today's spelling of names that were stored otherwise."""
        self.sightings = dict(sightings)
        self.decisions: dict[str | None, list[Manifest]] = defaultdict(list)
        self.batches: dict[str, Manifest] = {}
        self.discarded: set[str | None] = set()
        self._present_names = present_names
        self._repeats: set[str] = set()
        self._by_name: dict[str, list[Manifest]] = defaultdict(list)
        self._by_hash: dict[str, list[Manifest]] = defaultdict(list)
        self._slots: dict[str | None, list[Manifest]] = {}
        """For each batch, the list that it shares with those that it replaces or is replaced by."""
        for manifest in manifests:
            self.add(manifest)

    def add(self, batch: Manifest) -> None:
        if batch.kind != "data":
            self.decisions[batch.parent_batch_id].append(batch)
            if batch.whole_batch:
                self.discarded.add(batch.parent_batch_id)
            return
        named, same_bytes = self._by_name[self.name(batch)], self._by_hash[batch.source_file_hash]
        unseen = named[-1] if named and batch.known_by and named[-1].batch_id > (batch.last_with_name or "") else None
        if original := (unseen or same_bytes) and _original(batch, unseen, same_bytes):
            self._repeats.add(batch.batch_id)
            slot = self._slots[original.batch_id]
        else:
            resent = unseen.batch_id if unseen and unseen.as_of == batch.as_of else batch.batch_id
            slots = self._slots
            slot = slots.get(batch.parent_batch_id) or slots.get(batch.first_batch_id) or slots.get(resent) or []
            slot.append(batch)
            if batch.first_batch_id:
                slots.setdefault(batch.first_batch_id, slot)
            if (joined := slots.get(batch.joins_batch_id)) and joined is not slot:
                slot[:] = sorted((*slot, *joined), key=lambda item: item.batch_id)
                slots.update((item.batch_id, slot) for item in joined)
        self._slots[batch.batch_id] = slot
        self.batches[batch.batch_id] = batch
        named.append(batch)
        same_bytes.append(batch)

    def name(self, batch: Manifest) -> str:
        return self._present_names.get(batch.source_file, batch.source_file)

    def slot(self, batch: Manifest) -> list[Manifest]:
        return self._slots[batch.batch_id]

    def newest_reading(self, batch: Manifest) -> Manifest | None:
        """The batch, or the one that read its bytes again. None if other bytes replaced it."""
        newest = self._slots[batch.batch_id][-1]
        return newest if newest.source_file_hash == batch.source_file_hash else None

    def under(self, name: str) -> Manifest | None:
        """The batch that the file of this name was when it was last seen, unless another file has replaced it."""
        batch = self.batches.get(seen.batch_id) if (seen := self._sighting(name)) else None
        batch = batch or next((item for item in reversed(self._by_name.get(name, ())) if self._counts(item)), None)
        return batch and self.newest_reading(batch)

    def repeated_under(self, name: str) -> Manifest | None:
        """Where all that has landed under the name are repeats, the batch that the last one repeats."""
        named = self._by_name.get(name)
        return self.newest_reading(named[-1]) if named and not any(map(self._counts, named)) else None

    def names(self) -> list[str]:
        """Those that have landed, and then those that were only seen."""
        return list({**self._by_name, **self.sightings})

    def with_bytes(self, file_hash: str) -> list[Manifest]:
        """Newest first."""
        return [batch for batch in reversed(self._by_hash.get(file_hash, ())) if self._counts(batch)]

    def was_under(self, name: str, batch: Manifest) -> bool:
        seen = self.sightings.get(name)
        return self.name(batch) == name or (seen is not None and self.name(batch) in seen.former_names)

    def sight(self, name: str, batch: Manifest, modified: int | None, old_name: str | None = None) -> None:
        is_as_landed = batch.source_modified == modified and self.last_with_name(name) == batch.batch_id
        if not is_as_landed or self._sighting(name):
            former = {old_name} if old_name else set()
            former.update(*(seen.former_names for item in (name, old_name) if (seen := self.sightings.get(item or ""))))
            self.sightings[name] = Sighting(batch.batch_id, modified, self.last_with_name(name), sorted(former))

    def last_with_name(self, name: str) -> str | None:
        return named[-1].batch_id if (named := self._by_name.get(name)) else None

    def last_alike(self, file_hash: str, marks: Marks) -> str | None:
        return next((batch.batch_id for batch in reversed(self._by_hash.get(file_hash, ())) if marks.fit(batch)), None)

    def missed_by(self, batch: Manifest) -> Manifest | None:
        """The last batch under the same name that was missing from Bronze when this one's slot began."""
        first = self._slots[batch.batch_id][0]
        named = self._by_name[self.name(first)]
        if not first.known_by or named[0] is first:
            return None
        earlier = next(item for item in reversed(named) if item.batch_id < first.batch_id)
        return earlier if earlier.batch_id > (first.last_with_name or "") else None

    def _counts(self, batch: Manifest) -> bool:
        return batch.batch_id not in self._repeats

    def _sighting(self, name: str) -> Sighting | None:
        seen = self.sightings.get(name)
        return seen if seen and seen.last_with_name == self.last_with_name(name) else None


def _original(batch: Manifest, unseen: Manifest | None, same_bytes: list[Manifest]) -> Manifest | None:
    """The batch that would have kept this one from landing, had it not been missing from Bronze."""
    if unseen and unseen.source_file_hash == batch.source_file_hash:
        return unseen
    marks = Marks(batch.known_by, batch.as_of, batch.source_modified, batch.path_values)
    for earlier in reversed(same_bytes if batch.known_by else ()):
        if earlier.batch_id <= (batch.last_alike or ""):
            break
        if marks.fit(earlier) and (earlier.source_file != batch.source_file or batch.known_by == "bytes_once"):
            return earlier
    return None
