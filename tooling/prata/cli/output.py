"""Printing. Results go to standard output; progress and problems go to standard error."""

import csv
import dataclasses
import datetime
import decimal
import io
import json
import math
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout

import click

_JSON_STREAM = "prata.json_stream"
_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_any_character() -> None:
    """Files and pipes get UTF-8 and `\\n` on every system; Windows would give them its code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def _harmless(text: str) -> str:
    """Data must not be able to steer the terminal."""
    return _TERMINAL_CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str = "", color: str | None = None) -> None:
    click.secho(_harmless(text), fg=color)


def complain(text: str, color: str = "red") -> None:
    click.secho(_harmless(text), fg=color, err=True)


def advise(text: str) -> None:
    """The next step, kept out of what a pipe reads."""
    click.echo(_harmless(text), err=True)


def show_progress(text: str) -> None:
    click.secho(f"· {_harmless(text)}", dim=True, err=True)


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    plain = _plain(value)
    return "" if plain is None else plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


@contextmanager
def only_json() -> Iterator[None]:
    """What dbt's log and users' own Python print goes to standard error meanwhile."""
    click.get_current_context().meta[_JSON_STREAM] = sys.stdout
    with redirect_stdout(sys.stderr):
        yield


def print_json(value: object) -> None:
    stream = click.get_current_context().meta.get(_JSON_STREAM)
    click.echo(json.dumps(_plain(value), ensure_ascii=False, indent=2), stream)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], output_format: str = "table") -> None:
    if output_format == "json":
        names = [f"{name}_{n + 1}" if name in columns[:n] else name for n, name in enumerate(columns)]
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    elif output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(value) for value in row] for row in rows)
    else:
        _draw(columns, rows)


def _draw(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from prata.cli.layout import table_lines

    cells = [[_harmless(_cell(value)) for value in row] for row in rows]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    click.echo("\n".join(table_lines(list(map(_harmless, columns)), cells, width)))
