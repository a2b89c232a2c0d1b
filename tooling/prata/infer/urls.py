"""Whether `infer` was given a database, and how a contract may write its URL."""

import os
import re
from contextlib import suppress
from pathlib import Path

from sqlalchemy.dialects import registry
from sqlalchemy.exc import NoSuchModuleError

from prata.bronze.environment import expand_variables
from prata.contract.model import Place
from prata.contract.passwords import VARIABLE, redact
from prata.support.errors import UsageError

COMMAND_LINE = Place("prata infer", 0)
_SQLITE_START = b"SQLite format 3\0"


def database_url(subject: str) -> str | None:
    """None if it is no database's URL. One that the shell expanded goes back to the variable that holds it."""
    if not _is_database(expand_variables(subject, COMMAND_LINE).strip()):
        return None
    holders = sorted(
        name for name, value in os.environ.items() if value == subject and re.fullmatch(r"[^\W_]\w*", name)
    )
    if holders:
        return f"${{{holders[0]}}}"
    bare = VARIABLE.sub("", subject)
    if re.search(r"://[^/:]*:.+@", bare, re.DOTALL) or redact(bare) != bare:
        raise UsageError(
            "The URL has a password in it, which a contract must not. Export the URL as ERP_URL, and give"
            " '${ERP_URL}' in single quotes, so that the shell leaves it as it is."
        )
    return subject


def sqlite_url(root: Path, path: str) -> str | None:
    with suppress(OSError), (root / path).open("rb") as stream:
        return f"sqlite:///{path}" if stream.read(len(_SQLITE_START)) == _SQLITE_START else None
    return None


def _is_database(url: str) -> bool:
    if scheme := re.match(r"(\w+)(\+\w+)?://", url):
        with suppress(NoSuchModuleError):
            return scheme[1] == "postgres" or bool(registry.load(scheme[1]))
    return False
