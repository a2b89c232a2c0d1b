"""A part of an ODCS document that remembers what was carried, so that the rest can be listed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from prata.contract.document import Fields, Items, Text, as_boolean
from prata.contract.model import Place
from prata.support.errors import UsageError

T = TypeVar("T")
OUR_PROPERTY = "prata"
# Defaults of the standard: leaving these out loses nothing.
_SILENT = ("", "false", "-1")


@dataclass(frozen=True, order=True)
class Omission:
    place: Place
    what: str


class Element:
    def __init__(self, fields: Fields, path: str = "") -> None:
        self.fields, self.path = fields, path
        self._carried: set[str] = set()
        self._parts: dict[str, list[Element]] = {}

    def peek(self, key: str) -> Text | None:
        value = self.fields.get(key)
        return value if isinstance(value, Text) else None

    def carry(self, *keys: str) -> None:
        self._carried.update(keys)

    def text(self, key: str) -> str | None:
        return self.convert(key, str)

    def flag(self, key: str) -> bool:
        return bool(self.convert(key, as_boolean))

    def convert(self, key: str, converter: Callable[[str], T | None]) -> T | None:
        """A value that the converter refuses stays among the omissions."""
        value = self.peek(key)
        try:
            converted = None if value is None else converter(str(value))
        except (UsageError, ValueError, OverflowError):
            return None
        if converted is not None:
            self.carry(key)
        return converted

    def texts(self, key: str) -> list[Text] | None:
        value = self.fields.get(key)
        if not isinstance(value, Items) or not all(isinstance(item, Text) for item in value):
            return None
        self.carry(key)
        return [item for item in value if item.style or item not in ("null", "~", "")]

    def part(self, key: str) -> "Element":
        value = self.fields.get(key)
        if not isinstance(value, Fields):
            return Element(Fields(self.fields.at(key)))
        return self._parts.setdefault(key, [Element(value, f"{self.path}{key}.")])[0]

    def parts(self, key: str) -> list["Element"]:
        value = self.fields.get(key)
        if not isinstance(value, Items) or not all(isinstance(item, Fields) for item in value):
            return []
        if key not in self._parts:
            self._parts[key] = [Element(item, f"{self.path}{key}[{_label(item, n)}].") for n, item in enumerate(value)]
        return self._parts[key]

    def ours(self) -> Fields | None:
        """What `odcs export` put here because the standard has no field for it."""
        for custom in self.parts("customProperties"):
            if custom.peek("property") == OUR_PROPERTY and isinstance(value := custom.fields.get("value"), Fields):
                custom.carry("property", "value")
                return value
        return None

    def omissions(self) -> Iterator[Omission]:
        for key, value in self.fields.items():
            parts = self._parts.get(key, [])
            if any(part.is_used for part in parts):
                for part in parts:
                    yield from part.omissions() if part.is_used else [Omission(part.fields.place, part.path[:-1])]
            elif key not in self._carried and value and value not in _SILENT:
                yield Omission(self.fields.at(key), f"{self.path}{key}")

    @property
    def is_used(self) -> bool:
        return bool(self._carried) or any(part.is_used for parts in self._parts.values() for part in parts)


def _label(item: Fields, number: int) -> str:
    names = (item.get(key) for key in ("name", "property", "metric", "server"))
    return next((name for name in names if isinstance(name, Text)), str(number))
