"""What the commands do with destinations. One that fails is a problem in the result, and the others go on."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import duckdb

from prata.bronze.results import worst_status
from prata.contract.model import Entity
from prata.engines.base import QueryError, Warehouse
from prata.project import Project
from prata.serve.base import VERDICTS, Destination
from prata.serve.destinations import open_destinations
from prata.serve.overtaken import overtaken
from prata.serve.served import Served, open_served, serving_table
from prata.serve.verdicts import ABSENT, BEHIND, CURRENT, merged, with_copy
from prata.support import clock
from prata.support.errors import DataError, ExitStatus, PrataError, RetryableError

_CATCHES_UP = "The next scan brings it up to date."
_OVERTAKEN = "it is from another warehouse's load, and this warehouse lacks part of Bronze, so it is left as it is."


@dataclass(frozen=True)
class Problem:
    message: str
    status: ExitStatus


@dataclass
class Sending:
    changed: list[str] = field(default_factory=list)
    """Each as `domain.entity at DESTINATION`."""
    problems: list[Problem] = field(default_factory=list)
    unsent: list[str] = field(default_factory=list)
    """The entities whose serving copy did not reach every destination."""

    @property
    def exit_status(self) -> ExitStatus:
        return worst_status([problem.status for problem in self.problems])


def send_to_destinations(
    project: Project,
    warehouse: Warehouse,
    entities: Sequence[Entity],
    scanned: Collection[str],
    fit: Collection[str],
    max_age: timedelta,
) -> Sending:
    """`entities` is all of them; `fit` are those scanned whose gate is open. A closed gate sends the last good data."""
    result = Sending()
    if not project.target_settings.serve_to:
        return result
    verdicts = warehouse.query(f"select * from {VERDICTS}").dicts()
    loads = {row["activo"]: row["ultima_carga"] for row in verdicts}
    published = {row["activo"]: row["cargado_en"] for row in _publications(warehouse)}
    served = [entity for entity in entities if entity.serve and entity.rules]
    with open_destinations(project) as destinations:
        reached = _reached(destinations, list(loads), result, _CATCHES_UP)
        ahead: dict[Destination, set[str]] = {}
        for destination, existing in reached.items():
            with _attempt(destination, VERDICTS, result, _CATCHES_UP):
                there = {name: load for name, load in _loads_at(destination).items() if name in existing}
                ahead[destination] = overtaken(project, warehouse, entities, loads, there)
        reached = {destination: reached[destination] for destination in ahead}
        sent: set[tuple[Destination, str]] = set()
        for copy in _copies(project, warehouse, [entity for entity in served if entity.id in scanned]):
            name = copy.entity.id
            for destination in reached:
                is_ahead = name in ahead[destination]
                with _attempt(destination, name, result, "`prata run` catches up." if is_ahead else _CATCHES_UP):
                    if is_ahead:
                        raise RetryableError(_OVERTAKEN)
                    if destination.send(copy):
                        result.changed.append(f"{name} at {destination.label}")
                    sent.add((destination, name))
            if any((destination, name) not in sent for destination in destinations):
                result.unsent.append(name)
        for destination, existing in reached.items():
            copies: dict[str, str | None] = dict.fromkeys((entity.id for entity in served), ABSENT)
            for name in loads:
                if (destination, name) in sent:
                    copies[name] = CURRENT if name in fit and published.get(name) == loads[name] else BEHIND
                elif name in existing and _is_ours(destination, name):
                    copies[name] = None if name in copies and name not in scanned else BEHIND
            with _attempt(destination, VERDICTS, result, _CATCHES_UP):
                left = {name: name in scanned and name not in fit for name in ahead[destination]}
                update = partial(merged, verdicts, copies, left, destination.owner, clock.now(), max_age)
                destination.update_verdicts(update)
    return result


def compare_destinations(
    project: Project, warehouse: Warehouse, entities: Sequence[Entity]
) -> dict[str, tuple[Problem, ...]]:
    """By entity, with each difference from its serving copy as a problem."""
    results = {}
    with open_destinations(project) as destinations:
        for copy in _copies(project, warehouse, [entity for entity in entities if entity.serve and destinations]):
            name = copy.entity.id
            results[name] = Sending()
            for destination in destinations:
                with _attempt(destination, name, results[name], "It was not compared."):
                    owner = destination.owner_of(name)
                    if owner is not None:
                        destination.check_owner(owner, "`prata scan` says how to take it over.")
                    if difference := "it is not there" if owner is None else destination.difference(copy):
                        raise DataError(f"{difference}. `prata scan` brings it up to date.")
    return {name: tuple(result.problems) for name, result in results.items()}


def scrub_destinations(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> Sending:
    """After an erasure, whatever the gate says. A table that cannot be made to equal its serving copy is emptied."""
    result, again = Sending(), "The erased data may still be there; the next run tries again."
    with open_destinations(project) as destinations:
        for destination, existing in _reached(destinations, [each.id for each in entities], result, again).items():
            for entity in (each for each in entities if each.id in existing):
                with _attempt(destination, entity.id, result, again):
                    if destination.owner_of(entity.id) == destination.owner:
                        _scrub(project, warehouse, destination, entity)
                        result.changed.append(f"{entity.id} at {destination.label}")
    return result


def drop_from_destinations(project: Project, name: str) -> Sending:
    """The table and its verdict, where this project and target made them. It is safe to repeat."""
    result, again = Sending(), "Run this again later."
    with open_destinations(project) as destinations:
        for destination, existing in _reached(destinations, [name], result, again).items():
            with _attempt(destination, name, result, again):
                if existing and destination.owner_of(name) == destination.owner:
                    destination.drop(name)
                    result.changed.append(f"{name} at {destination.label}")
                    _change_verdict(destination, name, None)
    return result


def _scrub(project: Project, warehouse: Warehouse, destination: Destination, entity: Entity) -> None:
    is_sent = False
    for copy in _copies(project, warehouse, [entity]):
        with suppress(DataError), destination.reaching():  # The next scan reports the refusal.
            destination.send(copy)
            is_sent = True
    if not is_sent:
        _change_verdict(destination, entity.id, BEHIND)
        destination.empty(entity.id)
    destination.scrub(entity.id)


def _change_verdict(destination: Destination, name: str, copy: str | None) -> None:
    with suppress(DataError):  # The verdicts there are not prata's, as each scan reports.
        destination.update_verdicts(partial(with_copy, name, copy, destination.owner))


def _loads_at(destination: Destination) -> dict[str, datetime | None]:
    """Of the tables that this project and target speak for."""
    with suppress(DataError), destination.reaching():  # Writing the verdicts reports it.
        ours = (row for row in destination.read_verdicts() if row["servido_por"] == destination.owner)
        return {row["activo"]: row["ultima_carga"] for row in ours}
    return {}


def _publications(warehouse: Warehouse) -> list[dict[str, Any]]:
    return warehouse.query("select * from meta.publicaciones").dicts()


def _copies(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> Iterator[Served]:
    """Of those that have a serving copy, one at a time."""
    existing = warehouse.tables() if entities else set()
    entities = [entity for entity in entities if serving_table(entity) in existing and entity.rules]
    masks = {row["activo"]: row.get("mascaras") for row in _publications(warehouse)} if entities else {}
    for entity in entities:
        with open_served(project, warehouse, entity, (masks.get(entity.id) or "").strip("{}")) as served:
            yield served


def _reached(
    destinations: Sequence[Destination], names: Collection[str], result: Sending, then: str
) -> dict[Destination, set[str]]:
    """Those that answer, each with the names that stand there."""
    reached = {}
    for destination in destinations:
        with _attempt(destination, None, result, then):
            reached[destination] = destination.existing(names)
    return reached


def _is_ours(destination: Destination, name: str) -> bool:
    """One that cannot be read counts as ours, which keeps it from standing as `apto`."""
    with suppress(PrataError), destination.reaching():
        return destination.owner_of(name) == destination.owner
    return True


@contextmanager
def _attempt(destination: Destination, name: str | None, result: Sending, then: str) -> Iterator[None]:
    """`then` follows the message of what may pass."""
    try:
        with destination.reaching():
            try:
                yield
            except (duckdb.Error, QueryError) as error:  # Its words may quote data.
                raise DataError(f"the serving copy could not be read ({str(error).partition(':')[0][:60]}).") from None
    except PrataError as error:
        subject = f"{name} at {destination.label}" if name else destination.label
        text = str(error) if str(error).startswith(subject) else f"{subject}: {error}"
        result.problems.append(Problem(f"{text} {then}" if error.status == ExitStatus.RETRY else text, error.status))
