"""Whether a file is new, landed already, or a replacement, by what the manifests say."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from prata.bronze.manifest import Manifest
from prata.bronze.results import Skipped


class Deliveries:
    def __init__(self, manifests: Iterable[Manifest], settings: Mapping[str, str | int], is_full: bool) -> None:
        self._settings, self._is_full = settings, is_full
        self._latest: dict[str, Manifest] = {}
        self._by_hash: dict[str, list[Manifest]] = defaultdict(list)
        self._replaced: set[str | None] = set()
        self._discarded: set[str | None] = set()
        for manifest in manifests:
            self.add(manifest)

    def add(self, manifest: Manifest) -> None:
        if manifest.kind == "data":
            self._latest[manifest.source_file] = manifest
            self._by_hash[manifest.source_file_hash].append(manifest)
            self._replaced.add(manifest.parent_batch_id)
        elif manifest.kind == "discard" and manifest.whole_batch:
            self._discarded.add(manifest.parent_batch_id)

    def order(self, name: str) -> tuple[bool, str]:
        """Sorts by name, after the files that new settings send round again: those keep their first order."""
        latest = self._latest.get(name)
        return (False, latest.batch_id) if latest and latest.file_settings != self._settings else (True, name)

    def skip(self, name: str, file_hash: str) -> Skipped | None:
        for earlier in self._same_bytes(name, file_hash):
            is_this_file = earlier.source_file == name
            under = "" if is_this_file else f" from {earlier.source_file}"
            has_same_settings = earlier.file_settings == self._settings
            if earlier.batch_id in self._discarded and (is_this_file or has_same_settings):
                return Skipped(name, f"already landed{under} as batch {earlier.batch_id}, which was discarded", True)
            if has_same_settings:
                return Skipped(name, f"already landed{under} as batch {earlier.batch_id}", True)
        return None

    def parent(self, name: str, file_hash: str) -> str | None:
        """The batch that a file which is not skipped replaces."""
        if "as_of_format" in self._settings and name in self._latest:
            return self._latest[name].batch_id
        read_otherwise = (item.batch_id for item in self._same_bytes(name, file_hash))
        return next((batch_id for batch_id in read_otherwise if batch_id not in self._discarded), None)

    def _same_bytes(self, name: str, file_hash: str) -> list[Manifest]:
        """A snapshot says something new under another name or after other content; an increment does not."""
        latest = self._latest.get(name)
        own = [latest] if latest and latest.source_file_hash == file_hash else []
        others = [] if self._is_full else reversed(self._by_hash.get(file_hash, []))
        return [item for item in (*own, *others) if item.batch_id not in self._replaced]
