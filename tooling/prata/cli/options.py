"""The options that every command shares."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import click

Command = Callable[..., Any]
_SHARED = "prata.shared_options"


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        context.meta.setdefault(_SHARED, {})[option.name] = value


def shared_options(command: Command) -> Command:
    """These may stand before or after the command's name."""
    option = functools.partial(click.option, expose_value=False, callback=_remember)
    for decorate in (
        option("--lock-timeout", type=click.FloatRange(0), metavar="SECONDS", help="Longest wait for a lock [300]."),
        option("--target", metavar="NAME", help="The dbt target [PRATA_TARGET, else the profile's default]."),
        option("--project", "root", metavar="DIR", help="The project's folder [the current one]."),
    ):
        command = decorate(command)
    return command


def pass_project(command: Command) -> Command:
    """Adds the shared options, and passes the project that they name as the first argument."""

    @functools.wraps(command)
    def with_project(**arguments: Any) -> Any:
        from prata.cli.output import only_json, show_progress
        from prata.project import open_project

        chosen = click.get_current_context().meta.get(_SHARED, {})
        with only_json() if arguments.get("output_format") == "json" else nullcontext():
            return command(open_project(**chosen, progress=show_progress), **arguments)

    return shared_options(with_project)


def format_option(*formats: str) -> Callable[[Command], Command]:
    choices = formats or ("table", "json")
    return click.option("--format", "output_format", type=click.Choice(choices), default=choices[0], show_default=True)


def utf8_text(text: str) -> str:
    """The type of an argument that goes into SQL or into a file."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("it is not UTF-8. Set the terminal's encoding, or write it without accents.") from None
    return text


selection_argument = click.argument("selection", nargs=-1, metavar="[SELECT]...")
