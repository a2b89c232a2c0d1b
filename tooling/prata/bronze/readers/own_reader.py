"""`file.reader`: a function in the user's project, which takes a binary stream and yields dicts."""

import importlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import IO, Any

from prata.bronze.cells import NumberText, cell_text, is_typed, json_text
from prata.bronze.limits import Unreadable
from prata.bronze.readers.json_document import Value
from prata.bronze.readers.json_records import json_records, mended
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records

_END = object()


def read_with_own_reader(path: Path, request: ReadRequest) -> Iterator[Records]:
    assert request.settings.reader and request.root
    name, root = request.settings.reader, request.root
    module = root.joinpath(*name.partition(":")[0].split("."))
    source = next((item for item in (module / "__init__.py", module.with_suffix(".py")) if item.is_file()), None)
    if source is None:
        missing = module.with_suffix(".py").relative_to(root).as_posix()
        raise Unreadable(f"`file.reader: {name}` needs {missing} in the project. Add it, or mend the name.")
    with path.open("rb") as stream, _importable(root):
        function = _load(root, name, source.stat().st_mtime_ns)
        yield from json_records(_values(function, stream, name, root), request.known_names, is_table=True)


@contextmanager
def _importable(root: Path) -> Iterator[None]:
    """So that a reader can import the project's other modules. Last on the path, where they hide nothing of ours."""
    sys.path.append(str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))


@cache
def _load(root: Path, name: str, changed_at: int) -> Callable[[IO[bytes]], Any]:
    """Inside a package of its own, so that its name clashes with no library's, nor with another project's."""
    package = "_prata_reader_" + sha256(f"{root} {changed_at}".encode(errors="replace")).hexdigest()[:12]
    spec = ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(root)]
    sys.modules.setdefault(package, module_from_spec(spec))
    module, _, function_name = name.partition(":")
    importlib.invalidate_caches()
    with _blamed(name, root):
        function = getattr(importlib.import_module(f"{package}.{module}"), function_name, None)
    if not callable(function):
        raise Unreadable(f"`file.reader: {name}` finds no function `{function_name}` there. Add it, or mend the name.")
    return function  # type: ignore[no-any-return]


@contextmanager
def _blamed(name: str, root: Path) -> Iterator[None]:
    """Python's own messages quote the data, so only those that the reader's author wrote are shown."""
    try:
        yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [item for item in frames if Path(item.filename).is_relative_to(root) and "-packages" not in item.filename]
        place = f" at {Path(own[-1].filename).relative_to(root).as_posix()}:{own[-1].lineno}" if own else ""
        is_authored = bool(own) and own[-1] is frames[-1] and (own[-1].line or "").startswith(("raise", "assert"))
        is_about_code = isinstance(error, ImportError | SyntaxError | NameError | AttributeError | TypeError)
        said = f" ({str(error)[:300]})" if str(error) and (is_authored or is_about_code) else ""
        raise Unreadable(
            f"the reader {name} raised {type(error).__name__}{said}{place}. Mend the file or the reader."
        ) from None


def _values(function: Callable[[IO[bytes]], Any], stream: IO[bytes], name: str, root: Path) -> Iterator[Value]:
    with _blamed(name, root):
        records = iter(function(stream))
    while True:
        with _blamed(name, root):
            record = next(records, _END)
        if record is _END:
            return
        if not isinstance(record, Mapping):
            raise Unreadable(f"the reader {name} gave a {type(record).__name__}. Make it yield a dict for each record.")
        yield _as_json(record), mended(json_text(record)), None  # type: ignore[misc]


def _as_json(value: object) -> object:
    """As the JSON reader would have parsed it: what is typed is marked, and the rest is text."""
    if isinstance(value, Mapping):
        return {mended(str(key)): _as_json(item) for key, item in value.items()}
    text = cell_text(value)
    return NumberText(text) if is_typed(value) else text and mended(str(text))
