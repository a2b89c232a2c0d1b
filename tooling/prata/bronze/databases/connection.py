"""Connects to a contract's `url`, and words what goes wrong without its password."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from prata.bronze.databases.failures import cause, is_out_of_reach, is_passing, query_cause
from prata.bronze.environment import expand_variables
from prata.bronze.limits import Unreadable
from prata.contract.model import Place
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
    "pymysql": {"connect_timeout": 30},
}
_UTF8 = {"pymysql": {"charset": "utf8mb4"}}
"""Whatever the URL says: the server would write `?` for each letter that another character set lacks."""


@contextmanager
def connect(root: Path, written: str | None, name: str, place: Place) -> Iterator[sa.Connection]:
    """`written` is the URL with its variables. Whatever the driver raises inside comes out as one of prata's errors."""
    url = _resolve(written, name, place)
    engine = _engine(url, root, name, place)
    try:
        connection = engine.connect()
    except Exception as error:
        why = cause(error, url)
        if is_out_of_reach(error, engine):
            raise RetryableError(f"{name}: the database is out of reach ({why}). Run again later.") from None
        raise DataError(f"{name}: the database refused the connection ({why}). Check `url`.") from None
    try:
        yield connection
    except (PrataError, Unreadable):
        raise
    except Exception as error:  # A driver raises Python's own errors too, as for a date that it cannot hold.
        why = query_cause(error, engine.dialect, url)
        if is_passing(error, engine.dialect):
            raise RetryableError(f"{name}: the extract was cut off ({why}). Nothing landed; run again.") from None
        if isinstance(error, OSError):  # Of our own disk.
            raise
        raise DataError(f"{place}: the query of {name} failed ({why}). Correct `query`.") from None
    finally:
        with suppress(Exception):
            connection.invalidate()  # Closing politely would first read an abandoned result to its end.
            connection.close()


def _resolve(written: str | None, name: str, place: Place) -> sa.URL:
    if not written:
        raise UsageError(f"{place}: {name} has no database. Add `url: ${{NAME}}` under `source_system`.")
    # A variable that stands for the user or the password may hold any character.
    parts = re.fullmatch(r"([\w+]+://)([^/]*@)(.*)", written, re.DOTALL)
    scheme, login, rest = parts.groups() if parts else ("", "", written)
    login = expand_variables(login, place, lambda value: quote(value, safe="" if ":" in login else ":"))
    try:
        url = sa.make_url((scheme + login + expand_variables(rest, place)).strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or (url.password and "@" in f"{url.host}{url.database}"):
        raise UsageError(
            f"{place}: `url` is not of the form postgresql://user:password@host:5432/database."
            " Correct it, and write an @ in the password as %40."
        )
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def _engine(url: sa.URL, root: Path, name: str, place: Place) -> sa.Engine:
    driver = url.drivername.partition("+")[2]
    try:
        if url.get_backend_name() == "sqlite":
            path = root / (url.database or "").removeprefix("file:")
            if not path.is_file():
                raise RetryableError(f"{name}: the database {path} is not there. Check `url`, or run again later.")
            return sa.create_engine("sqlite://", creator=lambda: _open_sqlite(path), poolclass=sa.NullPool)
        options = {key: value for key, value in _OPTIONS.get(driver, {}).items() if key not in url.query}
        options |= {} if "collation" in url.query else _UTF8.get(driver, {})
        return sa.create_engine(url, connect_args=options, poolclass=sa.NullPool)
    except ImportError as error:
        fix = f"prata with its `{_EXTRAS[driver]}` extra" if driver in _EXTRAS else f"the package {error.name}"
        raise UsageError(f"{place}: the driver for {url.drivername} is missing. Install {fix}.") from None
    except (sa.exc.SQLAlchemyError, TypeError, ValueError) as error:
        raise UsageError(f"{place}: `url` cannot be used ({cause(error, url)}). Correct it.") from None


def _open_sqlite(path: Path) -> sqlite3.Connection:
    uri = re.sub("^file://(?!/)", "file:////", path.as_uri())  # SQLite takes a network share only as part of the path.
    connection = sqlite3.connect(f"{uri}?mode=ro", uri=True)
    connection.text_factory = lambda content: content.decode(errors="replace")
    return connection
