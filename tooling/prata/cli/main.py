"""The `prata` command: it parses, calls and prints."""

import gc
import importlib.util
import sys

import click

from prata.cli.options import shared_options
from prata.cli.output import complain
from prata.errors import PrataError

# Each has a `COMMANDS` list, and imports what is heavy only inside a command.
_COMMAND_MODULES = (
    "contracts",
    "ingest",
    "pipeline",
    "inspection",
    "operations",
    "analysis",
    "quality",
    "report",
    "infer",
    "odcs",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="prata", message="prata %(version)s")
@shared_options
def prata() -> None:
    """From a YAML contract to a typed, deduplicated and watched Silver table.

    Exit status: 0 done, 1 the data needs a person, 2 a wrong call or contract, 3 worth retrying.
    """


for _module in _COMMAND_MODULES:
    if importlib.util.find_spec(f"prata.cli.{_module}"):
        for _command in importlib.import_module(f"prata.cli.{_module}").COMMANDS:
            prata.add_command(_command)


def main() -> None:
    # dbt and Soda make millions of long-lived objects, and the collector's default pace spends seconds on them.
    gc.set_threshold(200_000, 50, 50)
    try:
        prata()
    except PrataError as error:
        complain(str(error))
        sys.exit(error.status)
    except OSError as error:
        complain(f"{error.filename or 'A read or a write failed'}: {error.strerror or error}. Mend that and run again.")
        sys.exit(PrataError.status)
    finally:
        gc.freeze()  # Nor need they be walked once more on the way out.
