"""`prata init`, `validate` and `generate`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project
from prata.cli.output import complain, print_json, say
from prata.support.errors import ExitStatus
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.contract.model import Problem
    from prata.project import Project


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--locale", help="How the sources write numbers and dates, such as pt_BR.")
@click.option("--timezone", help="The zone of their timestamps, such as America/Sao_Paulo [UTC].")
@click.option("--example", is_flag=True, help="Add example contracts and files.")
def init(folder: Path, locale: str | None, timezone: str | None, example: bool) -> None:
    """Make a project, or add prata to a dbt project."""
    from prata.generate.scaffold import init_project

    scaffold = init_project(folder, locale, timezone, example)
    say(f"Added {counted(len(scaffold.added), 'file')} to {scaffold.root}, not counting the generated ones.")
    for advice in scaffold.advice:
        say(advice, "yellow")
    say(
        "Next, in that folder: "
        + ("prata run" if example else "prata infer FILE --write Domain_Source, then prata run")
    )


@click.command()
@format_option("text", "github", "json")
@pass_project
def validate(project: "Project", output_format: str) -> None:
    """List every problem of every contract."""
    from prata import api

    contracts = api.validate(project)
    if output_format == "json":
        print_json([{**vars(p.place), "severity": p.severity, "message": p.message} for p in contracts.problems])
    else:
        for problem in contracts.problems:
            if output_format == "github":
                say(_annotation(project, problem))
            else:
                say(str(problem), "red" if problem.severity == "error" else "yellow")
        errors, warnings = len(contracts.errors), len(contracts.problems) - len(contracts.errors)
        valid = counted(len(contracts.entities), "valid entity", "valid entities")
        say(f"{valid}, {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    sys.exit(ExitStatus.WRONG_CALL if contracts.errors else ExitStatus.DONE)


def _annotation(project: "Project", problem: "Problem") -> str:
    """A GitHub Actions workflow command. Its paths are from the repository's root."""
    checkout = next(
        (folder for folder in (project.root, *project.root.parents) if (folder / ".git").exists()), project.root
    )
    path = (project.root / problem.place.file).relative_to(checkout).as_posix()
    file, message = _escaped(path, "[%\r\n:,]"), _escaped(problem.message, "[%\r\n]")
    return f"::{problem.severity} file={file},line={problem.place.line}::{message}"


def _escaped(text: str, characters: str) -> str:
    return re.sub(characters, lambda found: f"%{ord(found[0]):02X}", text)


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a generated file is stale.")
@pass_project
def generate(project: "Project", check: bool) -> None:
    """Write the dbt models, tests and SodaCL."""
    from prata import api

    generation = api.generate(project, check)
    if not generation.changed:
        say("The generated files are fresh.")
    elif check:
        complain("These generated files are stale. Run `prata generate`.\n  " + "\n  ".join(generation.changed))
        sys.exit(ExitStatus.NEEDS_A_PERSON)
    else:
        for path in generation.changed:
            say(f"{'wrote' if path in generation.written else 'removed'} {path}")


COMMANDS = [init, validate, generate]
