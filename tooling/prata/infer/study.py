"""Everything that `infer` finds out from some landed batches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

from prata.bronze.manifest import BronzeColumn, Manifest
from prata.contract.locales import date_order, decimal_mark
from prata.contract.model import Entity
from prata.infer.bench import Bench
from prata.infer.column_types import Typed, settle_types
from prata.infer.keys import Keyed, find_key
from prata.infer.scratch import open_value_macros
from prata.infer.screening import choose_locale, screen
from prata.project import Project
from prata.support.errors import DataError


@dataclass(frozen=True)
class Study:
    records: int
    malformed: int
    columns: tuple[Typed, ...]
    keyed: Keyed
    locale: str | None
    locale_doubt: str | None
    sources: Mapping[str, str]
    """The exact header of each column whose name alone would match two."""
    sometimes_absent: frozenset[str]
    twins: tuple[str, ...]
    """Headers that stand twice, letter for letter, so that no `source` can pick one."""


def study_batches(project: Project, entity: Entity, folder: Path, batches: Sequence[Manifest], scratch: Path) -> Study:
    twins = {column.reduced for batch in batches for column in _repeated(batch, "header")}
    landed = {column.name: column for batch in batches for column in batch.columns}
    # A contract needs one column at least; a twin can only be carried beside it.
    names = [name for name, column in landed.items() if column.reduced not in twins]
    if not names:
        raise DataError(f"{batches[0].source_file} has no column with a header of its own. Name its columns.")
    files = [path for batch in batches for path in sorted((folder / batch.batch_id).glob("*.parquet"))]
    config = project.duckdb_config | {"temp_directory": str(scratch / "spill"), "preserve_insertion_order": False}
    with open_value_macros(scratch) as macros, duckdb.connect(config=config) as database:
        try:
            bench = Bench(database, macros, files)
            records = bench.count("records")
            malformed = bench.count("landed") - records
        except duckdb.Error as error:
            raise DataError(f"{folder}: a batch cannot be read ({error}). Restore or discard it.") from None
        screened = screen(bench, names)
        locale, locale_doubt = choose_locale(screened, entity.locale)
        reading = {
            "decimal_mark": locale and decimal_mark(locale),
            "date_order": locale and date_order(locale),
            "timezone": entity.timezone,
        }
        columns = settle_types(bench, screened, reading)
        keyed = find_key(bench, columns, records, reading)
    alike = {column.name: column.header for batch in batches for column in _repeated(batch, "reduced")}
    seen = Counter(column.name for batch in batches for column in batch.columns)
    absent = frozenset(name for name in names if seen[name] < len(batches))
    return Study(records, malformed, tuple(columns), keyed, locale, locale_doubt, alike, absent, tuple(sorted(twins)))


def _repeated(batch: Manifest, field: str) -> list[BronzeColumn]:
    counts = Counter((column.reduced, getattr(column, field)) for column in batch.columns)
    return [column for column in batch.columns if counts[column.reduced, getattr(column, field)] > 1]
