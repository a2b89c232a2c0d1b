"""The failures that a user can act on. Each carries the exit status of the command that meets it."""

from enum import IntEnum


class ExitStatus(IntEnum):
    DONE = 0
    NEEDS_A_PERSON = 1
    WRONG_CALL = 2
    RETRY = 3


class PrataError(Exception):
    """Its message names the file, the place and the fix, and is shown without a traceback."""

    status = ExitStatus.NEEDS_A_PERSON


class DataError(PrataError):
    """The data needs a person."""


class UsageError(PrataError):
    """A wrong call, or an invalid contract or setting."""

    status = ExitStatus.WRONG_CALL


class RetryableError(PrataError):
    """A source is out of reach, or a lock was not had in time."""

    status = ExitStatus.RETRY
