"""Connects to a contract's `url`, and words what goes wrong without its password."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from prata.bronze.environment import expand_variables
from prata.contract.model import DatabaseSource, Entity
from prata.support.errors import DataError, PrataError, RetryableError, UsageError

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "psycopg": {"connect_timeout": 30, "keepalives_idle": 60, "client_encoding": "utf8", "application_name": "prata"},
    "pymysql": {"connect_timeout": 30, "charset": "utf8mb4"},
}
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
_REFUSED = re.compile(
    r"authentication failed|no password supplied|pg_hba|access denied|login failed|ORA-01017"
    r"|unknown database|(database|role) \S+ does not exist|invalid connection option",
    re.IGNORECASE,
)
# PostgreSQL's classes: connection, rollback, resources, operator's intervention; and a lock not available.
_PASSING_STATES = ("08", "40", "53", "57", "55P03")
# MySQL's: shutdown, lock wait, deadlock, killed, timed out, gone away, lost.
_PASSING_CODES = {1053, 1205, 1213, 1317, 1927, 1969, 3024, 2006, 2013, 2055}


@contextmanager
def connect(root: Path, entity: Entity, source: DatabaseSource) -> Iterator[sa.Connection]:
    """Whatever the driver raises inside comes out as one of prata's errors."""
    url = _resolve(entity, source)
    engine = _engine(url, root, entity)
    failures = (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error)
    try:
        connection = engine.connect()
    except (*failures, OSError, TypeError, ValueError, RuntimeError) as error:
        cause = _cause(error, url)
        if _REFUSED.search(cause) or not isinstance(error, (*failures, OSError)):
            raise DataError(f"{entity.id}: the database refused the connection ({cause}). Check `url`.") from None
        raise RetryableError(f"{entity.id}: the database is out of reach ({cause}). Run again later.") from None
    try:
        yield connection
    except failures as error:
        raise _failure(error, entity, url) from None
    finally:
        with suppress(*failures):
            connection.invalidate()  # Closing politely would first read an abandoned result to its end.
            connection.close()


def _resolve(entity: Entity, source: DatabaseSource) -> sa.URL:
    if not source.url:
        raise UsageError(f"{entity.place}: {entity.id} has no database. Add `url: ${{NAME}}` under `source_system`.")
    # A variable that stands for the user or the password may hold any character.
    parts = re.fullmatch(r"([\w+]+://)([^/]*@)(.*)", source.url, re.DOTALL)
    scheme, login, rest = parts.groups() if parts else ("", "", source.url)
    login = expand_variables(login, entity.place, lambda value: quote(value, safe="" if ":" in login else ":"))
    try:
        url = sa.make_url((scheme + login + expand_variables(rest, entity.place)).strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or (url.password and "@" in f"{url.host}{url.database}"):
        raise UsageError(
            f"{entity.place}: `url` is not of the form postgresql://user:password@host:5432/database."
            " Correct it, and write an @ in the password as %40."
        )
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def _engine(url: sa.URL, root: Path, entity: Entity) -> sa.Engine:
    driver = url.drivername.partition("+")[2]
    try:
        if url.get_backend_name() == "sqlite":
            path = root / (url.database or "").removeprefix("file:")
            if not path.is_file():
                raise RetryableError(f"{entity.id}: the database {path} is not there. Check `url`, or run again later.")
            return sa.create_engine("sqlite://", creator=lambda: _open_sqlite(path), poolclass=sa.NullPool)
        options = {name: value for name, value in _OPTIONS.get(driver, {}).items() if name not in url.query}
        return sa.create_engine(url, connect_args=options, poolclass=sa.NullPool)
    except ImportError as error:
        fix = f"prata with its `{_EXTRAS[driver]}` extra" if driver in _EXTRAS else f"the package {error.name}"
        raise UsageError(f"{entity.place}: the driver for {url.drivername} is missing. Install {fix}.") from None
    except (sa.exc.SQLAlchemyError, TypeError, ValueError) as error:
        raise UsageError(f"{entity.place}: `url` cannot be used ({_cause(error, url)}). Correct it.") from None


def _open_sqlite(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
    connection.text_factory = lambda content: content.decode(errors="replace")
    return connection


def _failure(error: BaseException, entity: Entity, url: sa.URL) -> PrataError:
    original = getattr(error, "orig", None) or error
    state = getattr(original, "sqlstate", None) or ""
    is_passing = (
        getattr(error, "connection_invalidated", False)
        or state.startswith(_PASSING_STATES)
        or (bool(original.args) and isinstance(original.args[0], int) and original.args[0] in _PASSING_CODES)
        or getattr(original, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        or (url.get_backend_name() == "postgresql" and not state and type(original).__name__ == "OperationalError")
    )
    cause = _cause(error, url)
    if is_passing:
        return RetryableError(f"{entity.id}: the extract was cut off ({cause}). Nothing landed; run again.")
    if state.startswith("22"):  # A data exception quotes the value, which may be personal.
        cause = re.sub(r"([\"']).*\1", "...", cause)
    return DataError(f"{entity.place}: the query of {entity.id} failed ({cause}). Correct `query`.")


def _cause(error: BaseException, url: sa.URL) -> str:
    text = str(getattr(error, "orig", None) or error)
    options = (values for name, values in url.normalized_query.items() if _SECRET_OPTION.search(name))
    for secret in filter(None, (url.password, *(value for values in options for value in values))):
        for form in (secret, quote(secret, safe="")):
            text = text.replace(form, "***")
    return text.strip().partition("\n")[0].rstrip(". ") or type(error).__name__
