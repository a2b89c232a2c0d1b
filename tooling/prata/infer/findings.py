"""Everything that `infer` finds out from some landed batches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb

from prata.bronze import store
from prata.bronze.manifest import BronzeColumn, Manifest
from prata.contract.model import Entity
from prata.infer.bronze_rows import BronzeRows
from prata.infer.column_types import TypedColumn, choose_types
from prata.infer.identifiers import with_identifiers
from prata.infer.keys import KeyChoice, find_key
from prata.infer.sampling import choose_locale, sample_columns
from prata.infer.trials import Trials, reading_of
from prata.project import Project
from prata.support.errors import DataError


@dataclass(frozen=True)
class Findings:
    records: int
    malformed: int
    columns: tuple[TypedColumn, ...]
    key_choice: KeyChoice
    locale: str | None
    locale_doubt: str | None
    sources: Mapping[str, str]
    """The exact header of each column whose name alone would match two."""
    sometimes_absent: frozenset[str]
    repeated_headers: tuple[str, ...]
    """Headers that stand twice, letter for letter, so that no `source` can pick one."""
    files: tuple[str, ...]


def examine_batches(project: Project, entity: Entity, batches: Sequence[Manifest], trials: Trials) -> Findings:
    repeated_headers = {column.reduced for batch in batches for column in _repeated(batch, "header")}
    landed = {column.name: column for batch in batches for column in batch.columns}
    # A contract needs one column at least; a repeated header can only be carried beside it.
    names = [name for name, column in landed.items() if column.reduced not in repeated_headers]
    if not names:
        raise DataError(f"{batches[0].source_file} has no column with a header of its own. Name its columns.")
    files = store.parts(project, entity, *(batch.batch_id for batch in batches))
    store.lend_files(trials.database, project)
    try:
        bronze = BronzeRows(trials, files)
        records = bronze.count("records")
        malformed = bronze.count("landed") - records
    except duckdb.Error as error:
        folder = store.location(project, entity)
        raise DataError(f"{folder}: a batch cannot be read ({error}). Restore or discard it.") from None
    sampled = sample_columns(bronze, names, entity.name)
    locale, locale_doubt = choose_locale(sampled, entity.locale)
    reading = reading_of(locale, entity.timezone)
    columns = choose_types(bronze, sampled, reading)
    source_files = tuple(batch.source_file for batch in batches)
    key_choice = find_key(bronze, columns, records, reading, source_files)
    columns = with_identifiers(bronze, columns, key_choice.key)
    alike = {column.name: column.header for batch in batches for column in _repeated(batch, "reduced")}
    seen = Counter(column.name for batch in batches for column in batch.columns)
    absent = frozenset(name for name in names if seen[name] < len(batches))
    return Findings(
        records,
        malformed,
        tuple(columns),
        key_choice,
        locale,
        locale_doubt,
        alike,
        absent,
        tuple(sorted(repeated_headers)),
        source_files,
    )


def _repeated(batch: Manifest, field: str) -> list[BronzeColumn]:
    counts = Counter((column.reduced, getattr(column, field)) for column in batch.columns)
    return [column for column in batch.columns if counts[column.reduced, getattr(column, field)] > 1]
