"""`prata erase` and `prata expire`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prata.cli.options import pass_project, selection_argument, utf8_text
from prata.cli.output import complain, say
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.operate.erase import ErasureResult
    from prata.project import Project

_dry_run = click.option("--dry-run", is_flag=True, help="Say where the records are, and change nothing.")


@click.command()
@click.argument("subject")
@click.argument("values", nargs=-1, metavar="[VALUE]...", type=utf8_text)
@click.option("--from", "source", metavar="FILE", help="A value on each line. With -, or a VALUE of -, standard input.")
@click.option("--reason", type=utf8_text, metavar="TEXT", help="Why; it stays on the record.")
@click.option("--lift", is_flag=True, help="End the block, so that later deliveries may bring the person.")
@_dry_run
@pass_project
def erase(
    project: "Project",
    subject: str,
    values: tuple[str, ...],
    source: str | None,
    reason: str | None,
    lift: bool,
    dry_run: bool,
) -> None:
    """Remove a person from every layer, and keep them out."""
    from prata import api

    given = [value for value in values if value != "-"]
    for name in {source, "-" if "-" in values else None} - {None}:
        given += _lines(str(name))
    result = api.erase(project, subject, given, reason or "", dry_run=dry_run, lift=lift)
    if lift:
        say(f"The block is lifted ({result.erasure_id}). What was erased stays so, until it is delivered again.")
    _finish(result, "" if lift else "found" if dry_run else "erased")


def _lines(name: str) -> list[str]:
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        return content.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise click.UsageError(f"--from {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise click.UsageError(f"--from {name}: it is not UTF-8. Save it so, with a value on each line.") from None


@click.command()
@selection_argument
@_dry_run
@pass_project
def expire(project: "Project", selection: tuple[str, ...], dry_run: bool) -> None:
    """Remove the records that are older than their entity's retention."""
    from prata import api

    result = api.expire(project, selection, dry_run=dry_run)
    if not result.tables:
        say("No entity has a `retention`, so nothing expires.")
    _finish(result, "to expire" if dry_run else "expired")


def _finish(result: "ErasureResult", done: str) -> None:
    for table in result.tables if done else ():
        files = f", from {', '.join(table.files)}" if table.files and not result.erasure_id else ""
        say(f"{table.table}: {counted(table.records, 'record')} {done}{files}.")
    if result.erasure_id and any(table.records for table in result.tables):
        say(f"On the record as {result.erasure_id}, in control.erasures.")
    for problem in result.problems:
        complain(problem)
    if result.not_reached:
        say("Not reached:")
    for sentence in result.not_reached:
        say(f"  - {sentence}")
    sys.exit(result.exit_status)


COMMANDS = [erase, expire]
