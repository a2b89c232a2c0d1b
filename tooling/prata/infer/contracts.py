"""`infer`: from files or a landed entity to a draft contract."""

import glob
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

from prata.bronze import store
from prata.bronze.ingest import ingest_entities
from prata.bronze.manifest import Manifest
from prata.contract.authoring import Edit, NewEntity, add_entities, add_flat_file, contract_text, flat_file_text
from prata.contract.entities import MAX_NAME_LENGTH
from prata.contract.identity import parse_identity
from prata.contract.load import load_project_contracts, parse_contracts
from prata.contract.model import Contracts, Entity, FileSource, Rules
from prata.contract.naming import snake_case
from prata.contract.passwords import redact
from prata.contract.suggest import suggestion
from prata.contract.writing import Keys, to_yaml
from prata.dbt.scratch import with_scratch_bronze
from prata.infer.drafting import doubts, layout_keys, technical_keys
from prata.infer.findings import Findings, examine_batches
from prata.infer.layout import Layout, Undraftable, find_layout
from prata.project import Project
from prata.support.errors import DataError, ExitStatus, PrataError, RetryableError, UsageError

_PLACEHOLDER = "Domain_Source"
_ONE_FILE = "# `path` names one file. If later deliveries have other names, make it a folder or a glob.\n"
_WITH_SETTINGS = (
    "To draft with such a setting, write an entity with only `name`, `path` and `file`,"
    " and run `prata infer DOMAIN.ENTITY --write`."
)
_ERRORS = {ExitStatus.RETRY: RetryableError, ExitStatus.WRONG_CALL: UsageError}


@dataclass(frozen=True)
class Draft:
    text: str
    """A whole contract for files; a flat file for an entity."""
    doubts: tuple[str, ...]
    """What could not be decided."""
    written: tuple[str, ...] = ()


def infer_contract(project: Project, subject: str, write: str | None = None, name: str | None = None) -> Draft:
    """`subject` is a path or an entity. `write` is the contract's name, which for an entity may be empty."""
    contracts = load_project_contracts(project)
    entity = next((item for item in contracts.entities if item.id == subject.lower()), None)
    if entity:
        return _from_entity(project, entity, write)
    try:
        return _from_files(project, _source_path(project, subject, contracts), write, name)
    except Undraftable as error:
        if "`file." not in str(error) or "recipes.md" in str(error):
            raise
        raise Undraftable(f"{error}\n{_WITH_SETTINGS}") from None


def _from_entity(project: Project, entity: Entity, write: str | None) -> Draft:
    if write is not None and entity.rules:
        raise UsageError(f"{entity.place}: `{entity.id}` has technical keys already. Run without --write to compare.")
    if write and _stem(write).lower() != PurePosixPath(entity.place.file).stem.lower():
        raise UsageError(f"`{entity.id}` belongs to {entity.place.file}. Give --write that name, or none.")
    batches, layout = _current_batches(store.read_manifests(project, entity)), Layout()
    if isinstance(entity.source, FileSource):
        stored = entity.source.settings.stored
        batches = [batch for batch in batches if batch.file_settings == stored]  # Others were read otherwise.
        try:
            layout = Layout() if entity.rules else _layout(project, entity)
        except PrataError as error:
            if not batches or isinstance(error, Undraftable):  # What has landed needs no source at hand.
                raise
    if layout.keys.keys() - {"records"}:  # That alone, landing finds by itself or asks for.
        needed = to_yaml({"file": layout.keys}).rstrip()
        raise Undraftable(
            f"{entity.place}: add this to `{entity.id}`, or what is right instead, and run again:\n{needed}"
        )
    findings = _examine(project, entity, batches, layout)
    technical = technical_keys(findings, state_locale=findings.locale != entity.locale)
    written = () if write is None else _write(project, add_flat_file(project, entity, technical))
    return Draft(flat_file_text(technical), doubts(findings), written)


