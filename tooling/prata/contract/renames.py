"""Which entity is which, after `renamed_from`. A contract says only the last step, so `renames.lock` keeps them all."""

import hashlib
import itertools
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from prata.contract.findings import Findings
from prata.contract.identity import parse_former_name
from prata.contract.keys.entity import Entity, Origin
from prata.contract.keys.source import FileSource
from prata.contract.naming import snake_case
from prata.contract.problems import Place
from prata.contract.relations import Candidate
from prata.contract.suggest import suggestion
from prata.support.errors import UsageError

LOCK_FILE = "contracts/renames.lock"
_NOTICE = "# Written by prata: the first name, and so the Bronze, of each renamed entity. Commit it, and keep it.\n"
_SOUND = re.compile(r"\w+\.[\w-]+ [\w-]+ \w+/[\w-]+( \w+\.\w+)*")


@dataclass(frozen=True)
class Past:
    locked: Mapping[str, Origin]
    generated: Callable[[], Mapping[str, Origin]] = field(default=dict)
    """The entities that the latest `generate` saw, each as if it had never been renamed."""


def read_past(root: Path, findings: Findings) -> Past:
    path = root / LOCK_FILE
    return Past(parse_lock(path.read_bytes() if path.exists() else b"", findings), cache(partial(_generated, root)))


def parse_lock(content: bytes, findings: Findings) -> dict[str, Origin]:
    """An entity a line, so that branches merge."""
    locked: dict[str, Origin] = {}
    for number, line in enumerate(content.decode("utf-8-sig", errors="replace").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            try:
                fields = json.loads(line)
                name, origin = fields.pop("entity"), Origin(**fields | {"former": tuple(fields["former"])})
                is_sound = _SOUND.fullmatch(" ".join([origin.id, origin.source_system, origin.folder, *origin.former]))
            except (ValueError, KeyError, TypeError, AttributeError):
                is_sound = None
            if not is_sound or name in locked or origin.id in {other.id for other in locked.values()}:
                message = "this line is damaged, or repeats an entity. Restore the file from version control."
                findings.error(Place(LOCK_FILE, number), message)
            else:
                locked[name] = origin
    return locked


def lock_text(root: Path, entities: Sequence[Entity]) -> str | None:
    """None if the file is up to date. An entity that is gone keeps its line, as it may come back."""
    before = read_past(root, Findings()).locked
    present = {entity.origin.id for entity in entities}
    locked = {name: origin for name, origin in before.items() if origin.id not in present}
    locked |= {entity.id: entity.locked for entity in entities if entity.locked}
    lines = (json.dumps({"entity": name, **vars(locked[name])}, ensure_ascii=False) + "\n" for name in sorted(locked))
    return None if locked == before else _NOTICE + "".join(lines)


def _generated(root: Path) -> dict[str, Origin]:
    """From dbt's sources. Only they tell what a renamed contract's source was called."""
    import yaml

    found = {}
    try:
        folders = yaml.safe_load((root / "dbt_project.yml").read_bytes()).get("model-paths") or ["models"]
        for path in (root / folders[0] / "bronze").glob("*.yml"):
            for source in yaml.safe_load(path.read_bytes())["sources"]:
                if system := re.match(r"Bronze of ([\w-]+): ", source.get("description", "")):
                    schema = source["schema"].replace(f"_{snake_case(system[1])}", "", 1)
                    for name in (table["name"] for table in source["tables"]):
                        found[f"{schema}.{name}"] = Origin(f"{schema}.{name}", system[1], f"{source['schema']}/{name}")
    except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError):  # `generate` writes them again.
        pass
    return found


def with_origins(candidates: Sequence[Candidate], past: Past) -> list[Candidate]:
    if not past.locked and not any(candidate.entity.renamed_from for candidate in candidates):
        return list(candidates)
    origins = _Renames({candidate.entity.id: candidate for candidate in candidates}, past).origins()

    def placed(entity: Entity) -> Entity:
        origin = origins.get(entity.id)
        return replace(entity, locked=origin and replace(origin, contract=entity.bronze_schema, reads=_reads(entity)))

    return [replace(candidate, entity=placed(candidate.entity)) for candidate in candidates]


def _reads(entity: Entity) -> str:
    source = entity.source
    return hashlib.sha256(str(source.path if isinstance(source, FileSource) else source.query).encode()).hexdigest()[:8]


