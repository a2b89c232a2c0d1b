"""`${VAR}` in a contract's `path`, `url` and `query`."""

import os
import re
from collections.abc import Callable

from prata.contract.model import Place
from prata.contract.passwords import VARIABLE
from prata.support.errors import UsageError


def expand_variables(text: str, place: Place, escape: Callable[[str], str] = str) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UsageError(f"{place}: the environment variable {found[1]} is not set. Set it, and run again.")
        return escape(os.environ[found[1]])

    return VARIABLE.sub(value, text)
