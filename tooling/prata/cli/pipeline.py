"""`prata run`, and the summary that it ends on."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from prata.cli.ingest import print_ingest
from prata.cli.options import format_option, pass_project, selection_argument
from prata.cli.output import complain, print_json, say
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.operate.run import EntityOutcome, RunResult
    from prata.privacy.purge import Purged
    from prata.project import Project

NO_CONTRACTS = "There are no contracts yet. `prata infer FILE --write Domain_Source` drafts one."


@click.command()
@selection_argument
@click.option("--no-generate", is_flag=True, help="Refuse stale generated files instead of writing them.")
@click.option("--verbose", "-v", is_flag=True, help="Show dbt's own log, which is always in logs/dbt.log.")
@format_option("text", "json")
@pass_project
def run(project: "Project", selection: tuple[str, ...], no_generate: bool, verbose: bool, output_format: str) -> None:
    """Validate, generate, ingest, build and scan."""
    from prata.dbt.head_start import head_start

    with head_start(project):
        from prata import api

        result = api.run(project, selection, generate=not no_generate, show_dbt_log=verbose)
    if output_format == "json":
        print_json(result)
    else:
        print_ingest(result.ingested)
        print_summary(result)
    sys.exit(result.exit_status)


def print_summary(result: "RunResult") -> None:
    """What needs attention first, and last one line for each entity."""
    for warning in (*result.scan.warnings, *(_of_purge(result.purged) if result.purged else ())):
        complain(warning, "yellow")
    for copy in result.scan.sending.changed:
        say(f"served {copy}")
    for unsent in result.scan.sending.problems:
        complain(unsent.message)
    entities = {outcome.status.entity for outcome in result.entities}
    for incident in result.scan.incidents:
        if incident.herramienta == "soda" and incident.activo not in entities:
            say(f"{incident.activo}: {incident}", "yellow")
    stopped = {each.entity for each in result.ingested if each.status}
    for outcome in result.entities:
        missing = () if outcome.status.entity in stopped else outcome.status.missing  # Or the ingest has just said it.
        for note in (*outcome.status.notes, *missing):
            say(f"{outcome.status.entity}: {note}", "yellow")
        for problem in outcome.status.problems:
            say(f"{outcome.status.entity}: {problem}", "red")
    for line in _dbt_trouble(result):
        say(line, "red")
    if not result.entities:
        say(NO_CONTRACTS)
        return
    say()
    width = max(map(len, entities))
    failed = [node for node in result.nodes if node.failed]
    at_fault = {name for node in failed for name in (node.parents if node.kind == "test" else [node.name])}
    for outcome in result.entities:
        name = outcome.status.entity
        is_unsent = name in result.scan.sending.unsent
        is_bad = bool(outcome.status.problems) or is_unsent or name in stopped or name.replace(".", "__") in at_fault
        line = _line(outcome) + (" | not at every destination" if is_unsent else "")
        say(f"{'FAIL' if is_bad else 'ok':4}  {name:{width}}  {line}", "red" if is_bad else None)


def _of_purge(purged: "Purged") -> list[str]:
    return [*purged.unfinished, *(f"Not reached by the erasure: {sentence}" for sentence in purged.not_reached)]


def _dbt_trouble(result: "RunResult") -> Iterator[str]:
    """Less what the entities' own problems already say."""
    explained = {outcome.status.entity.replace(".", "__") for outcome in result.entities if outcome.status.problems}
    for node in result.nodes:
        is_explained = node.name in explained or node.name.startswith("prata_no_held_batch")
        if node.failed and not is_explained:
            hint = (
                " `prata verify` shows what differs from a rebuild."
                if "prata" in node.tags and node.kind == "test"
                else ""
            )
            yield f"dbt {node.kind} {node.name} ({node.file}) failed: {node.message}{hint}"
    skipped = [
        n.name for n in result.nodes if n.status == "skipped" and n.kind == "model" and "prata_internal" not in n.tags
    ]
    if skipped:
        yield f"Not built, because of a failure upstream: {', '.join(skipped)}"


def _line(outcome: "EntityOutcome") -> str:
    status, work = outcome.status, outcome.work
    if status.contract_version is None:
        return "Bronze only"
    done = "nothing loaded" if status.problems else "nothing new"
    if work.batches:
        parts = f"{work.silver:,} accepted, {work.duplicate:,} duplicate, {work.quarantine:,} quarantined"
        if erased := work.bronze - work.silver - work.duplicate - work.quarantine:
            parts += f", {erased:,} erased"
        done = f"{counted(work.batches, 'batch', 'batches')}, {counted(work.bronze, 'record')}: {parts}"
    held = [f"{counted(status.held_batches, 'batch', 'batches')} held"] if status.held_batches else []
    verdict = [status.verdict] if status.verdict else []
    return " | ".join([done, *held, f"{counted(status.rows or 0, 'row')} in Silver", *verdict])


COMMANDS = [run]
