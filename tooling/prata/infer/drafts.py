"""What `infer` gives, and how it enters the project's contracts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import PurePosixPath

from prata.contract.authoring import Edit, NewEntity, add_entities, contract_text
from prata.contract.entities import MAX_NAME_LENGTH
from prata.contract.identity import parse_identity
from prata.contract.load import parse_contracts
from prata.contract.model import Contracts, Entity, FileSource
from prata.contract.naming import snake_case
from prata.contract.writing import Keys
from prata.project import Project
from prata.support.errors import UsageError

_PLACEHOLDER = "Domain_Source"


@dataclass(frozen=True)
class Draft:
    text: str
    """A whole contract for a source; a flat file for an entity."""
    doubts: tuple[str, ...]
    """What could not be decided."""
    written: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """The tables and files that have no draft, and why."""


class Destination:
    """The contract that new entities are for. Unless it is named, it is only printed."""

    def __init__(self, project: Project, contracts: Contracts, write: str | None, url: str | None = None) -> None:
        if write == "":
            raise UsageError("--write needs the contract's name, like --write Vendas_Planilhas.")
        self._project, self._is_written, self._stem = project, bool(write), contract_stem(write or _PLACEHOLDER)
        identity = parse_identity(self._stem)
        self.schema = identity.schema
        self._config: Keys = {
            "source_type": "relational" if url else "file",
            "source_system": {"name": identity.source_system, **({"url": url} if url else {})},
        }
        self._taken = [entity for entity in contracts.entities if write and entity.schema == self.schema]
        self.present = [
            item for item in self._taken if PurePosixPath(item.place.file).stem.lower() == self._stem.lower()
        ]
        """The entities that the contract has already."""

    def why_not(self, bare: NewEntity) -> str | None:
        """A second call adds only what is new."""
        for entity in self.present:
            location = entity.source.path if isinstance(entity.source, FileSource) else entity.source.query
            if location == bare.location.get("path", bare.location.get("query")):
                return f"{entity.place} already has `{entity.id}` for it, and stays as it is"
        for entity in self._taken:
            if entity.name == bare.name:
                return f"{entity.place} already has `{entity.id}`, and stays as it is. Draft it alone, with --name"
        return None

    def check(self, bare: Sequence[NewEntity]) -> None:
        """Refuses now what would be refused after the work."""
        if self._is_written:
            checked(add_entities(self._project, self._stem, self._config, bare))

    def parsed(self, entities: Sequence[NewEntity]) -> tuple[Entity, ...]:
        files = {f"contracts/{self._stem}.yml": contract_text(self._config, entities).encode()}
        alone = parse_contracts(files, self._project.settings.locale, self._project.settings.timezone)
        checked(Edit(files, alone.problems))
        return alone.entities

    def finish(self, entities: Sequence[NewEntity], doubts: Iterable[str], left_out: Iterable[str] = ()) -> Draft:
        ids = tuple(f"{self.schema}.{entity.name}" for entity in entities)
        draft = Draft(contract_text(self._config, entities), tuple(doubts), (), ids, tuple(left_out))
        if not self._is_written:
            return draft
        edit = checked(add_entities(self._project, self._stem, self._config, entities))
        return replace(draft, written=edit.write(self._project.root))


def contract_stem(name: str) -> str:
    return re.sub(r"^contracts/|\.ya?ml$", "", name)


def checked(edit: Edit) -> Edit:
    if errors := [str(problem) for problem in edit.problems if problem.severity == "error"]:
        raise UsageError("\n".join(["The draft would not be valid, so nothing was written:", *errors]))
    return edit


def entity_names(wanted: Sequence[str]) -> list[str]:
    """Valid and distinct. Of two that reduce to one name, the one that is spelled so keeps it."""
    reduced = [snake_case(name)[:MAX_NAME_LENGTH].rstrip("_") or "unnamed" for name in wanted]
    names: dict[int, str] = {}
    given: set[str] = set()
    for place in sorted(range(len(wanted)), key=lambda place: wanted[place] != reduced[place]):
        name = reduced[place]
        numbered = (f"{name[: MAX_NAME_LENGTH - 5].rstrip('_')}_{number}" for number in count(2))
        names[place] = next(n for n in numbered if n not in given and n not in reduced) if name in given else name
        given.add(names[place])
    return [names[place] for place in range(len(wanted))]
