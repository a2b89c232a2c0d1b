"""`prata reprocess` and `prata quarantine`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from prata.cli.options import format_option, pass_project, shared_options, utf8_text
from prata.cli.output import advise, print_table, say
from prata.cli.pipeline import print_summary
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.operate.reprocess import Repair
    from prata.project import Project

_reason = click.option("--reason", required=True, type=utf8_text, metavar="TEXT", help="Why; it stays on the record.")
_request_only = click.option("--request-only", is_flag=True, help="Leave the work to the next dbt build.")


@click.command()
@click.argument("entity")
@click.option("--batch", metavar="ID", help="One batch.")
@click.option(
    "--accept", is_flag=True, help="With --batch: let its valid rows in, over the reject limit or a hold rule."
)
@click.option("--all", "everything", is_flag=True, help="Every batch, in place.")
@click.option("--from", "start", metavar="T", help="The start of a window, included.")
@click.option("--to", "end", metavar="T", help="Its end, included.")
@click.option("--by", type=click.Choice(["ingestion", "update"]), help="What the window is of [ingestion, in UTC].")
@click.option("--rule-change", is_flag=True, help="Apply changed rules, even if they hold batches accepted before.")
@click.option("--quarantine", "corrected", metavar="FILE", type=Path, help="Records corrected in an export.")
@click.option("--rebuild", is_flag=True, help="All of Bronze into a new table.")
@_reason
@_request_only
@pass_project
def reprocess(
    project: "Project",
    entity: str,
    batch: str | None,
    accept: bool,
    everything: bool,
    start: str | None,
    end: str | None,
    by: Literal["ingestion", "update"] | None,
    rule_change: bool,
    corrected: Path | None,
    rebuild: bool,
    reason: str,
    request_only: bool,
) -> None:
    """Take batches or corrected records again."""
    from prata import api

    _finish(
        api.reprocess(
            project,
            entity,
            reason,
            batch=batch,
            accept=accept,
            all=everything,
            start=start,
            end=end,
            by=by,
            rule_change=rule_change,
            quarantine=corrected,
            rebuild=rebuild,
            request_only=request_only,
        )
    )


def _finish(repair: "Repair") -> None:
    say(repair.note)
    if repair.run:
        print_summary(repair.run)
    sys.exit(repair.exit_status)


@click.group()
@shared_options
def quarantine() -> None:
    """List, export or discard what is in quarantine."""


@quarantine.command("list")
@click.argument("entity")
@format_option()
@pass_project
def list_open(project: "Project", entity: str, output_format: str) -> None:
    """Count the open records by reason and column."""
    from prata import api
    from prata.control.tables import Control
    from prata.engines.connect import open_warehouse

    name = api.silver_entity(project, entity).id
    with open_warehouse(project, read_only=True) as warehouse:
        groups = Control(warehouse).open_quarantine()[name]
    if not groups and output_format == "table":
        say(f"{name}: nothing is open in quarantine.")
        return
    rows = [
        (group["reason"], group["field"], group["records"], group["held_batch"], group["message"]) for group in groups
    ]
    print_table(("reason", "column", "records", "held_batch", "message"), rows, output_format)
    if output_format == "table":
        advise("If the contract is at fault, edit it: `prata plan` shows what would leave quarantine.")
        if not all(group["held_batch"] for group in groups):
            advise(f"To see or correct the records: prata quarantine export {name} --out fix.xlsx")
        if any(group["held_batch"] for group in groups):
            advise(f"To withdraw a held batch: prata quarantine discard {name} --batch ID --reason TEXT")


@quarantine.command()
@click.argument("entity")
@click.option("--out", required=True, metavar="FILE", type=Path, help="A .xlsx or .csv file.")
@pass_project
def export(project: "Project", entity: str, out: Path) -> None:
    """Write the open records to a file, for correction."""
    from prata import api
    from prata.control.export import export_quarantine

    found = api.silver_entity(project, entity)
    count = export_quarantine(project, found, out)
    say(f"Wrote {counted(count, 'record')} to {out}.")
    if count:
        say(f"Correct them there, then: prata reprocess {found.id} --quarantine {out} --reason TEXT")


@quarantine.command()
@click.argument("entity")
@click.option("--batch", metavar="ID", help="A whole batch, held or processed.")
@click.option("--id", "ids", metavar="ID", multiple=True, help="A quarantine_id; may be repeated.")
@_reason
@_request_only
@pass_project
def discard(
    project: "Project", entity: str, batch: str | None, ids: tuple[str, ...], reason: str, request_only: bool
) -> None:
    """Withdraw records or a batch, on the record."""
    from prata import api
    from prata.operate import reprocess as repairs

    if (batch is None) == (not ids):
        raise click.UsageError("Give either --batch ID or --id ID.")
    _finish(
        repairs.discard(
            project,
            api.selected_entities(project),
            api.silver_entity(project, entity),
            batch,
            ids,
            reason,
            request_only,
        )
    )


COMMANDS = [reprocess, quarantine]
