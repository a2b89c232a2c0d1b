"""`scan` and `gate`."""

import sys
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument
from prata.cli.output import advise, complain, print_json, print_table, say
from prata.support.errors import ExitStatus

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@selection_argument
@format_option()
@pass_project
def scan(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Run Soda, profile, and load dbt's results into `meta`."""
    from prata import api

    result = api.scan(project, selection)
    columns = ("asset", "verdict", "current", "checks", "incidents", "owner")
    print_table(columns, ([getattr(verdict, name) for name in columns] for verdict in result.verdicts), output_format)
    if output_format == "table":
        for incident in result.incidents:
            say(f"{incident.activo or incident.origen}: {incident}", "yellow")
    for warning in result.warnings:
        complain(warning, "yellow")
    for problem in result.sending.problems:
        complain(problem.message)
    sys.exit(result.exit_status)


@click.command()
@click.argument("entity")
@click.option("--max-age", metavar="AGE", help="How old a Soda result may be, like 24h or 2d [max_age in prata.yml].")
@format_option()
@pass_project
def gate(project: "Project", entity: str, max_age: str | None, output_format: str) -> None:
    """Exit 0 only if ENTITY is promotable, current and green."""
    from prata import api
    from prata.contract.durations import parse_duration
    from prata.support.language import phrase

    result = api.gate(project, entity, None if max_age is None else parse_duration(max_age))
    translated = project.language.translated
    if output_format == "json":
        print_json(result)
    elif result.is_open:
        headline = phrase("{entity}: the gate is open: promotable, current and green", entity=result.entity)
        say(translated(headline), "green")
    else:
        headline = phrase("{entity}: the gate is closed", entity=result.entity)
        say("\n  - ".join(map(translated, [headline, *result.reasons])), "red")
        if any(reason.startswith(f"Schema of {result.entity}: warn") for reason in result.reasons):
            advice = phrase("A change of schema warns once. If it was meant, `prata scan` clears the warning.")
        else:
            advice = phrase("`prata status {entity}` says more.", entity=result.entity)
        advise(translated(advice))
    if not result.is_open:
        sys.exit(ExitStatus.NEEDS_A_PERSON)


COMMANDS = [scan, gate]
