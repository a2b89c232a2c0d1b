"""`prata infer`."""

from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project
from prata.cli.output import complain, say
from prata.support.errors import UsageError

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@click.argument("arguments", metavar="SOURCE", nargs=-1, required=True)
@click.option(
    "--write",
    is_flag=False,
    flag_value="",
    metavar="Domain_Source",
    help="Add the draft to this contract, instead of printing it. An entity needs no name here.",
)
@click.option("--name", metavar="NAME", help="Draft one entity, of this name [from the file's or the table's].")
@click.option("--tables", multiple=True, metavar="PATTERN...", help="Only these tables, like pedidos 'cli*' [all].")
@click.option("--schema", metavar="NAME", help="The database's schema [its default].")
@pass_project
def infer(
    project: "Project",
    arguments: tuple[str, ...],
    write: str | None,
    name: str | None,
    tables: tuple[str, ...],
    schema: str | None,
) -> None:
    """Draft a contract from data.

    SOURCE is a file, a folder, a glob in quotes, a database's URL as '${VARIABLE}', or an entity that stops at Bronze.
    """
    from prata.infer.contracts import infer_contract

    # To click, the patterns after the first are arguments.
    subject, *patterns = sorted(arguments, key=lambda text: not (text.startswith("$") or "://" in text))
    if patterns and not tables:
        raise UsageError("`prata infer` takes one source. Give the files' folder, or put the glob in quotes.")
    draft = infer_contract(project, subject, write, name, (*tables, *patterns), schema)
    if draft.written:
        say(f"Drafted {', '.join(draft.entities)}.")
        say(f"Wrote {', '.join(draft.written)}. Read it through, then run `prata run`.", "green")
    else:
        say(draft.text.rstrip("\n"))
    for heading, items in (("Could not decide:", draft.doubts), ("Left out:", draft.left_out)):
        if items:
            complain("\n  - ".join([heading, *items]), "yellow")


COMMANDS = [infer]
