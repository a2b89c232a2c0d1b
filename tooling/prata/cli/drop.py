"""`prata drop`."""

from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project, utf8_text
from prata.cli.output import advise, say

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@click.argument("entity", type=utf8_text)
@click.option("--reason", required=True, type=utf8_text, metavar="TEXT", help="Why; it stays on the record.")
@click.option("--bronze", is_flag=True, help="Delete its Bronze too, for good.")
@pass_project
def drop(project: "Project", entity: str, reason: str, bronze: bool) -> None:
    """Remove what is left of an entity, or of its old name."""
    from prata import api

    dropped = api.drop(project, entity, reason, bronze=bronze)
    say(f"{dropped.entity} is dropped" + (f": {', '.join(dropped.removed)}." if dropped.removed else "."))
    if dropped.kept_bronze:
        advise(f"Its Bronze stays, in {', '.join(dropped.kept_bronze)}. --bronze deletes it.")


COMMANDS = [drop]