def _from_files(project: Project, path: str, write: str | None, name: str | None) -> Draft:
    if write == "":
        raise UsageError("--write needs the contract's name, like --write Vendas_Planilhas.")
    stem = _stem(write or _PLACEHOLDER)
    config: Keys = {"source_type": "file", "source_system": {"name": parse_identity(stem).source_system}}
    bare = NewEntity({"name": snake_case(name or "") or _entity_name(path), "path": path}, "")
    if write:  # Refuses now what would be refused after the work.
        _checked(add_entities(project, stem, config, [bare]))

    def parsed(technical: str) -> Entity:
        files = {f"contracts/{stem}.yml": contract_text(config, [replace(bare, technical=technical)]).encode()}
        alone = parse_contracts(files, project.settings.locale, project.settings.timezone)
        _checked(Edit(files, alone.problems))
        return alone.entities[0]

    layout = _layout(project, parsed(""))
    findings = _examine(project, parsed(layout_keys(layout)), (), layout)
    has_conventions = any(column.type.kind not in ("string", "boolean") for column in findings.columns)
    reminder = _ONE_FILE if (project.root / path).is_file() else ""
    drafted = replace(bare, technical=reminder + layout_keys(layout) + technical_keys(findings, has_conventions))
    written = _write(project, add_entities(project, stem, config, [drafted])) if write else ()
    return Draft(contract_text(config, [drafted]), layout.doubts + doubts(findings), written)


def _layout(project: Project, entity: Entity) -> Layout:
    with tempfile.TemporaryDirectory(prefix="prata-infer-") as name:
        return find_layout(with_scratch_bronze(project, Path(name)), entity)


def _stem(name: str) -> str:
    return re.sub(r"^contracts/|\.ya?ml$", "", name)


def _checked(edit: Edit) -> Edit:
    if errors := [str(problem) for problem in edit.problems if problem.severity == "error"]:
        raise UsageError("\n".join(["The draft would not be valid, so nothing was written:", *errors]))
    return edit


def _write(project: Project, edit: Edit) -> tuple[str, ...]:
    return _checked(edit).write(project.root)


def _source_path(project: Project, subject: str, contracts: Contracts) -> str:
    """As a contract gives it: from the project's root where it is inside the project."""
    if "://" in subject:
        return subject
    for base in (Path.cwd(), project.root) if Path.cwd().is_relative_to(project.root) else (project.root, Path.cwd()):
        path = Path(os.path.normpath(base / Path(subject).expanduser()))
        if path.exists() or glob.glob(subject, root_dir=base, recursive=True):  # noqa: PTH207
            return (path.relative_to(project.root) if path.is_relative_to(project.root) else path).as_posix()
    otherwise = "Run `prata validate`: some contracts have errors." if contracts.errors else "Check the path."
    hint = suggestion(subject, [entity.id for entity in contracts.entities], otherwise)
    raise UsageError(f"`{redact(subject)}` is neither a file nor an entity. {hint}")


def _entity_name(path: str) -> str:
    """The file's name without its date or number, else its folder's."""
    for part in reversed(PurePosixPath(path).parts):
        stem = re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", part)
        if name := re.sub(r"^(\d+(_|$))+|(_\d+)+$", "", snake_case(stem)):
            return name[:MAX_NAME_LENGTH].rstrip("_")
    raise UsageError(f"{path} does not suggest a name for the entity. Give one with --name.")


def _current_batches(manifests: Sequence[Manifest]) -> list[Manifest]:
    """The data that was neither replaced nor discarded."""
    gone = {item.parent_batch_id for item in manifests if item.kind == "data" or item.whole_batch}
    return [item for item in manifests if item.kind == "data" and item.batch_id not in gone]


def _examine(project: Project, entity: Entity, batches: Sequence[Manifest], layout: Layout) -> Findings:
    with tempfile.TemporaryDirectory(prefix="prata-infer-") as name:
        scratch = Path(name)
        bronze = project if batches else with_scratch_bronze(project, scratch)
        batches = batches or _land(bronze, entity)
        project.progress(f"trying types on {sum(batch.record_count for batch in batches):,} records")
        findings = examine_batches(bronze, entity, batches, scratch)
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
    if not isinstance(entity.source, FileSource):
        raise UsageError(f"Nothing of `{entity.id}` has landed. Run `prata ingest {entity.id}` first.")
    (result,) = ingest_entities(project, [entity])
    if result.status:
        raise _ERRORS.get(result.status, DataError)("\n".join(problem.message for problem in result.problems))
    if not result.landed:
        reasons = "".join(f" {item.source_file}: {item.why}." for item in result.skipped)
        raise DataError(
            f"`{entity.source.path}` has no data to draft from.{reasons} Give a file with a header and rows."
        )
    batches = _current_batches(result.landed)
    shapes = {frozenset(column.name for column in item.columns): item.source_file for item in batches if item.columns}
    for (ours, name), (theirs, other) in pairwise(shapes.items()):
        if 3 * len(ours & theirs) < min(len(ours), len(theirs)):
            raise Undraftable(f"{name} and {other} share too few columns to be one table. Narrow the path to one kind.")
    return batches
