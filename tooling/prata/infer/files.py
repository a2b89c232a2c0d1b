"""From files to a draft: of one entity, or of one for each layout in a folder."""

from dataclasses import replace
from pathlib import Path

from prata.bronze.environment import expand_variables
from prata.contract.authoring import NewEntity
from prata.contract.naming import snake_case
from prata.infer.drafting import doubts, layout_keys, technical_keys
from prata.infer.drafts import Destination, Draft, entity_names
from prata.infer.file_names import dating, name_in_path
from prata.infer.folders import split_folder
from prata.infer.landing import examine
from prata.infer.layout import Undraftable, find_layout
from prata.infer.trials import Trials
from prata.infer.urls import COMMAND_LINE
from prata.project import Project
from prata.support.errors import DataError, UsageError

_ONE_FILE = "# `path` names one file. If later deliveries have other names, make it a folder or a glob.\n"
_WITH_SETTINGS = (
    "To draft with such a setting, write an entity with only `name`, `path` and `file`,"
    " and run `prata infer DOMAIN.ENTITY --write`."
)


def draft_files(project: Project, path: str, destination: Destination, name: str | None) -> Draft:
    local = _local(project, path)
    parts = split_folder(project, path, local) if local.is_dir() and not name else []
    names = entity_names([part.name for part in parts])
    bare = [NewEntity({"name": name, "path": part.path}, "") for name, part in zip(names, parts, strict=True)]
    with Trials(project) as trials:
        if bare[1:]:
            return _of_several(project, trials, destination, bare)
        (only,) = bare or [NewEntity({"name": snake_case(name or "") or name_in_path(path), "path": path}, "")]
        if not only.name:
            raise UsageError("The path does not suggest a name for the entity. Give one with --name.")
        destination.check([only])
        entity, found = _drafted(project, trials, destination, only)
    return destination.finish([entity], found)


def _local(project: Project, path: str) -> Path:
    return project.root / Path(expand_variables(path, COMMAND_LINE)).expanduser()


def _of_several(project: Project, trials: Trials, destination: Destination, parts: list[NewEntity]) -> Draft:
    """Files that cannot be drafted stop no others."""
    present = [f"{part.location['path']}: {why}." for part in parts if (why := destination.why_not(part))]
    new = [part for part in parts if not destination.why_not(part)]
    if new:
        destination.check(new)
    entities, found, unread = list[NewEntity](), list[str](), list[str]()
    for part in new:
        try:
            entity, own = _drafted(project, trials, destination, part)
        except DataError as error:
            unread.append(str(error).replace("\n", " "))
        else:
            entities.append(entity)
            found += [f"{destination.schema}.{entity.name}: {doubt}" for doubt in own]
    if not entities:
        raise (DataError if unread else UsageError)("\n  - ".join(["No file was drafted:", *unread, *present]))
    return destination.finish(entities, found, [*unread, *present])


def _drafted(
    project: Project, trials: Trials, destination: Destination, bare: NewEntity
) -> tuple[NewEntity, tuple[str, ...]]:
    try:
        layout = find_layout(trials.with_new_bronze(), destination.parsed([bare])[0])
        (entity,) = destination.parsed([replace(bare, technical=layout_keys(layout))])
        findings = examine(project, trials, entity, (), layout)
    except Undraftable as error:
        if "`file." not in str(error) or "recipes.md" in str(error):
            raise
        raise Undraftable(f"{error}\n{_WITH_SETTINGS}") from None
    is_one_file = _local(project, bare.location["path"]).is_file()
    form, doubt = (
        (None, None) if is_one_file else dating(_varying(findings.files, bare.location["path"]), entity.locale)
    )
    layout = replace(
        layout,
        keys=layout.keys | ({"as_of_format": form} if form else {}),
        doubts=layout.doubts + ((doubt,) if doubt else ()),
    )
    has_conventions = any(column.type.kind not in ("string", "boolean") for column in findings.columns)
    technical = (_ONE_FILE if is_one_file else "") + layout_keys(layout) + technical_keys(findings, has_conventions)
    return replace(bare, technical=technical), layout.doubts + doubts(findings)


def _varying(files: tuple[str, ...], path: str) -> list[str]:
    """A date in a folder that `path` itself names is the same for every delivery, and so dates none."""
    fixed = set(path.split("/"))
    return ["/".join(part for part in name.split("/") if part not in fixed) for name in files]
