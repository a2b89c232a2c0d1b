"""Bronze's record of erasures, and the key that their hashes are made with. docs/storage.md describes both."""

import hmac
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from prata.bronze import store
from prata.bronze.landed import Sighting
from prata.bronze.manifest import FORMAT_VERSION, Manifest
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock
from prata.support.errors import DataError, UsageError
from prata.support.privacy_key import KEY_SETTING, privacy_key

SEALED = "sealed:"
BLANKED = "blanked"
"""The record hash of a record that has lost cells."""
FOR_GOOD = "~"
"""Sorts after every batch id."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A request, or what one came to in an entity (a `finding`). No entry ever changes."""

    format_version: int = FORMAT_VERSION
    id: str
    kind: Literal["erasure", "lift", "expiry", "finding"]
    requested_at: str
    reason: str | None = None
    subject: str | None = None
    key_check: str | None = None
    value_count: int = 0
    values: Sequence[str] = ()
    until: Mapping[str, str] = field(default_factory=dict)
    """For a lift: the last batch of each Bronze folder that the block still covers."""
    retention: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    request: str | None = None
    folder: str | None = None
    table: str | None = None
    records: int = 0
    files: Sequence[str] = ()
    keys: Sequence[Sequence[str]] = ()
    """Pairs of a key's hash and that of the value which led to it."""
    readings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """How the subject and key columns were read, which those hashes depend on."""


class Erasures:
    """The entries, oldest first."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.entries = [_parsed(name, content) for name, content in sorted(store.read_erasures(project).items())]

    def add(self, **content: Any) -> Entry:
        number = int(self.entries[-1].id.partition("_")[0]) + 1 if self.entries else 1
        entry = Entry(id=f"{number:08}_{secrets.token_hex(4)}", requested_at=str(clock.now()), **content)
        stored = {name: value for name, value in vars(entry).items() if value}
        store.save_erasure(self._project, entry.id, json.dumps(stored, ensure_ascii=False).encode())
        self.entries.append(entry)
        return entry

    def blocks(self, subjects: Iterable[str], folder: str) -> dict[str, str]:
        """Each listed value's hash, with the last batch of that folder from which it is erased."""
        blocks: dict[str, str] = {}
        for entry in self.about(subjects):
            blocks |= dict.fromkeys(entry.values, entry.until.get(folder, "") if entry.kind == "lift" else FOR_GOOD)
        return blocks

    def about(self, subjects: Iterable[str]) -> list[Entry]:
        wanted = set(subjects)
        return [entry for entry in self.entries if entry.subject in wanted]

    def findings(self, folder: str | None = None) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "finding" and folder in (None, entry.folder)]

    def key(self, needed_by: str) -> "Key":
        key = Key(privacy_key("erasure", needed_by))
        key.check((entry.key_check for entry in self.entries), needed_by)
        return key


@dataclass(frozen=True, repr=False)
class Key:
    _bytes: bytes

    def seal(self, text: str) -> str:
        if text.startswith(SEALED):
            return text
        return SEALED + hmac.digest(self._bytes, b"seal " + text.encode(errors="surrogatepass"), "sha256").hex()

    @property
    def secret(self) -> str:
        """For the hashes that SQL makes. It is short enough to share one block of SHA-256 with a value."""
        return hmac.digest(self._bytes, b"search", "sha256")[:16].hex()

    @property
    def fingerprint(self) -> str:
        return hmac.digest(self._bytes, b"check", "sha256")[:16].hex()

    def check(self, fingerprints: Iterable[str | None], needed_by: str) -> None:
        if set(fingerprints) - {None, self.fingerprint}:
            raise UsageError(
                f"{needed_by} needs the key that the earlier erasures were made with, and {KEY_SETTING} is another."
                " Set it to that key."
            )


class Seals:
    """For a landing. Where a file's hash or name would give an erased value away, a manifest has a keyed hash."""

    def __init__(self, project: Project, entity: Entity, manifests: Iterable[Manifest]) -> None:
        self._project, self._entity = project, entity
        sealed = [item for item in manifests if item.source_file_hash.startswith(SEALED)]
        self._names = {item.source_file for item in sealed if item.source_file.startswith(SEALED)}
        self.stored = frozenset({item.source_file_hash for item in sealed} | self._names)

    @cached_property
    def key(self) -> Key:
        return self._erasures.key(f"{self._entity.id} has had people erased, so landing")

    @cached_property
    def _erasures(self) -> Erasures:
        return Erasures(self._project)

    def require_key(self) -> None:
        """Nothing may land that could not then be checked against the list."""
        subjects, folder = self._entity.subjects, self._entity.bronze_folder
        if self.stored or (subjects and FOR_GOOD in self._erasures.blocks(subjects, folder).values()):
            _ = self.key

    def as_stored(self, text: str) -> str:
        return sealed if self.stored and (sealed := self.key.seal(text)) in self.stored else text

    def present_names(self, names: Iterable[str]) -> dict[str, str]:
        """The files that sealed names stand for."""
        return {self.as_stored(name): name for name in names if self._is_sealed(name)}

    def in_hashes(self, hashes: Mapping[str, str]) -> dict[str, str]:
        """The cache of files' hashes, less what names a sealed file or stands for a batch that is no longer sealed."""
        return {
            entry: text
            for entry, text in hashes.items()
            if (text in self.stored or not text.startswith(SEALED)) and not self._starts_sealed(entry)
        }

    def in_sightings(self, sightings: Mapping[str, Sighting]) -> dict[str, Sighting]:
        return {
            name: seen._replace(former_names=[old for old in seen.former_names if not self._is_sealed(old)])
            for name, seen in sightings.items()
            if not self._is_sealed(name)
        }

    def _starts_sealed(self, entry: str) -> bool:
        names = (entry[:end] for end, character in enumerate(entry) if character == " ")
        return bool(self._names) and any(map(self._is_sealed, names))

    def _is_sealed(self, name: str) -> bool:
        return bool(self._names) and self.key.seal(name) in self._names


def _parsed(name: str, content: bytes) -> Entry:
    known = {item.name for item in fields(Entry)}
    try:
        entry = Entry(**{key: value for key, value in json.loads(content).items() if key in known})
    except (AttributeError, TypeError, ValueError):
        raise DataError(f"Bronze's .erasures/{name}.json is damaged. Restore it from a backup.") from None
    if entry.format_version > FORMAT_VERSION:
        raise UsageError(f"A newer prata wrote Bronze's .erasures/{name}.json. Upgrade prata.")
    return entry
