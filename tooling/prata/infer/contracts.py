"""`infer`: from files or a landed entity to a draft contract."""

import glob
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from prata.bronze import store
from prata.bronze.ingest import ingest_entities
from prata.bronze.manifest import Manifest
from prata.contract.authoring import Edit, NewEntity, add_entities, add_flat_file, contract_text, flat_file_text
from prata.contract.entities import MAX_NAME_LENGTH
from prata.contract.identity import parse_identity
from prata.contract.load import load_project_contracts, parse_contracts
from prata.contract.model import Contracts, Entity, FileSource
from prata.contract.naming import snake_case
from prata.contract.passwords import redact
from prata.contract.suggest import suggestion
from prata.contract.writing import Keys
from prata.infer.drafting import doubts, technical_keys
from prata.infer.findings import Findings, examine_batches
from prata.infer.scratch import with_scratch_bronze
from prata.project import Project
from prata.support.errors import DataError, ExitStatus, RetryableError, UsageError

_PLACEHOLDER = "Domain_Source"
_ONE_FILE = "# `path` names one file. If later deliveries have other names, make it a folder or a glob.\n"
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
    return _from_files(project, _source_path(project, subject, contracts), write, name)


def _from_entity(project: Project, entity: Entity, write: str | None) -> Draft:
    if write is not None and entity.rules:
        raise UsageError(f"{entity.place}: `{entity.id}` has technical keys already. Run without --write to compare.")
    if write and _stem(write).lower() != PurePosixPath(entity.place.file).stem.lower():
        raise UsageError(f"`{entity.id}` belongs to {entity.place.file}. Give --write that name, or none.")
    findings = _examine(project, entity, _current_batches(store.read_manifests(project, entity)))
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
    files = {f"contracts/{stem}.yml": contract_text(config, [bare]).encode()}
    alone = parse_contracts(files, project.settings.locale, project.settings.timezone)
    _checked(Edit(files, alone.problems))
    findings = _examine(project, alone.entities[0], ())
    has_conventions = any(column.type.kind not in ("string", "boolean") for column in findings.columns)
    reminder = _ONE_FILE if (project.root / path).is_file() else ""
    drafted = replace(bare, technical=reminder + technical_keys(findings, state_locale=has_conventions))
    written = _write(project, add_entities(project, stem, config, [drafted])) if write else ()
    return Draft(contract_text(config, [drafted]), doubts(findings), written)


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


def _examine(project: Project, entity: Entity, batches: Sequence[Manifest]) -> Findings:
    with tempfile.TemporaryDirectory(prefix="prata-infer-") as name:
        scratch = Path(name)
        bronze = project if batches else with_scratch_bronze(project, scratch)
        batches = batches or _land(bronze, entity)
        project.progress(f"trying types on {sum(batch.record_count for batch in batches):,} records")
        return examine_batches(bronze, entity, batches, scratch)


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
    return _current_batches(result.landed)
