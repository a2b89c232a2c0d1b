"""Yamale, with validators that take numbers and booleans as the text that was typed."""

import re
from typing import Any

import yamale
from yamale import validators

from prata.contract.document import as_boolean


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


def make_schema(content: str) -> Any:
    from_text = {"num": _Number, "int": _Integer, "bool": _Boolean}
    return yamale.make_schema(content=content, validators=validators.DefaultValidators | from_text)


def resolve(rule: Any, schema: Any) -> Any:
    """The validators of the section that an `include` stands for."""
    return schema.includes[rule.include_name].dict if isinstance(rule, validators.Include) else rule
