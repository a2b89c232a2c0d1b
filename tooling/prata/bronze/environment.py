"""`${VAR}` in a contract's `path`, `url` and `query`."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote

from prata.contract.model import Place
from prata.contract.passwords import VARIABLE
from prata.support.errors import UsageError

_LOGIN = re.compile(r"(https?|sftp|ssh)://[^/]*@")


def expand_variables(text: str, place: Place, escape: Callable[[str], str] = str) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UsageError(f"{place}: the environment variable {found[1]} is not set. Set it, and run again.")
        if login and found.end() <= login.end():
            # A password may hold any character. For HTTP, it may have been escaped already.
            return quote(os.environ[found[1]], safe=":%" if login[1].startswith("http") else ":")
        return escape(os.environ[found[1]])

    login = _LOGIN.match(text)
    return VARIABLE.sub(value, text)
