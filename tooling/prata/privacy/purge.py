"""The last step of an erasure or an expiry: from rows that are gone to bytes that are."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from prata.contract.model import Entity
from prata.engines.connect import open_warehouse
from prata.engines.upkeep import Scope, keep_up
from prata.privacy import observations
from prata.privacy.downstream import Downstream, shadow_table
from prata.privacy.served import erase_from_former_table, erase_from_serving, under_former_names
from prata.privacy.traces import remove_traces
from prata.project import Project
from prata.quality.artifacts import load_dbt_artifacts
from prata.quality.assets import own_models
from prata.serve.sending import scrub_destinations
from prata.serve.served import serving_table


@dataclass(frozen=True)
class Purged:
    rebuilt: tuple[str, ...]
    """The users' models."""
    not_reached: tuple[str, ...]
    """What a person must see to."""
    unfinished: tuple[str, ...]
    """What failed. Until a call gives none, the erasure has not ended."""


def purge(project: Project, entities: Sequence[Entity], touched: Sequence[Entity]) -> Purged:
    """For the holder of the run lock, once the records are out of Bronze, Silver, quarantine and control.

    It needs no value and keeps no state, so the call that follows a kill does it all again.
    """
    if not touched:
        return Purged((), (), ())
    project.progress("removing every copy")
    current, downstream = {entity.id: entity for entity in entities}, Downstream(project, touched)
    with open_warehouse(project) as warehouse:
        load_dbt_artifacts(project, warehouse)  # Before they are written over.
        formers = under_former_names(warehouse, touched)
        copies = [entity for entity in (*touched, *formers) if entity.rules]
        erase_from_serving(project, warehouse, copies)
        unowned = warehouse.stored_tables() - current.keys() - own_models(warehouse)
        for former in (former for former in formers if former.id in unowned):
            erase_from_former_table(project, warehouse, former)
        not_reached = list(downstream.erase_in_place(warehouse))
    rebuilt, unfinished = downstream.rebuild()
    with open_warehouse(project) as warehouse:
        # A former name may be another entity's now, whose copy it is that a destination holds.
        described = list({each.id: current.get(each.id, each) for each in copies}.values())
        unfinished += [problem.message for problem in scrub_destinations(project, warehouse, described).problems]
        reached = {entity.id for entity in copies} | downstream.tables
        observations.forget_observations(warehouse, reached)
        not_reached += downstream.strangers(warehouse, [*entities, *formers])
        tables = {*reached, *observations.TABLES, *downstream.stored_failures(warehouse), "quarantine.records"}
        tables |= {name for entity in copies for name in (serving_table(entity), shadow_table(entity))}
        control = (name for name in warehouse.tables() if name.startswith("control."))
        tables |= {name for name in control if not name.startswith("control.shadow__")}
    remove_traces(project)
    not_reached += keep_up(project, Scope(tables, keep=timedelta())).passed_over
    return Purged(tuple(rebuilt), tuple(not_reached), tuple(unfinished))
