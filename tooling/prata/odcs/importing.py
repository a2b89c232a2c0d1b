"""`odcs import`: adds the tables of an ODCS document to the project's contracts."""

from dataclasses import dataclass
from pathlib import Path

from prata.contract.authoring import NewEntity, add_entities
from prata.contract.document import MAX_BYTES
from prata.contract.identity import parse_identity
from prata.contract.keys.entity import LOCATION_KEYS
from prata.contract.writing import Keys, to_yaml
from prata.odcs.elements import Omission
from prata.odcs.reading import translate
from prata.project import Project
from prata.support.errors import UsageError


@dataclass(frozen=True)
class Imported:
    files: tuple[str, ...]
    entities: tuple[str, ...]
    omissions: tuple[Omission, ...]
    """What the document says and the contract cannot."""
    to_do: tuple[str, ...]


def import_odcs(project: Project, file: Path, stem: str | None = None) -> Imported:
    """`stem` names the contract, in place of what the document suggests."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}. Give the path of an ODCS contract.") from None
    found = translate(str(file), content, stem)
    # What an entity refers to may be in a document that is imported next, so references do not stop the import.
    edit = add_entities(project, found.stem, found.config, [_new(_without_references(keys)) for keys in found.entities])
    if errors := [f"  {problem.message}" for problem in edit.problems if problem.severity == "error"]:
        raise UsageError("\n".join([f"{file} would not make a valid contract, so nothing was written:", *errors]))
    edit = add_entities(project, found.stem, found.config, [_new(keys) for keys in found.entities])
    schema = parse_identity(found.stem).schema
    return Imported(
        edit.write(project.root),
        tuple(f"{schema}.{keys['name']}" for keys in found.entities),
        found.omissions,
        (*found.to_do, *map(str, edit.problems)),
    )


def _new(keys: Keys) -> NewEntity:
    location = {key: keys[key] for key in LOCATION_KEYS if key in keys}
    return NewEntity(location, to_yaml({key: value for key, value in keys.items() if key not in location}))


def _without_references(keys: Keys) -> Keys:
    columns = keys.get("columns")
    if not isinstance(columns, dict) or not all(isinstance(rules, dict) for rules in columns.values()):
        return keys
    return keys | {"columns": {name: {**rules, "references": None} for name, rules in columns.items()}}
