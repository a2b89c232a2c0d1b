"""`prata ingest`."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument
from prata.cli.output import complain, print_json, say
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.bronze.results import IngestResult
    from prata.project import Project

_MOST_LINES = 10
_UNCHANGED = re.compile(r"already landed as batch \w+")  # Not a copy under another name, nor a discarded one.


@click.command()
@selection_argument
@format_option()
@pass_project
def ingest(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Land what is new in Bronze."""
    from prata import api
    from prata.bronze.results import worst_status

    results = api.ingest(project, selection)
    if output_format == "json":
        print_json(results)
    else:
        print_ingest(results)
    sys.exit(worst_status([result.status for result in results]))


def print_ingest(results: Sequence["IngestResult"]) -> None:
    """What landed and what was skipped, on standard output; problems, on standard error."""
    for result in results:
        _print_files(result)
    for problem in dict.fromkeys(problem for result in results for problem in result.problems):
        complain(problem.message, "red" if problem.status else "yellow")


def _print_files(result: "IngestResult") -> None:
    if len(result.landed) > _MOST_LINES:
        rows = sum(manifest.record_count for manifest in result.landed)
        say(f"{result.entity}: landed {len(result.landed):,} files, {counted(rows, 'row')}")
    else:
        for manifest in result.landed:
            replaces = f", in place of {manifest.parent_batch_id}" if manifest.parent_batch_id else ""
            rows_as = f"{counted(manifest.record_count, 'row')}, as batch {manifest.batch_id}"
            line = manifest.read_as.get("header_line", 1)
            header = f" (header on line {line})" if line != 1 else ""
            passed = ", ".join(f"{kind}: {count:,}" for kind, count in manifest.passed_over.items())
            others = f"; lines that are no records ({passed}) were passed over" if passed else ""
            say(f"{result.entity}: landed {manifest.source_file}{header}, {rows_as}{replaces}{others}")
    known = [item for item in result.skipped if item.is_routine]
    unchanged = [item for item in known if _UNCHANGED.fullmatch(item.why)]
    together = set(known if len(known) > _MOST_LINES else unchanged if unchanged[1:] else ())
    if together:
        names = f" ({', '.join(sorted(item.source_file for item in unchanged))})" if len(known) <= _MOST_LINES else ""
        say(f"{result.entity}: skipped {len(together):,} files: already landed{names}")
    for item in result.skipped:
        if item not in together:
            say(f"{result.entity}: skipped {item.source_file}: {item.why}", None if item.is_routine else "yellow")


COMMANDS = [ingest]
