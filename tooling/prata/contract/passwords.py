"""Finds passwords written in a contract, and keeps them out of messages."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from prata.contract.document import Fields, Items, Text
from prata.contract.model import Place, Problem
from prata.contract.naming import snake_case

_WORDS = "password|passwd|passphrase|pass|pwd|senha|contrasena|clave|secret|token|api_?key|(?:secret|account)_?key"
_SECRET_KEY = re.compile(rf"(?:.*_)?(?:{_WORDS}|secret_access_key|private_key)|.*password")
# `host:5432/db?user=a@b` has a port, not a password.
_IN_URL = re.compile(r"://[^/:\s]{0,200}:(?!\d{1,5}[/?])([^@\n]{1,500})@")
_IN_PARAMETER = re.compile(
    rf"(?i)(?:^|[?&;\s=_-])(?:{_WORDS}|sslpassword|secret_access_key|sig|signature) *= *([^&;\s]+)"
)
VARIABLE = re.compile(r"\$\{(\w+)\}")
_FREE_OF_SECRETS = ("pattern", "checks")
_MESSAGE = "a password is written here. Put `${VAR}` in its place, set VAR in the environment, and change the password."


def find_passwords(document: Any) -> list[Problem]:
    return [Problem(place, _MESSAGE) for place in _places(document, "", False)]


def secrets_in(url: str) -> list[str]:
    return [*_IN_URL.findall(url), *_IN_PARAMETER.findall(unquote(url))]


def redact(message: str) -> str:
    for pattern in (_IN_URL, _IN_PARAMETER):
        message = pattern.sub(lambda found: found[0].replace(found[1], "***"), message)
    return message


def _places(value: Any, key: str, in_connection: bool) -> Iterator[Place]:
    if isinstance(value, Fields):
        for name, item in value.items():
            if item is None:  # `{postgresql://...}` makes a key of the URL.
                yield from _places(name, "", in_connection)
            elif name not in _FREE_OF_SECRETS:
                yield from _places(item, name, in_connection or name == "source_system")
    elif isinstance(value, Items):
        for item in value:
            yield from _places(item, key, in_connection)
    elif isinstance(value, Text):
        secrets = _IN_URL.findall(value) if "://" in value else []
        if key == "description":
            secrets = [secret for secret in secrets if " " not in secret]
        if in_connection or (key == "path" and "://" in value):
            secrets += _IN_PARAMETER.findall(unquote(value))
        if in_connection and value and _SECRET_KEY.fullmatch(snake_case(key)):
            secrets.append(value)
        if any(not VARIABLE.fullmatch(secret) for secret in secrets):
            yield value.place
