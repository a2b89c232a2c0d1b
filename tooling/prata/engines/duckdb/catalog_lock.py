"""A lock in the PostgreSQL that holds a DuckLake's catalog, for runners that share no disk.

The server drops it when the session ends, so a dead runner leaves none behind.
"""

import functools
import hashlib
import math
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from prata.support.errors import DataError, PrataError, RetryableError, UsageError

if TYPE_CHECKING:
    import psycopg

POSTGRES = "ducklake:postgres:"
_SECRET_FIELDS = {"host": "host", "port": "port", "database": "dbname", "user": "user", "password": "password"}
_OWN_SIDE = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}
# So that a runner whose machine vanished is noticed within a minute, and an idle one is left alone.
_SERVER_SIDE = """
    select set_config(name, wanted, false) from pg_settings join (values
        ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'),
        ('idle_session_timeout', '0')
    ) as given (name, wanted) using (name)"""
_IS_HELD = "select from pg_locks where locktype = 'advisory' and granted and pid = pg_backend_pid()"
_REFUSAL = re.compile("authentication|password|does not exist|pg_hba|permission denied|invalid ", re.IGNORECASE)


class CatalogLock:
    """It can be taken again within the process, where dbt and prata are one writer."""

    def __init__(self, address: str, secret: tuple[tuple[str, str], ...], name: str) -> None:
        self._address, self._secret = address, dict(secret)
        self._key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        self._session: psycopg.Connection | None = None
        self._holders = 0
        self._turn = threading.Lock()

    def acquire(self, timeout: float | None = None) -> None:
        with self._turn:
            if not self._holders:
                self._session = self._take(time.monotonic() + (math.inf if timeout is None or timeout < 0 else timeout))
            self._holders += 1

    def release(self) -> None:
        with self._turn:
            self._holders -= 1
            if self._session and not self._holders:
                self._session.close()
                self._session = None

    @property
    def session(self) -> "psycopg.Connection":
        assert self._session, "only the holder has one"
        return self._session

    def check(self) -> None:
        """Before a commit. With its session went the lock, and another runner may have loaded the same batches."""
        if not self._session:
            return
        import psycopg

        try:
            is_held = self._session.execute(_IS_HELD).rowcount > 0
        except psycopg.Error:
            is_held = False
        if not is_held:
            raise RetryableError("The lock in the DuckLake's catalog was lost, so nothing was committed. Run again.")

    def _take(self, deadline: float) -> "psycopg.Connection":
        with _reaching():
            import psycopg

            given = _OWN_SIDE | self._secret | psycopg.conninfo.conninfo_to_dict(self._address)
            session = psycopg.connect(psycopg.conninfo.make_conninfo("", **given), autocommit=True)
            try:
                session.execute(_SERVER_SIDE)
                while session.execute("select pg_try_advisory_lock(%s::bigint)", [self._key]).fetchone() != (True,):
                    if time.monotonic() >= deadline:
                        raise Timeout("the DuckLake's catalog")
                    time.sleep(0.3)
            except BaseException:
                session.close()
                raise
            return session


def catalog_lock(lake: Mapping[str, Any], secrets: Sequence[Mapping[str, Any]], purpose: str) -> CatalogLock | None:
    """None unless the catalog is in PostgreSQL. `secrets` are the profile's."""
    if not lake["path"].startswith(POSTGRES):
        return None
    options = {name.lower(): value for name, value in (lake.get("options") or {}).items()}
    name = options.get("meta_secret")
    secret = next((each for each in secrets if each.get("name") == (name or "__default_postgres")), {})
    if name and not secret:
        raise UsageError(f"profiles.yml: the DuckLake's `meta_secret`, {name}, must be among the target's `secrets`.")
    fields = tuple((_SECRET_FIELDS[key], str(value)) for key, value in secret.items() if key in _SECRET_FIELDS)
    schema = options.get("metadata_schema") or "public"
    return _one_lock(lake["path"].removeprefix(POSTGRES), fields, f"prata {purpose} {schema}")


_one_lock = functools.cache(CatalogLock)


def catalog_failure(error: Exception) -> PrataError:
    """Without its words, which may hold the password."""
    if _REFUSAL.search(str(error).rpartition("failed: ")[2]):
        return DataError(
            "The PostgreSQL that holds the DuckLake's catalog refuses the login, or lacks the database."
            " Check the lake's `path` in profiles.yml, and PGPASSWORD."
        )
    return RetryableError(
        "The PostgreSQL that holds the DuckLake's catalog is out of reach. Check its address, and run again."
    )


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        import psycopg
    except ImportError:
        raise UsageError(
            "A DuckLake with a PostgreSQL catalog needs an extra: pip install 'prata[postgres]'."
        ) from None
    try:
        yield
    except psycopg.ProgrammingError:
        raise UsageError(f"profiles.yml: write the lake's `path` as {POSTGRES}dbname=… host=… user=….") from None
    except psycopg.Error as error:
        raise catalog_failure(error) from None
