"""`${VAR}` in a contract's `path`, `url` and `query`."""

import os
import re
from collections.abc import Callable

from prata.contract.model import Place
from prata.errors import UsageError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def expand_variables(text: str, place: Place, escape: Callable[[str], str] = str) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UsageError(f"{place}: the environment variable {found[1]} is not set. Set it, and run again.")
        return escape(os.environ[found[1]])

    return _VARIABLE.sub(value, text)


def without_credentials(text: str) -> str:
    """Takes the user, the password and the query string (which may be a signature) out of each URL in `text`."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"(://[^?\s]*)\?[^\s='\"]*=[^\s'\"]*", r"\1", text)
