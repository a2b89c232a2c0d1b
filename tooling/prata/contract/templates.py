"""The Yamale schemas, with validators that take numbers and booleans as the text that was typed."""

import re
from functools import cache
from typing import Any

import yamale
from yamale import validators

from prata.contract.document import Fields, as_boolean
from prata.support.packaged import SCHEMAS

VERSIONS = ("1.0", "2.0")
LATEST = VERSIONS[-1]


class _Number(validators.Number):  # type: ignore[misc]
    def validate(self, value: object) -> Any:
        is_number = isinstance(value, str) and re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", value)
        return super().validate(float(str(value)) if is_number else value)


class _Integer(validators.Integer):  # type: ignore[misc]
    def validate(self, value: object) -> Any:
        is_integer = isinstance(value, str) and re.fullmatch(r"[-+]?[0-9]{1,18}", value)
        return super().validate(int(str(value)) if is_integer else value)


class _Boolean(validators.Boolean):  # type: ignore[misc]
    def validate(self, value: object) -> Any:
        return super().validate(as_boolean(value) if isinstance(value, str) else value)


@cache
def template_schema(version: str) -> Any:
    from_text = {"num": _Number, "int": _Integer, "bool": _Boolean}
    content = (SCHEMAS / f"contract-{version}.yml").read_text(encoding="utf-8")
    return yamale.make_schema(content=content, validators=validators.DefaultValidators | from_text)


def schema_of(contract: Fields) -> Any:
    """The schema of the template that the contract names, else of the latest."""
    config = contract.get("config")
    written = config.get("template_version") if isinstance(config, Fields) else None
    return template_schema(str(written) if written in VERSIONS else LATEST)


def flat_file_schema() -> Any:
    return template_schema(LATEST).includes["flat_file"]


def resolve(rule: Any, schema: Any) -> Any:
    """What an `include` stands for: a map of validators, or one validator."""
    while isinstance(rule, validators.Include):
        included = schema.includes[rule.include_name]
        rule = included.dict if isinstance(included.dict, dict) else included._schema
    return rule
