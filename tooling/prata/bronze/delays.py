"""Files that did not land in their turn: the place that is kept for each, and since when each has waited."""

import json
from collections.abc import Container
from contextlib import suppress
from datetime import datetime, timedelta

from prata.bronze import store
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock

_NOTE = ".delays.json"


class Delays:
    def __init__(self, project: Project, entity: Entity) -> None:
        self._project, self._entity = project, entity
        self._places: dict[str, tuple[datetime, str | None]] = {}
        self._since: dict[str, datetime] = {}
        with suppress(OSError, AttributeError, KeyError, TypeError, ValueError):
            stored = json.loads(store.read_note(project, entity, _NOTE) or b"{}")
            self._places = {name: (datetime.fromisoformat(at), only) for name, (at, only) in stored["places"].items()}
            self._since = {name: datetime.fromisoformat(since) for name, since in stored["waiting"].items()}
        self._saved = self._text()

    def place(self, name: str, file_hash: str | None) -> datetime | None:
        at, only = self._places.get(name, (None, None))
        return at if only in (None, file_hash) else None

    def keep_place(self, name: str, at: datetime, only: str | None) -> None:
        """With `only`, for the bytes of that hash alone."""
        self._places[name] = (at, only)

    def waited(self, name: str) -> timedelta:
        now = clock.now()
        return now - self._since.setdefault(name, now)

    def keep_only(self, names: Container[str]) -> None:
        self._places = {name: place for name, place in self._places.items() if name in names}
        self._since = {name: since for name, since in self._since.items() if name in names}

    def save(self) -> None:
        if (text := self._text()) != self._saved:
            with suppress(OSError):  # Where Bronze cannot be written, no later file lands either.
                store.write_note(self._project, self._entity, _NOTE, text.encode())
                self._saved = text

    def _text(self) -> str:
        return json.dumps({"places": self._places, "waiting": self._since}, default=str)
