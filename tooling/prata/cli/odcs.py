"""`prata odcs import` and `prata odcs export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project, shared_options
from prata.cli.output import say

if TYPE_CHECKING:
    from prata.project import Project


@click.group()
@shared_options
def odcs() -> None:
    """Exchange contracts in the Open Data Contract Standard v3."""


@odcs.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--as", "stem", metavar="Domain_Source", help="The contract to write [from the document].")
@pass_project
def import_(project: "Project", file: Path, stem: str | None) -> None:
    """Add FILE's tables to contracts/, and list what could not be carried."""
    from prata.odcs.importing import import_odcs

    imported = import_odcs(project, file if file.exists() else project.root / file, stem)
    say(f"Wrote {', '.join(imported.files)}: {', '.join(imported.entities)}", "green")
    say("Could not be carried:" if imported.omissions else "Everything was carried.")
    for omission in imported.omissions:
        say(f"  line {omission.place.line}: {omission.what}")
    for step in imported.to_do:
        say(step, "yellow")


@odcs.command()
@click.argument("entity")
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE", help="Write here, not to the screen."
)
@pass_project
def export(project: "Project", entity: str, out: Path | None) -> None:
    """Print ENTITY as an ODCS contract."""
    from prata.api import named_entity
    from prata.odcs.exporting import export_odcs

    document = export_odcs(named_entity(project, entity)).encode()
    if out:
        out.write_bytes(document)
        say(f"Wrote {out}")
    else:
        click.echo(document, nl=False)


COMMANDS = [odcs]
