"""One writer at a time, in a store whose only promise is that a key can be created once.

The claim is the highest of the numbered objects under `.claims/`. To take it, renew it, release it or decide a change
is to create the next number, and to find no higher one afterwards. So a holder that was only slow, and has been taken
over, can decide nothing more; and what it had decided is `owed`, which whoever comes next carries out.
Clocks only say when to take over. No correctness depends on them.
"""

import json
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from prata.bronze.store.buckets import Bucket, Listed
from prata.locking import Busy, gave_up
from prata.project import Project
from prata.support.errors import PrataError, RetryableError, UsageError

Change = Mapping[str, str]
_FOLDER = ".claims/"
_POLL_SECONDS = 0.5


class Claim:
    def __init__(self, bucket: Bucket, location: str, carry_out: Callable[[Change], None]) -> None:
        """`carry_out` must be safe to repeat, however late."""
        self._bucket, self._location, self._carry_out = bucket, location, carry_out
        self._holder, self._seconds = secrets.token_hex(8), _lease_seconds()
        self._number = 0
        self._owed: Change = {}
        self._turn = threading.RLock()

    @contextmanager
    def held(self, project: Project, waiting_for: str) -> Iterator[None]:
        self._take(project, waiting_for)
        ended = threading.Event()
        renewing = threading.Thread(target=self._keep, args=(ended,), daemon=True)
        renewing.start()
        try:
            self._check_store()
            self._settle()
            yield
        finally:
            ended.set()
            renewing.join()
            with suppress(PrataError):  # Then it expires.
                self._advance(0)

    def renew(self) -> None:
        """Once this returns, nobody else has written since the claim was taken."""
        if not self._advance(self._seconds):
            raise Busy(
                f"Another run took over {self._location}, as this one was silent for {self._seconds} seconds. Nothing"
                " landed twice. Run again, or raise PRATA_LEASE_SECONDS."
            )

    def decide(self, change: Change) -> None:
        with self._turn:
            if self._owed:
                raise RetryableError(f"{self._location}: an earlier write is in doubt. Run again, which settles it.")
            self._owed = change
            self.renew()
            self._settle()

    def _settle(self) -> None:
        if self._owed:
            self._carry_out(self._owed)
            self._owed = {}

    def _take(self, project: Project, waiting_for: str) -> None:
        started = time.monotonic()
        first_seen: dict[int, float] = {}
        while True:
            entries = self._entries()
            self._number = max(entries, default=0)
            last = entries.get(self._number)
            stored = self._bucket.read(_key(self._number)) if last and last.size else b""
            if stored is None:  # Its holder has just moved on.
                continue
            seconds, self._owed = _parsed(stored)[1:]
            now = time.monotonic()
            silence = max(time.time() - last.modified - 1, now - first_seen.get(self._number, now)) if last else 0
            if (not seconds or silence >= seconds) and self._advance(self._seconds):
                return
            if not first_seen:
                project.progress(f"waiting for {waiting_for}")
            if now - started >= project.lock_timeout:
                raise gave_up(waiting_for)
            first_seen.setdefault(self._number, now)
            time.sleep(_POLL_SECONDS)

    def _advance(self, seconds: int) -> bool:
        """An empty object is a free claim."""
        with self._turn:
            entry = {"holder": self._holder, "seconds": seconds, "owed": self._owed}
            content = json.dumps(entry).encode() if seconds or self._owed else b""
            while not self._bucket.create(_key(self._number + 1), content):
                if _parsed(self._bucket.read(_key(self._number + 1)) or b"")[0] != self._holder:
                    return False
                self._number += 1  # An earlier try of ours, whose answer was lost.
            self._number += 1
            numbers = self._entries()
            if max(numbers, default=0) != self._number:  # The number was used and deleted while this one slept.
                self._number -= 1
                self._bucket.delete(_key(self._number + 1))
                return False
            for number in numbers.keys() - {self._number}:
                self._bucket.delete(_key(number))
            return True

    def _check_store(self) -> None:
        with self._turn:
            entry = json.dumps({"holder": self._holder, "seconds": self._seconds, "owed": self._owed}).encode()
            if self._bucket.create(_key(self._number), entry):
                self.renew()
                raise UsageError(
                    f"{self._location}: this store ignores `If-None-Match`, so two runs could land one file twice."
                    " Upgrade the server, or keep Bronze in a folder."
                )

    def _keep(self, ended: threading.Event) -> None:
        while not ended.wait(self._seconds / 4):
            with suppress(PrataError):
                if not self._advance(self._seconds):
                    return

    def _entries(self) -> dict[int, Listed]:
        listed = {key.removeprefix(_FOLDER): found for key, found in self._bucket.list(_FOLDER).items()}
        return {int(name): found for name, found in listed.items() if name.isdecimal()}


def _key(number: int) -> str:
    return f"{_FOLDER}{number:012}"


def _parsed(stored: bytes) -> tuple[str | None, int, Change]:
    with suppress(KeyError, TypeError, ValueError):
        entry = json.loads(stored)
        return entry["holder"], int(entry["seconds"]), dict(entry["owed"])
    return None, 0, {}


def _lease_seconds() -> int:
    given = os.environ.get("PRATA_LEASE_SECONDS") or "60"
    if not (given.isdecimal() and int(given)):
        raise UsageError("The environment variable PRATA_LEASE_SECONDS must be a whole number of seconds, from 1.")
    return int(given)
