"""Lands files or an extract in a throwaway Bronze, unless they have landed, and examines them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from prata.bronze.ingest import ingest_entities
from prata.bronze.manifest import Manifest
from prata.contract.model import DatabaseSource, Entity, FileSource, Rules
from prata.infer.findings import Findings, examine_batches
from prata.infer.layout import Layout, Undraftable
from prata.infer.trials import Trials
from prata.project import Project
from prata.support.errors import DataError, ExitStatus, RetryableError, UsageError

_ERRORS = {ExitStatus.RETRY: RetryableError, ExitStatus.WRONG_CALL: UsageError}


def current_batches(manifests: Sequence[Manifest]) -> list[Manifest]:
    """The data that was neither replaced nor discarded."""
    gone = {item.parent_batch_id for item in manifests if item.kind == "data" or item.whole_batch}
    return [item for item in manifests if item.kind == "data" and item.batch_id not in gone]


def examine(project: Project, trials: Trials, entity: Entity, batches: Sequence[Manifest], layout: Layout) -> Findings:
    bronze = project if batches else trials.with_new_bronze()
    batches = batches or _land(bronze, entity)
    project.progress(f"trying types on {sum(batch.record_count for batch in batches):,} records")
    findings = examine_batches(bronze, entity, batches, trials)
    _refuse_misread(findings, batches[0].source_file)
    return replace(findings, key_choice=findings.key_choice.only_suggested()) if layout.is_part else findings


def _refuse_misread(findings: Findings, name: str) -> None:
    """A draft loads the data that it came from, within the usual `max_reject_percent`."""
    total, garbled = findings.records + findings.malformed, max(column.rejected for column in findings.columns)
    if 100 * (findings.malformed + garbled) <= Rules(()).max_reject_percent * total:
        return
    if garbled > findings.malformed:
        raise Undraftable(
            f"{name} cannot be drafted: {garbled:,} of {total:,} records have lost characters (U+FFFD)."
            " Set `file.encoding`, or have it sent again."
        )
    raise Undraftable(
        f"{name} cannot be drafted: {findings.malformed:,} of {total:,} records do not fit the columns found, so it is"
        " likely misread. Set `file.delimiter` or `file.header_line`; for several kinds of line, `file.record_types`;"
        " in XML and JSON, `file.records` and `file.columns`."
    )


def _land(project: Project, entity: Entity) -> Sequence[Manifest]:
    if isinstance(entity.source, DatabaseSource):  # A full extract lands even if it is empty, and has the columns.
        entity = replace(entity, load_type="full")
    (result,) = ingest_entities(project, [entity])
    if result.status:
        raise _ERRORS.get(result.status, DataError)("\n".join(problem.message for problem in result.problems))
    if not result.landed and isinstance(entity.source, FileSource):
        reasons = "".join(f" {item.source_file}: {item.why}." for item in result.skipped)
        raise DataError(
            f"`{entity.source.path}` has no data to draft from.{reasons} Give a file with a header and rows."
        )
    batches = current_batches(result.landed)
    shapes = {frozenset(column.name for column in item.columns): item.source_file for item in batches if item.columns}
    for (ours, name), (theirs, other) in pairwise(shapes.items()):
        if 3 * len(ours & theirs) < min(len(ours), len(theirs)):
            raise Undraftable(f"{name} and {other} share too few columns to be one table. Narrow the path to one kind.")
    return batches
