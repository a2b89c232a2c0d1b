"""Keeps dbt's parsed and compiled macros between runs. docs/engines.md has what that saves.

Entries are found by their exact source, so none can be stale. Like `__pycache__`, the file may be deleted at any time.
"""

import marshal
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from prata.dbt import internals
from prata.support.whole_files import replacing

# Macros only: a model or a YAML value may hold text that should not leave its project.
_IS_MACRO = re.compile(r"\s*\{%-?\s*(macro|materialization|test)\s").match
_MOST_ENTRIES = 10_000
_Entries = dict[tuple[str, ...], bytes]


@contextmanager
def caching_jinja() -> Iterator[None]:
    path = _cache_file()
    stored = _load(path)
    entries = dict(stored)
    environment = internals.jinja_environment()
    plain_compile, plain_parse = environment.compile, environment.parse

    def cached_compile(self: Any, source: Any, *arguments: Any, **options: Any) -> Any:
        if arguments or options or not isinstance(source, str):
            return plain_compile(self, source, *arguments, **options)
        key = ("code", type(self).__name__, source)
        if key not in entries:
            entries[key] = marshal.dumps(plain_compile(self, source))
        return marshal.loads(entries[key])

    def cached_parse(self: Any, source: str, *arguments: Any, **options: Any) -> Any:
        if arguments or options or not _IS_MACRO(source):
            return plain_parse(self, source, *arguments, **options)
        key = ("tree", source)
        if key not in entries:
            entries[key] = pickle.dumps(plain_parse(self, source).set_environment(None))
        return pickle.loads(entries[key]).set_environment(self)

    environment.compile, environment.parse = cached_compile, cached_parse
    try:
        yield
    finally:
        environment.compile, environment.parse = plain_compile, plain_parse
        if new := {key: entry for key, entry in entries.items() if key not in stored and _IS_MACRO(key[-1])}:
            _save(path, (stored if len(stored) < _MOST_ENTRIES else {}) | new)


def _cache_file() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111  Path.home() may raise.
    return Path(home) / "prata" / f"macros-{sys.implementation.cache_tag}-{version('jinja2')}-{version('dbt-common')}"


def _load(path: Path) -> _Entries:
    with suppress(OSError, EOFError, ValueError, TypeError):
        return dict(marshal.loads(path.read_bytes()))
    return {}


def _save(path: Path, entries: _Entries) -> None:
    with suppress(OSError):  # A read-only home only makes runs slower.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(marshal.dumps(entries))
