"""What `validate` has to say of SodaCL: the contracts' checks, and users' own files."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from prata.contract.model import OWNER_TAG, Check, Entity, Place, Problem
from prata.contract.suggest import suggestion
from prata.project import Project
from prata.quality.sodacl.advice import attributes, findings
from prata.quality.sodacl.files import is_generated, project_path, read_text, users_check_files
from prata.quality.sodacl.parsed import Parsed

_NO_OWNER = (
    f"has no owner, so its alerts reach nobody. Give it `attributes: {{owner: TEAM}}`, or tag its table `{OWNER_TAG}`."
)


def check_problems(project: Project, entities: Sequence[Entity]) -> tuple[Problem, ...]:
    silver = [entity for entity in entities if entity.rules]
    problems = [
        Problem(entity.place, f"the checks of {entity.id} have no owner. Add `tags: {{{OWNER_TAG}: TEAM}}`.", "warning")
        for entity in silver
        if not entity.owner
    ]
    problems += [problem for entity in silver for check in entity.checks for problem in _in_contract(entity, check)]
    if files := users_check_files(project.root):
        problems += _in_files(project, silver, files)
    return tuple(sorted(dict.fromkeys(problems), key=lambda problem: problem.place))


@functools.lru_cache(maxsize=4096)
def _parse_entry(text: str) -> Parsed:
    # Soda is slow to import, and most projects have nothing for its parser.
    from prata.quality.sodacl.internals import empty_config, parse_sodacl

    return parse_sodacl(empty_config(), "checks for entity:\n" + indent(text, "  "), "contract")


def _in_contract(entity: Entity, check: Check) -> Iterator[Problem]:
    parsed = _parse_entry(check.text)
    yield from (Problem(check.place, message, severity) for _, message, severity in findings(parsed))
    shares_an_owner = any(re.match(r"- attributes:.*\bowner\b", other.text, re.DOTALL) for other in entity.checks)
    for each in parsed.checks:
        for message in _warnings(each.config, entity, has_owner=bool(entity.owner) or shares_an_owner):
            yield Problem(check.place, message, "warning")


def _in_files(project: Project, entities: Sequence[Entity], files: Sequence[Path]) -> Iterator[Problem]:
    from prata.quality.sodacl.internals import empty_config, parse_sodacl

    by_name = {name: entity for entity in entities for name in (entity.name, entity.model_name, entity.id)}
    owned_models = functools.cache(lambda: _owned_models(project))
    config = empty_config()
    for path in files:
        file = project_path(project.root, path)
        try:
            parsed = parse_sodacl(config, read_text(path), str(path))
        except UnicodeDecodeError as error:
            yield Problem(Place(file, error.object.count(b"\n", 0, error.start) + 1), "this is not UTF-8. Save it so.")
            continue
        yield from (Problem(Place(file, line), message, severity) for line, message, severity in findings(parsed))
        for check in parsed.checks:
            table, asset = _plain(check.table), _plain(attributes(check.config).get("asset") or check.table)
            if asset in by_name:
                has_owner = bool(by_name[asset].owner)
            elif check.config.source_header.startswith("for each"):
                has_owner = all(entity.owner for entity in entities)
            else:
                has_owner = asset.rpartition(".")[2] in owned_models()
            for message in _warnings(check.config, by_name.get(table), has_owner):
                yield Problem(Place(file, check.line), message, "warning")


def _plain(table: object) -> str:
    return ".".join(str(table or "").strip('"`').lower().split(".")[-2:])


def _warnings(config: Any, entity: Entity | None, has_owner: bool) -> Iterator[str]:
    if not has_owner and not attributes(config).get("owner"):
        yield f"`{config.source_line}` {_NO_OWNER}"
    is_hand_written = getattr(config, "metric_query", None) or getattr(config, "metric_expression", None)
    column = str(config.get_column_name() or "").strip('"`').lower()
    if entity and entity.rules and entity.rules.on_schema_drift != "evolve" and column and not is_hand_written:
        known = [each.name for each in entity.rules.columns]
        if column not in known and not column.startswith(("_metadata_", "$")):
            fix = suggestion(column, known)
            yield f"`{config.source_line}` cannot run: {entity.id} has no column `{column}`. {fix}"


def _owned_models(project: Project) -> set[str]:
    """Users' dbt models that name an owner. Read from their files, since dbt may not have run yet."""
    owned: set[str] = set()
    for folder in project.dbt_folders("model"):
        for path in (project.root / folder).rglob("*.*"):
            if not path.is_file() or is_generated(path):
                continue
            content = path.read_bytes()
            if path.suffix == ".sql" and re.search(rb"owner['\"]\s*:", content):
                owned.add(path.stem.lower())
            elif path.suffix in (".yml", ".yaml"):
                owned |= _owned_in_properties(content)
    return owned


def _owned_in_properties(content: bytes) -> set[str]:
    try:
        models = yaml.safe_load(content)["models"]
        return {str(model["name"]).lower() for model in models if _names_an_owner(model)}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):  # dbt reports what is wrong with its own files.
        return set()


def _names_an_owner(model: dict[str, Any]) -> bool:
    config = model.get("config") or {}
    meta = (model.get("meta") or {}) | (config.get("meta") or {})
    return bool(meta.get("owner") or meta.get(OWNER_TAG) or model.get("group") or config.get("group"))