class _Renames:
    def __init__(self, candidates: Mapping[str, Candidate], past: Past) -> None:
        self._candidates, self._locked, self._generated = candidates, past.locked, past.generated
        self._entities = {name: candidate.entity for name, candidate in candidates.items()}
        said = {name: _said(entity) for name, entity in self._entities.items() if entity.renamed_from}
        self._new = {name: old for name, old in said.items() if not self._is_locked(self._entities[name], old.id)}
        self._left = {old.id for old in self._new.values()}
        self._origins: dict[str, Origin] = {}

    def _is_locked(self, entity: Entity, old: str) -> bool:
        """A swap is undone with the very same keys. Only what each of the two reads tells that."""
        own, other = self._locked.get(entity.id), self._locked.get(old)
        is_again = own and other and own.reads != _reads(entity) == other.reads
        return bool(own and own.former[-1:] == (old,) and not is_again)

    def origins(self) -> dict[str, Origin]:
        staying = self._entities.keys() - self._new.keys() - self._left
        self._origins = {name: origin for name, origin in self._locked.items() if name in staying}
        for name, old in self._new.items():
            try:
                origin = self._former(self._entities[name], old)
            except UsageError as error:
                self._candidates[name].findings.error(self._candidates[name].fields.at("renamed_from"), str(error))
            else:
                self._origins[name] = replace(origin, former=(*(n for n in origin.former if n != old.id), old.id))
        for name, entity in self._entities.items():
            if name not in self._origins and name not in self._new and (found := self._without_key(entity)):
                self._origins[name] = found
        return self._origins

    def _former(self, entity: Entity, old: Origin) -> Origin:
        generated, heir = self._generated(), self._entities.get(old.id)
        if twins := [name for name, other in self._new.items() if other.id == old.id and name != entity.id]:
            raise UsageError(f"{twins[0]} is renamed from {old.id} too. Keep the key on the one that is {old.id}.")
        if heir and heir is not entity and old.id not in self._new and _is_copy(heir, entity):
            raise UsageError(
                f"{old.id} is still at {heir.place}. Remove it there, or this key. To be a new entity under the"
                " old name, it needs a `path` or `query` of its own, and no `renamed_from`."
            )
        if old.id in self._locked:
            return self._locked[old.id]
        if old.id not in generated:
            if bearers := [name for name, origin in self._locked.items() if old.id in origin.former]:
                if bearers[0] == entity.id or self._is_gone(bearers[0]):
                    return self._locked[bearers[0]]
                raise UsageError(f"{old.id} has been renamed to {bearers[0]}. Name that one, or remove the key.")
            gone = sorted(generated.keys() - self._entities.keys() - self._left)
            if gone and not old.contract:
                raise UsageError(
                    f"there was no entity {old.id} when the project was last generated. {suggestion(old.id, gone)}"
                    " If it is older, write its contract's name before it, as in Financeiro_ERP.clientes."
                )
        origin = old if old.contract else generated.get(old.id, old)
        if origin.folder == entity.bronze_folder:
            raise UsageError(
                "this is the entity's own name. Write the one that it had. If only the contract's source was renamed,"
                " write the old contract's name before it, as in Financeiro_ERP.clientes."
            )
        return origin

    def _is_gone(self, name: str) -> bool:
        """Of a line in the lock: no contract has its entity, under any name."""
        is_taken = self._locked[name].id in {origin.id for origin in self._origins.values()}
        return not (is_taken or name in self._entities or name in self._left)

    def _without_key(self, entity: Entity) -> Origin | None:
        """A rename that is undone; or a new entity under an old name, which must not take the old one's Bronze."""
        for name, origin in self._locked.items():
            is_back = entity.id in origin.former and origin.contract == entity.bronze_schema
            if is_back and entity.id not in self._left and self._is_gone(name):
                return replace(origin, former=(*origin.former, name))
        others = [*self._locked.values(), *self._origins.values()]
        ids, folders = {other.id for other in others}, {other.folder for other in others}
        own = entity.origin
        numbered = (replace(own, id=f"{own.id}-{n}", folder=f"{own.folder}-{n}") for n in itertools.count(2))
        choices = itertools.chain([own], numbered)
        free = next(each for each in choices if each.id not in ids and each.folder not in folders)
        return free if free is not own or any(entity.id in other.former for other in others) else None


def _is_copy(one: Entity, other: Entity) -> bool:
    """Or it keeps the key of an earlier rename, and so says that it is the same entity."""
    return bool(one.renamed_from) or one.source == other.source


def _said(entity: Entity) -> Origin:
    """What `renamed_from` alone tells. Only a contract's name tells the source; else it is taken to be today's."""
    contract, schema, name = parse_former_name(entity.renamed_from or "")
    if contract:
        folder = f"{contract.bronze_schema}/{name}"
        return Origin(f"{contract.schema}.{name}", contract.source_system, folder, contract=contract.bronze_schema)
    schema = schema or entity.schema
    country = f"_{entity.country}" if entity.country and schema.endswith(f"_{entity.country}") else ""
    folder = f"{schema.removesuffix(country)}_{snake_case(entity.source_system)}{country}/{name}"
    return Origin(f"{schema}.{name}", entity.source_system, folder)
