"""`prata plan`, `explain` and `verify`: the commands that run the rules and write nothing."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from prata.cli.options import format_option, pass_project, selection_argument, utf8_text
from prata.cli.output import print_json, say
from prata.support.errors import ExitStatus
from prata.support.plurals import counted

if TYPE_CHECKING:
    from prata.operate.plan import Plan
    from prata.project import Project


@click.command()
@selection_argument
@click.option("--against", metavar="GIT_REF", help="List the changes since that commit; needs no data.")
@click.option("--fail-on-breaking", is_flag=True, help="With --against: exit 1 if a change is breaking.")
@format_option("text", "json")
@pass_project
def plan(
    project: "Project", selection: tuple[str, ...], against: str | None, fail_on_breaking: bool, output_format: str
) -> None:
    """Show what the edited contracts would do."""
    from prata import api
    from prata.operate.plan import plan_entities

    if against is not None:
        is_breaking = _print_changes(project, selection, against, output_format)
        sys.exit(ExitStatus.NEEDS_A_PERSON if is_breaking and fail_on_breaking else ExitStatus.DONE)
    plans = plan_entities(project, api.selected_entities(project, selection))
    if output_format == "json":
        print_json(plans)
    else:
        for each in plans:
            say(f"{each.entity}: {_plan_heading(each)}")
            for line in _plan_lines(each):
                say(f"  {line}")
    sys.exit(ExitStatus.NEEDS_A_PERSON if any(each.error for each in plans) else ExitStatus.DONE)


def _print_changes(project: "Project", selection: tuple[str, ...], git_ref: str, output_format: str) -> bool:
    from prata import api
    from prata.contract.changes import breaking_changes

    chosen = {entity.id for entity in api.selected_entities(project, selection)}
    changes = breaking_changes(project.root, git_ref, project.settings.locale, project.settings.timezone)
    changes = tuple(change for change in changes if change.entity in chosen or not selection)
    breaking = sum(change.breaking for change in changes)
    if output_format == "json":
        print_json(changes)
    else:
        for change in changes:
            label = "breaking" if change.breaking else "safe"
            say(f"{change.place}: {label}: {change.entity}: {change.message}", "red" if change.breaking else None)
        say(f"{counted(len(changes), 'change')} since {git_ref}, {breaking or 'none'} breaking.")
    return bool(breaking)


def _plan_heading(plan: "Plan") -> str:
    if plan.error:
        return f"the load would fail: {plan.error}"
    rules = "a first load" if not plan.loaded_version else "the rules are the same"
    if plan.loaded_version not in (None, plan.contract_version):
        rules = f"the rules change ({plan.loaded_version} to {plan.contract_version}), so every batch is taken again"
    return f"{rules}; {_not_loaded(plan.pending_batches)}" if plan.pending_batches else rules


def _not_loaded(batches: int) -> str:
    return f"{counted(batches, 'batch', 'batches')} not loaded yet"


def _plan_lines(plan: "Plan") -> Iterator[str]:
    if plan.error:
        return
    if plan.read_again:
        names = ", ".join(plan.read_again[:5]) + (", ..." if plan.read_again[5:] else "")
        yield f"the `file` settings change, so {counted(len(plan.read_again), 'file')} would be read again: {names}"
    yield from (f"would not land again: {problem}" for problem in plan.unreadable)
    yield from (f"column {change}" for change in plan.column_changes)
    by_column = ", ".join(f"{name} in {count:,}" for name, count in plan.changed_by_column.items())
    rows = f"{plan.rows_added:,} added, {plan.rows_removed:,} removed, {plan.rows_changed:,} changed"
    yield f"rows: {rows}" + (f" ({by_column})" if by_column else "")
    for verb, movements in (("enter", plan.entering_quarantine), ("leave", plan.leaving_quarantine)):
        for moved in movements:
            yield f"would {verb} quarantine: {moved.records:,} {moved.reason}" + (
                f" in {moved.column}" if moved.column else ""
            )
    if plan.rows_with_warnings:
        yield "rows with a warning: " + ", ".join(f"{n:,} {name}" for name, n in plan.rows_with_warnings.items())
    yield from (f"would be held: {batch}" for batch in plan.held_batches)
    yield from (f"would be released: {batch}" for batch in plan.released_batches)
    if plan.warning:
        yield f"warning: {plan.warning}"
    if plan.downstream:
        yield f"downstream models: {', '.join(plan.downstream)}"
    if plan.needs_rule_change:
        yield f"`prata run` will refuse this. To go ahead: prata reprocess {plan.entity} --rule-change --reason TEXT"


@click.command(context_settings={"ignore_unknown_options": True})  # A key may be negative.
@click.argument("entity")
@click.argument("key", nargs=-1, required=True, type=utf8_text)
@format_option("text", "json")
@pass_project
def explain(project: "Project", entity: str, key: tuple[str, ...], output_format: str) -> None:
    """Tell what became of each Bronze row of a key."""
    from prata import api
    from prata.operate.explain import explain_keys

    events = explain_keys(project, api.silver_entity(project, entity), key)
    if output_format == "json":
        print_json(events)
        return
    for event in events:
        say(f"{event.file}{f':{event.line}' if event.line else ''}  {event.fate}: {event.why}")
        record = f"{json.dumps(event.record, ensure_ascii=False)}  " if event.record else ""
        say(f"    {record}batch {event.batch_id}")
    if not events:
        say(f"No Bronze row of {entity} has the key {', '.join(key)}.")


@click.command()
@selection_argument
@format_option("text", "json")
@pass_project
def verify(project: "Project", selection: tuple[str, ...], output_format: str) -> None:
    """Rebuild aside, and compare with Silver and its destinations."""
    from prata import api
    from prata.bronze.results import worst_status
    from prata.operate.verify import verify_entities

    results = verify_entities(project, api.selected_entities(project, selection))
    if output_format == "json":
        print_json(results)
    else:
        for result in results:
            pending = f" ({_not_loaded(result.pending_batches)})" if result.pending_batches else ""
            if result.is_bronze_at_fault:
                found = "\n  ".join(result.differences)
                say(f"{result.entity}: cannot be rebuilt from Bronze. Silver is left as it is.\n  {found}", "red")
            elif result.differences:
                say(f"{result.entity}: differs from a rebuild{pending}\n  " + "\n  ".join(result.differences), "red")
                say(f"  To repair it: prata reprocess {result.entity} --rebuild --reason TEXT")
            else:
                say(f"{result.entity}: equals a rebuild, and its counts reconcile{pending}")
            for problem in result.destinations:
                say(problem.message, "red")
    sys.exit(worst_status([result.exit_status for result in results]))


COMMANDS = [plan, explain, verify]
