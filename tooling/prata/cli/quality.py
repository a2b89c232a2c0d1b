"""`scan` and `gate`."""

import sys
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument
from prata.cli.output import complain, print_json, print_table, say
from prata.errors import ExitStatus, UsageError

if TYPE_CHECKING:
    from prata.contract.model import Entity
    from prata.project import Project


def _entities(project: "Project") -> "tuple[Entity, ...]":
    from prata.contract.load import load_contracts

    contracts = load_contracts(project.root, project.settings.locale, project.settings.timezone)
    if contracts.errors:
        raise UsageError("\n".join(map(str, contracts.errors)))
    return contracts.entities


@click.command()
@selection_argument
@format_option()
@pass_project
def scan(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Run the Soda checks, profile, and load dbt's results into `meta`."""
    from prata.contract.selection import select_entities
    from prata.quality.scan import scan_project

    entities = _entities(project)
    result = scan_project(project, entities, select_entities(entities, selection) if selection else None)
    columns = ("asset", "verdict", "current", "checks", "incidents", "owner")
    print_table(columns, ([getattr(verdict, name) for name in columns] for verdict in result.verdicts), output_format)
    if output_format == "table":
        for incident in result.incidents:
            say(f"{incident.activo or incident.origen}: {incident}", "yellow")
    for warning in result.warnings:
        complain(warning, "yellow")


@click.command()
@click.argument("entity")
@click.option("--max-age", metavar="AGE", help="How old a Soda result may be, like 24h or 2d [max_age in prata.yml].")
@format_option()
@pass_project
def gate(project: "Project", entity: str, max_age: str | None, output_format: str) -> None:
    """Exit 0 only if ENTITY is promotable and its checks are current and green."""
    from prata.contract.durations import parse_duration
    from prata.contract.selection import find_entity
    from prata.quality.gate import check_gate

    age = None if max_age is None else parse_duration(max_age)
    result = check_gate(project, find_entity(_entities(project), entity), age)
    if output_format == "json":
        print_json(result)
    elif result.is_open:
        say(f"{result.entity}: the gate is open: promotable, current and green", "green")
    else:
        say("\n  - ".join([f"{result.entity}: the gate is closed", *result.reasons]), "red")
    if not result.is_open:
        sys.exit(ExitStatus.NEEDS_A_PERSON)


COMMANDS = [scan, gate]
