"""The files of `schemas/`, made from the keys: Yamale's, which `validate` uses, and JSON Schemas for editors."""

import json
from functools import cache
from typing import Any

import yaml

from prata.contract.document import Fields
from prata.contract.keys.config import LATEST, VERSIONS, config_keys
from prata.contract.keys.declaration import Key, section
from prata.contract.keys.entity import ASSERTIONS, ENTITY_KEYS, LOCATION_KEYS, TECHNICAL_KEYS
from prata.contract.keys.shapes import Json, Shape, list_of
from prata.contract.validators import make_schema
from prata.support.packaged import SCHEMAS

CONTRACT_FILE = "contract.schema.json"
FLAT_FILE = "entity.schema.json"
_FLAT = section("flat_file", TECHNICAL_KEYS | ASSERTIONS)


def _contract(version: str) -> Shape:
    names = (*LOCATION_KEYS, "tags") if version == "1.0" else (*TECHNICAL_KEYS, *LOCATION_KEYS)
    entities = list_of(section("entity", {name: ENTITY_KEYS[name] for name in names}), filled=True)
    about = "What holds for every entity of this file. Domain, source and country come from the file's name."
    keys = {
        "config": Key(section("config", config_keys(version)), about, required=True),
        "entities": Key(entities, "The tables that this source delivers.", required=True),
    }
    return section("contract", keys)


def yamale_text(whole: Shape, *others: Shape) -> str:
    """The first document is the keys of `whole`, and the second every section that it or `others` may include."""
    (_, top), *sections = (item for shape in (whole, *others) for item in shape.includes.items())
    return yaml.safe_dump_all([top, dict(sections)], sort_keys=False, width=1000)


def schema_files() -> dict[str, str]:
    """Each file's text, by its name under `schemas/`."""
    files, any_template = {}, Json()
    for version in reversed(VERSIONS):
        whole = _contract(version)
        files[f"contract-{version}.yml"] = yamale_text(whole, _FLAT) if version == LATEST else yamale_text(whole)
        config = {"properties": {"template_version": {"enum": [version, float(version)]}}}
        condition = {"properties": {"config": config | {"required": ["template_version"]}}, "required": ["config"]}
        any_template = {"if": condition, "then": whole.json, "else": any_template} if any_template else whole.json
    for name, title, schema in (
        (CONTRACT_FILE, "contract", any_template),
        (FLAT_FILE, "entity (flat file)", _FLAT.json),
    ):
        head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"prata {title}"}
        files[name] = json.dumps(head | schema, indent=2) + "\n"
    return files


@cache
def template_schema(version: str) -> Any:
    return make_schema((SCHEMAS / f"contract-{version}.yml").read_text(encoding="utf-8"))


def schema_of(contract: Fields) -> Any:
    """The schema of the template that the contract names, else of the latest."""
    config = contract.get("config")
    written = config.get("template_version") if isinstance(config, Fields) else None
    return template_schema(str(written) if written in VERSIONS else LATEST)


def flat_file_schema() -> Any:
    return template_schema(LATEST).includes["flat_file"]
