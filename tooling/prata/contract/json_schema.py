"""JSON Schemas for editors, derived from the Yamale schemas."""

import json
from typing import Any

from prata.contract import templates
from prata.contract.vocabulary import DESCRIPTIONS

CONTRACT_FILE = "contract.schema.json"
FLAT_FILE = "entity.schema.json"
_DRAFT = "http://json-schema.org/draft-07/schema#"
# An editor reads `007` as a number and `true` as a boolean, where prata keeps what was typed.
_SCALAR = ["string", "number", "boolean"]
_TYPE_EXAMPLES = ["string", "integer", "decimal(18,4)", "double", "boolean", "date", "timestamp"]
Json = dict[str, Any]


def json_schema_files() -> dict[str, str]:
    """Each file's text, by its name under `schemas/`."""
    flat = templates.flat_file_schema()
    schemas = {
        CONTRACT_FILE: {"title": "prata contract", **_either_template()},
        FLAT_FILE: {"title": "prata entity (flat file)", **_object(flat.dict, "flat_file", flat)},
    }
    return {name: json.dumps({"$schema": _DRAFT} | schema, indent=2) + "\n" for name, schema in schemas.items()}


def _either_template() -> Json:
    choice: Json = {}
    for version in reversed(templates.VERSIONS):
        schema = templates.template_schema(version)
        whole = _object(schema.dict, "", schema)
        config = {"properties": {"template_version": _enum([version])}, "required": ["template_version"]}
        condition = {"properties": {"config": config}, "required": ["config"]}
        choice = {"if": condition, "then": whole, "else": choice} if choice else whole
    return choice


def _object(rules: Json, section: str, schema: Any) -> Json:
    properties = {
        key: {"description": DESCRIPTIONS.get(f"{section}.{key}") or DESCRIPTIONS[key], **_value(rule, schema)}
        for key, rule in rules.items()
    }
    required = [key for key, rule in rules.items() if rule.is_required]
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return shape | ({"required": required} if required else {})


def _value(rule: Any, schema: Any) -> Json:
    resolved = templates.resolve(rule, schema)
    shape = _object(resolved, rule.include_name, schema) if isinstance(resolved, dict) else _shape(resolved, schema)
    if rule.is_required:
        return shape
    if "enum" in shape:
        return {"enum": [*shape["enum"], None]}
    if "anyOf" in shape:
        return {"anyOf": [*shape["anyOf"], {"type": "null"}]}
    return shape | {"type": [*(shape["type"] if isinstance(shape["type"], list) else [shape["type"]]), "null"]}


def _enum(values: list[str]) -> Json:
    return {"enum": [*values, *(float(value) for value in values if value in templates.VERSIONS)]}


def _shape(rule: Any, schema: Any) -> Json:
    def limits(least: str, most: str) -> Json:
        return {name: rule.kwargs[key] for key, name in (("min", least), ("max", most)) if key in rule.kwargs}

    options = [_value(option, schema) for option in getattr(rule, "validators", ())]
    inner: Json = options[0] if len(options) == 1 else {"anyOf": options} if options else {}
    match rule.tag:
        case "str":
            return {"type": _SCALAR, **limits("minLength", "maxLength")}
        case "num" | "int":
            return {"type": "number" if rule.tag == "num" else "integer", **limits("minimum", "maximum")}
        case "bool":
            return {"type": "boolean"}
        case "enum":
            return _enum(list(rule.enums))
        case "regex":
            return {"type": "string", "pattern": rule.regexes[0].pattern, "examples": _TYPE_EXAMPLES}
        case "list":
            return {"type": "array", "items": inner, **limits("minItems", "maxItems")}
        case "map":
            return {"type": "object", "additionalProperties": inner}
        case "any":
            return inner
    raise NotImplementedError(f"no JSON Schema for Yamale's `{rule.tag}`")
