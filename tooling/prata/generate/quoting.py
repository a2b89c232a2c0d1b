"""Keeps users' text as text in the Jinja and the YAML that dbt reads."""

import re
from typing import Any

import yaml

_NEEDS_ESCAPE = re.compile(r"[\\']|\{(?=[{%#])|(?<=[}%#])\}|[^\x20-\x7e\xa1-\u024f]")
_JINJA_OPENER = re.compile(r"\{(?=[{%#])")


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return "\\" + found[0] if found[0] in "\\'" else f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def jinja_literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + _NEEDS_ESCAPE.sub(_escape, value) + "'"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{jinja_literal(key)}: {jinja_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(jinja_literal, value)) + "]"
    return str(value).lower()


def inert(text: str) -> str:
    """For a YAML value that dbt renders as Jinja."""
    return _JINJA_OPENER.sub("{{ '{' }}", text)


def dbt_yaml(content: dict[str, Any]) -> str:
    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    return yaml.dump(content, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=1000, default_flow_style=False)
