"""`prata status` and `query`."""

from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument, utf8_text
from prata.cli.output import print_json, print_table, say
from prata.cli.pipeline import NO_CONTRACTS

if TYPE_CHECKING:
    from prata.operate.status import EntityStatus
    from prata.project import Project

_STATUS_COLUMNS = ("entity", "status", "rows", "loaded (UTC)", "pending", "quarantine", "ready", "verdict", "versions")


@click.command()
@selection_argument
@format_option()
@pass_project
def status(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Show loads, open quarantine and verdicts."""
    from prata import api

    found = api.status(project, selection)
    if output_format == "json":
        print_json(found)
        return
    if found.entities:
        print_table(_STATUS_COLUMNS, map(_status_row, found.entities))
    else:
        say(NO_CONTRACTS)
    for entity in found.entities:
        for problem in (*entity.missing, *entity.problems):
            say(f"{entity.entity}: {problem}", "red")
        for note in entity.notes:
            say(f"{entity.entity}: {note}", "yellow")
    for leftover in found.leftovers:
        say(f"Left over: {leftover}", "yellow")
    if found.unwatched:
        say(f"Nobody watches these (sin vigilancia); give each a check: {', '.join(found.unwatched)}", "yellow")
    for check in found.long_failing:
        say(f"Failing for six months; act on it or retire it: {check}", "yellow")


def _status_row(entity: "EntityStatus") -> tuple[object, ...]:
    versions = {entity.contract_version, entity.model_version, entity.table_version or entity.model_version}
    return (
        entity.entity,
        entity.status or "nothing landed",
        entity.rows,
        entity.loaded_at and entity.loaded_at.replace(microsecond=0),
        entity.pending_batches,
        entity.open_quarantine,
        "yes" if entity.ready else "no",
        entity.verdict and entity.verdict + ("" if entity.current else " (not current)"),
        entity.contract_version and ("agree" if len(versions) == 1 else "differ"),
    )


@click.command()
@click.argument("sql", type=utf8_text)
@format_option("table", "csv", "json")
@pass_project
def query(project: "Project", sql: str, output_format: str) -> None:
    """Run read-only SQL over Silver and Bronze."""
    from prata.operate.query import run_query

    table = run_query(project, sql)
    print_table(table.columns, table.rows, output_format)


COMMANDS = [status, query]
