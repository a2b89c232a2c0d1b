"""`infer`: from files, a database or an entity to a draft contract."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from prata.bronze import store
from prata.contract.authoring import add_flat_file, flat_file_text
from prata.contract.load import load_project_contracts
from prata.contract.model import Contracts, DatabaseSource, Entity, FileSource
from prata.contract.passwords import VARIABLE, redact
from prata.contract.suggest import suggestion
from prata.contract.writing import to_yaml
from prata.infer.databases import draft_database, draft_from_catalog
from prata.infer.drafting import doubts, technical_keys
from prata.infer.drafts import Destination, Draft, checked, contract_stem
from prata.infer.files import draft_files
from prata.infer.landing import current_batches, examine
from prata.infer.layout import Layout, Undraftable, find_layout
from prata.infer.trials import Trials
from prata.infer.urls import database_url, sqlite_url
from prata.project import Project
from prata.support.errors import PrataError, UsageError


def infer_contract(
    project: Project,
    subject: str,
    write: str | None = None,
    name: str | None = None,
    tables: Sequence[str] = (),
    schema: str | None = None,
) -> Draft:
    """`subject` is a path, a URL or an entity. `write` is the contract's name, which for an entity may be empty."""
    if not subject.strip():
        raise UsageError("There is nothing to draft from. If it was a variable, set it, and put it in single quotes.")
    subject = re.sub(r"^\$(\w+)$", r"${\1}", subject)
    contracts = load_project_contracts(project)
    entity = next((item for item in contracts.entities if item.id == subject.lower()), None)
    url = None if entity else database_url(subject)
    path = "" if entity or url else _source_path(project, subject, contracts)
    if url := url or sqlite_url(project.root, path):
        return draft_database(project, url, Destination(project, contracts, write, url), tables, schema, name)
    if tables or schema:
        raise UsageError(
            "--tables and --schema are for a database's URL. To choose among files, give a glob in quotes."
        )
    if entity:
        return _from_entity(project, entity, write)
    return draft_files(project, path, Destination(project, contracts, write), name)


def _from_entity(project: Project, entity: Entity, write: str | None) -> Draft:
    if write is not None and entity.rules:
        raise UsageError(f"{entity.place}: `{entity.id}` has technical keys already. Run without --write to compare.")
    if write and contract_stem(write).lower() != PurePosixPath(entity.place.file).stem.lower():
        raise UsageError(f"`{entity.id}` belongs to {entity.place.file}. Give --write that name, or none.")
    technical, found = _technical_keys(project, entity)
    written = () if write is None else checked(add_flat_file(project, entity, technical)).write(project.root)
    return Draft(flat_file_text(technical), found, written, (entity.id,))


def _technical_keys(project: Project, entity: Entity) -> tuple[str, tuple[str, ...]]:
    batches, layout, source = current_batches(store.read_manifests(project, entity)), Layout(), entity.source
    has_rows = any(batch.record_count for batch in batches)
    if isinstance(source, DatabaseSource) and not has_rows and (drafted := draft_from_catalog(project, entity, source)):
        return drafted
    with Trials(project) as trials:
        if isinstance(source, FileSource):
            stored = source.settings.stored
            batches = [batch for batch in batches if batch.file_settings == stored]  # Others were read otherwise.
            try:
                layout = Layout() if entity.rules else find_layout(trials.with_new_bronze(), entity)
            except PrataError as error:
                if not batches or isinstance(error, Undraftable):  # What has landed needs no source at hand.
                    raise
        if layout.keys.keys() - {"records"}:  # That alone, landing finds by itself or asks for.
            needed = to_yaml({"file": layout.keys}).rstrip()
            raise Undraftable(
                f"{entity.place}: add this to `{entity.id}`, or what is right instead, and run again:\n{needed}"
            )
        findings = examine(project, trials, entity, batches, layout)
    return technical_keys(findings, state_locale=findings.locale != entity.locale), doubts(findings)


def _source_path(project: Project, subject: str, contracts: Contracts) -> str:
    """As a contract gives it: from the project's root where it is inside the project."""
    if "://" in subject or VARIABLE.search(subject):
        return subject
    for base in (Path.cwd(), project.root) if Path.cwd().is_relative_to(project.root) else (project.root, Path.cwd()):
        path = Path(os.path.normpath(base / Path(subject).expanduser()))
        if path.exists() or glob.glob(subject, root_dir=base, recursive=True):  # noqa: PTH207
            return (path.relative_to(project.root) if path.is_relative_to(project.root) else path).as_posix()
    otherwise = "Run `prata validate`: some contracts have errors." if contracts.errors else "Check the path."
    hint = suggestion(subject, [entity.id for entity in contracts.entities], otherwise)
    raise UsageError(f"`{redact(subject)}` is neither a file nor an entity. {hint}")
