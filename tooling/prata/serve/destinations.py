"""A target's `serve_to`, with its variables filled in."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from prata.bronze.environment import expand_variables
from prata.contract.keys.destination import POSTGRES_URL, DestinationSettings, check_url
from prata.project import Project
from prata.support.errors import UsageError
from prata.support.object_storage import parse_storage, url_scheme

if TYPE_CHECKING:
    from prata.serve.base import Destination


@contextmanager
def open_destinations(project: Project) -> Iterator[list["Destination"]]:
    """Raises what is wrong with the settings, and asks nothing of any destination."""
    with ExitStack() as opened:
        destinations: dict[str, Destination] = {}
        for settings in project.target_settings.serve_to:
            destination = opened.enter_context(closing(_destination(project, settings)))
            if destinations.setdefault(destination.label, destination) is not destination:
                raise UsageError(f"{settings.place}: {destination.label} is listed twice. Give each its own place.")
        yield list(destinations.values())


def check_destinations(project: Project) -> None:
    with open_destinations(project):
        pass


def _destination(project: Project, settings: DestinationSettings) -> "Destination":
    url, subject = _expanded(settings), f"{settings.place}: `url`"
    check_url(url, settings.format, subject)
    if found := POSTGRES_URL.match(url):
        _require("psycopg", "postgres", settings)
        from prata.serve.postgres.destination import PostgresDestination

        return PostgresDestination(project, f"postgresql://{url[found.end() :]}", subject)
    place = parse_storage(url, subject) if url_scheme(url) else (project.root / Path(url).expanduser()).resolve()
    if settings.format == "delta":
        _require("deltalake", "delta", settings)
        from prata.serve.delta import DeltaDestination

        return DeltaDestination(project, place)
    from prata.serve.parquet import ParquetDestination

    return ParquetDestination(project, place)


def _expanded(settings: DestinationSettings) -> str:
    """A variable that stands for the user, the password or a parameter may hold any character."""
    parts = re.fullmatch(r"(\w[\w+]*://[^/]*@)?([^?]*)(.*)", settings.url, re.DOTALL)
    assert parts
    login, rest, parameters = (part or "" for part in parts.groups())
    safe = "" if login.count(":") > 1 else ":"
    return (
        expand_variables(login, settings.place, lambda value: quote(value, safe=safe))
        + expand_variables(rest, settings.place)
        + expand_variables(parameters, settings.place, lambda value: quote(value, safe=""))
    ).strip()


def _require(package: str, extra: str, settings: DestinationSettings) -> None:
    try:
        import_module(package)
    except ImportError:
        raise UsageError(f"{settings.place}: it needs the extra `{extra}`: pip install 'prata[{extra}]'.") from None
