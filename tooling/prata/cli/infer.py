"""`prata infer`."""

from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project
from prata.cli.output import complain, say

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@click.argument("subject", metavar="PATH_OR_ENTITY")
@click.option(
    "--write",
    is_flag=False,
    flag_value="",
    metavar="Domain_Source",
    help="Add the draft to this contract, instead of printing it. An entity needs no name here.",
)
@click.option("--name", metavar="NAME", help="The new entity's name [from the file's].")
@pass_project
def infer(project: "Project", subject: str, write: str | None, name: str | None) -> None:
    """Draft a contract from data.

    PATH_OR_ENTITY is a file, a folder, a glob in quotes, or an entity that stops at Bronze.
    """
    from prata.infer.contracts import infer_contract

    draft = infer_contract(project, subject, write, name)
    if draft.written:
        say(f"Wrote {', '.join(draft.written)}. Read it through, then run `prata run`.", "green")
    else:
        say(draft.text.rstrip("\n"))
    if draft.doubts:
        complain("\n".join(["Could not decide:", *(f"  - {doubt}" for doubt in draft.doubts)]), "yellow")


COMMANDS = [infer]
