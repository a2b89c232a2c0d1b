"""The `prata` command: it parses, calls and prints."""

import gc
import sys

import click

from prata.cli import (
    analysis,
    contracts,
    drop,
    infer,
    ingest,
    inspection,
    maintain,
    odcs,
    operations,
    pipeline,
    privacy,
    quality,
    report,
    testing,
)
from prata.cli.options import shared_options
from prata.cli.output import complain, write_any_character
from prata.support.errors import PrataError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="prata", message="prata %(version)s")
@shared_options
def prata() -> None:
    """From a YAML contract to a typed, deduplicated and watched Silver table.

    Exit status: 0 done, 1 the data needs a person, 2 a wrong call or contract, 3 worth retrying.
    """


# Each of these imports what is heavy only inside a command, so that `--help` is quick.
for _module in (
    analysis,
    contracts,
    drop,
    infer,
    ingest,
    inspection,
    maintain,
    odcs,
    operations,
    pipeline,
    privacy,
    quality,
    report,
    testing,
):
    for _command in _module.COMMANDS:
        prata.add_command(_command)


def main() -> None:
    # dbt and Soda make millions of long-lived objects, and the collector's default pace spends seconds on them.
    gc.set_threshold(200_000, 50, 50)
    write_any_character()
    try:
        prata(windows_expand_args=False)  # Or click would expand `*`, `~` and `%VAR%` in patterns, SQL and reasons.
    except PrataError as error:
        complain(str(error))
        sys.exit(error.status)
    except OSError as error:
        subject = error.filename2 or error.filename or "A read or a write failed"
        complain(f"{subject}: {error.strerror or error}. Mend that and run again.")
        sys.exit(PrataError.status)
    finally:
        gc.freeze()  # Nor need they be walked once more on the way out.
