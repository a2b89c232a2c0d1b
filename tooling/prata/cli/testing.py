"""`prata test`."""

import sys
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument
from prata.cli.output import print_json, say
from prata.support.errors import ExitStatus
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@selection_argument
@format_option("text", "json")
@pass_project
def test(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Try the contracts on their tests' fixtures."""
    from prata import api

    results = api.test(project, selection)
    failed = sum(bool(result.differences) for result in results)
    if output_format == "json":
        print_json(results)
    elif results:
        for result in results:
            if result.differences:
                say(f"{result.entity}: {result.name}: failed ({result.place})", "red")
            else:
                say(f"{result.entity}: {result.name}: passed")
            for line in (*result.differences, *result.notes):
                say(f"  {line}")
        say(f"{counted(len(results), 'test')}, {failed or 'none'} failed.")
    else:
        say("No entity has `tests`, so nothing was tried.", "yellow")
    sys.exit(ExitStatus.NEEDS_A_PERSON if failed else ExitStatus.DONE)


COMMANDS = [test]
