"""The connection, its locks, and its errors, less any password or row."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from prata.support.errors import DataError, RetryableError, UsageError

_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 60, "application_name": "prata"}
_MOST_PATIENCE = 30.0
# libpq gives no code for a failed login, and a server words it in its own language.
_WRONG_LOGIN = re.compile(r'password|senha|contraseña|pg_hba|\b(role|rol) ["«]|invalid .* (value|number)', re.I)
_PASSING = re.compile(r"08...|40...|53...|57...|55P03|25006")
_QUOTES_NO_DATA = re.compile(r"42...|0A...|2BP01|3F...|5[45]...")


class Session:
    def __init__(self, url: str, subject: str, lock_timeout: float) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):  # Its words may quote the password.
            given = None
        ports = str(given.get("port", "")).split(",") if given else []
        if (
            given is None
            or "@" in f"{given.get('host')}{given.get('dbname')}"
            or not all(re.fullmatch(r"\d{0,5}", port) and int(port or 0) < 2**16 for port in ports)
        ):
            raise UsageError(
                f"{subject} is not of the form postgresql://user:password@host:5432/database."
                " Correct it, and write an @, / or % in the password as %40, %2F or %25."
            )
        self._settings: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        self._patience = min(lock_timeout, _MOST_PATIENCE)
        port = f":{given['port']}" if "port" in given else ""
        self.label = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"

    @cached_property
    def connection(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(**self._settings, autocommit=True, prepare_threshold=None)
        except psycopg.Error as error:
            why = str(error).partition("\n")[0].rpartition("failed: ")[2].strip(". ")
            is_wrong = _WRONG_LOGIN.search(why) or isinstance(error, psycopg.ProgrammingError)
            if password := self._settings.get("password"):
                why = why.replace(password, "***")
            if is_wrong:
                raise UsageError(f"it refuses the connection ({why}). Correct `url` under `serve_to`.") from None
            raise RetryableError(f"it is out of reach ({why}).") from None

    def run(self, sql: str, parameters: Sequence[object] | None = None) -> list[Any]:
        cursor = self.connection.execute(sql.encode(), parameters)
        return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self, lock: str | None = None) -> Iterator[None]:
        """Those of all runners that name the same `lock` take turns."""
        with self.connection.transaction():
            self.run(
                "set transaction isolation level read committed; set local datestyle = iso;"
                " set local extra_float_digits = 3; set local statement_timeout = 0;"
                " set local idle_in_transaction_session_timeout = 0; set local standard_conforming_strings = on;"
                f" set local lock_timeout = {self._milliseconds}"
            )
            if lock:
                self.run("select pg_advisory_xact_lock(hashtext('prata'), hashtext(%s))", [lock])
            yield

    def lock_out_readers(self, table: str) -> None:
        """In short tries, since every new reader queues behind a request that waits."""

        def attempt() -> None:
            with self.connection.transaction():
                self.run(f"set local lock_timeout = 100; lock table {table}")
                self.run(f"set local lock_timeout = {self._milliseconds}")

        self._insist(attempt)

    def rewrite(self, table: str) -> None:
        """Into new files. A snapshot from before now would keep the deleted rows in them."""
        ((now,),) = self.run("select cast(txid_current() % 4294967296 as text)")
        deadline = time.monotonic() + self._patience
        while self.run(
            "select 1 from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
            " and usesysid is not null and greatest(age(backend_xmin), age(backend_xid)) >= age(cast(%s as xid))",
            [now],
        ):
            if time.monotonic() > deadline:
                raise RetryableError("an open transaction can still read the erased rows. End it.")
            time.sleep(0.2)
        self.run("set lock_timeout = 100; set statement_timeout = 0")
        try:
            self._insist(lambda: self.run(f"vacuum (full, analyze) {table}"))
        finally:
            self.run("reset lock_timeout; reset statement_timeout")

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            state, said = error.sqlstate or "", error.diag.message_primary
            if state == "55P03":
                raise RetryableError("another session holds a lock on it.") from None
            if _PASSING.fullmatch(state) or (not state and isinstance(error, psycopg.OperationalError)):
                self.close()
                raise RetryableError(f"it was cut off ({said or 'the connection was lost'}).") from None
            why = said if _QUOTES_NO_DATA.fullmatch(state) else f"{type(error).__name__}; the server's log says more"
            constraint = f", by the constraint {name}" if (name := error.diag.constraint_name) else ""
            raise DataError(f"PostgreSQL refuses it{constraint} ({why}). Mend that there.") from None

    def close(self) -> None:
        if connection := self.__dict__.pop("connection", None):
            connection.close()

    @property
    def _milliseconds(self) -> int:
        return max(100, round(self._patience * 1000))

    def _insist(self, attempt: Callable[[], object]) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                attempt()
                return
            except psycopg.errors.LockNotAvailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.4)
