"""Adds entities to a project's contracts. What is already there stays as it was typed."""

import codecs
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from prata.contract.document import Fields, UnreadableYaml, decode, read_document
from prata.contract.identity import parse_identity
from prata.contract.keys.config import LATEST
from prata.contract.load import FOLDER, parse_contracts, read_contract_files
from prata.contract.model import Contracts, Entity, Place, Problem
from prata.contract.naming import snake_case
from prata.contract.schemas import CONTRACT_FILE, FLAT_FILE, schema_of
from prata.contract.structure import check_structure
from prata.contract.writing import Keys, to_yaml
from prata.support.errors import UsageError
from prata.support.whole_files import replacing

if TYPE_CHECKING:
    from prata.project import Project


@dataclass(frozen=True)
class NewEntity:
    location: Keys
    """`name`, and `path` or `query`."""
    technical: str
    """Every other key, as YAML at no indentation."""

    @property
    def name(self) -> str:
        return str(self.location["name"])


@dataclass(frozen=True)
class Edit:
    files: Mapping[str, bytes]
    """New and changed files, from the project's root."""
    problems: tuple[Problem, ...]
    """What `validate` would say of them, and does not say now."""

    def write(self, root: Path) -> tuple[str, ...]:
        for name, content in self.files.items():
            with replacing((root / name).resolve()) as draft:
                draft.write_bytes(content)
        return tuple(self.files)


def contract_text(config: Keys, entities: Sequence[NewEntity]) -> str:
    head = to_yaml({"config": {"template_version": LATEST, **config}})
    items = "\n".join(_item(to_yaml(entity.location) + entity.technical, "  ") for entity in entities)
    return f"# yaml-language-server: $schema=../schemas/{CONTRACT_FILE}\n{head}entities:\n{items}"


def flat_file_text(technical: str) -> str:
    return f"# yaml-language-server: $schema=../../schemas/{FLAT_FILE}\n{technical}"


def add_entities(project: "Project", stem: str, config: Keys, entities: Sequence[NewEntity]) -> Edit:
    """`config` is used only if there is no contract `stem` yet."""
    identity = parse_identity(stem)
    files, _ = read_contract_files(project.root)
    before = _parse(project, files)
    taken = {entity.id: entity for entity in before.entities}
    for entity in entities:
        if other := taken.get(f"{identity.schema}.{entity.name}"):
            raise UsageError(f"{other.place} already has `{other.id}`, and stays as it is. Choose another name.")
    paths = map(PurePosixPath, files)
    main = next((path for path in paths if len(path.parts) == 2 and path.stem.lower() == stem.lower()), None)
    if main is None:
        changed = {f"{FOLDER}/{stem}.yml": contract_text(config, entities).encode()}
    else:
        changed = _extended(main, files[str(main)], config, entities)
    return _edit(project, files, changed, before)


def add_flat_file(project: "Project", entity: Entity, technical: str) -> Edit:
    files, _ = read_contract_files(project.root)
    name = _flat_file_of(entity, files) or f"{PurePosixPath(entity.place.file).with_suffix('')}/{entity.name}.yml"
    old = files.get(name)
    text = flat_file_text(technical) if old is None else f"{decode(old).rstrip()}\n{technical}"
    return _edit(project, files, {name: _encoded_like(old or b"", text)}, _parse(project, files))


def _flat_file_of(entity: Entity, files: Mapping[str, bytes]) -> str | None:
    folder = str(PurePosixPath(entity.place.file).with_suffix("")).lower()
    paths = map(PurePosixPath, files)
    return next(
        (str(path) for path in paths if str(path.parent).lower() == folder and snake_case(path.stem) == entity.name),
        None,
    )


def _parse(project: "Project", files: Mapping[str, bytes]) -> Contracts:
    return parse_contracts(files, project.settings.locale, project.settings.timezone)


def _edit(project: "Project", files: Mapping[str, bytes], changed: Mapping[str, bytes], before: Contracts) -> Edit:
    def anywhere(problem: Problem) -> Problem:
        return replace(problem, place=Place(problem.place.file))

    known = set(map(anywhere, before.problems))
    after = _parse(project, {**files, **changed})
    return Edit(changed, tuple(problem for problem in after.problems if anywhere(problem) not in known))


def _item(text: str, indentation: str) -> str:
    indented = textwrap.indent(text, f"{indentation}  ", lambda line: line != "\n")
    return f"{indentation}- {indented.lstrip(' ')}"


def _well_formed(main: PurePosixPath, content: bytes) -> Fields:
    with suppress(UnreadableYaml):
        document, problems = read_document(str(main), content)
        if isinstance(document, Fields) and not problems and not check_structure(document, schema_of(document)):
            return document
    raise UsageError(f"{main} has problems, so nothing was added to it. Mend what `prata validate` lists.")


def _extended(main: PurePosixPath, content: bytes, config: Keys, entities: Sequence[NewEntity]) -> dict[str, bytes]:
    document = _well_formed(main, content)
    if document["config"]["source_type"] != config["source_type"]:
        raise UsageError(f"{main} is not of `source_type: {config['source_type']}`. Choose another Domain_Source.")
    lines = re.split(r"\r\n?|\n", decode(content).rstrip("\r\n"))
    start = document.at("entities").line
    dash = re.match(r"( *)-(?: |$)", next((line for line in lines[start:] if re.match(r"\s*[^\s#]", line)), ""))
    if dash is None:
        raise UsageError(f"{main}:{start}: to have entities added, write `entities` with a `- ` line for each one.")
    end = next((n for n in range(start, len(lines)) if re.match(r"[^\s#-]|---", lines[n])), len(lines))
    inline = document["config"]["template_version"] == LATEST
    items = [_item(to_yaml(entity.location) + (entity.technical if inline else ""), dash[1]) for entity in entities]
    text = "\n".join([*lines[:end], "", "\n".join(items).removesuffix("\n"), *lines[end:], ""])
    flat = {
        f"{main.with_suffix('')}/{entity.name}.yml": flat_file_text(entity.technical).encode() for entity in entities
    }
    return {str(main): _encoded_like(content, text)} | ({} if inline else flat)


def _encoded_like(old: bytes, text: str) -> bytes:
    """In UTF-8, with the old file's line ends and mark."""
    lines = re.sub(r"\r?\n", "\r\n", text) if "\r\n" in decode(old) else text
    return (codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b"") + lines.encode()
