"""`prata maintain`."""

from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project
from prata.cli.output import complain, print_json, say
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.project import Project


@click.command()
@click.option("--keep", metavar="AGE", help="How far back snapshots stay readable; 0s leaves no deleted byte [7d].")
@format_option()
@pass_project
def maintain(project: "Project", keep: str | None, output_format: str) -> None:
    """Compact the warehouse, and expire its old snapshots."""
    from prata import api
    from prata.contract.durations import parse_duration

    done = api.maintain(project) if keep is None else api.maintain(project, parse_duration(keep))
    if output_format == "json":
        print_json(done)
        return
    say(
        f"The tables were in {counted(done.files_before, 'file')} ({done.bytes_before / 1e6:,.1f} MB), and are in"
        f" {done.files_after:,} ({done.bytes_after / 1e6:,.1f} MB)."
        f" {counted(done.snapshots_expired, 'snapshot')} expired."
    )
    for place in done.passed_over:
        complain(f"Not reached: {place}", "yellow")


COMMANDS = [maintain]
