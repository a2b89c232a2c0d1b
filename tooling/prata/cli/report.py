"""`prata report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project
from prata.cli.output import say
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="Where to write it [report.html, in the project]."
)
@pass_project
def report(project: "Project", out: Path | None) -> None:
    """Write one HTML page on every table's health."""
    from prata import api
    from prata.report.page import write_report

    written = write_report(project, api.selected_entities(project), out)
    say(f"{counted(written.tables, 'table')}, {written.needing_attention:,} needing attention.")
    say(f"The report is at {written.path}")


COMMANDS = [report]
