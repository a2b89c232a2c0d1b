"""From the names on a command line to entities."""

from collections.abc import Iterable, Sequence

from prata.contract.model import Entity
from prata.contract.suggest import suggestion
from prata.support.errors import UsageError


def select_entities(entities: Iterable[Entity], selection: Sequence[str]) -> tuple[Entity, ...]:
    """Each name is an entity, a schema or a domain. No name at all selects every entity."""
    candidates = tuple(entities)
    known = {name for entity in candidates for name in _names(entity)}
    for name in selection:
        if name.lower() not in known:
            raise UsageError(f"No entity or domain `{name}`. {_hint(name, candidates, known)}")
    wanted = {name.lower() for name in selection}
    return tuple(entity for entity in candidates if not wanted or wanted & _names(entity))


def find_entity(entities: Iterable[Entity], name: str) -> Entity:
    by_id = {entity.id: entity for entity in entities}
    if name.lower() not in by_id:
        raise UsageError(f"No entity `{name}`. {_hint(name, by_id.values(), by_id)}")
    return by_id[name.lower()]


def _names(entity: Entity) -> set[str]:
    return {entity.id, entity.schema, entity.domain}


def _hint(name: str, entities: Iterable[Entity], known: Iterable[str]) -> str:
    if named := [f"`{entity.id}`" for entity in entities if name.lower() in (entity.name, entity.model_name)]:
        return f"Did you mean {' or '.join(named)}?"
    return suggestion(name, sorted(known)) or "There are no contracts yet: `prata infer FILE` drafts one."
