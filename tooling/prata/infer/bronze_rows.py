"""Landed rows, as the value macros are tried on them."""

import glob
from collections.abc import Sequence

from prata.contract.model import DataType
from prata.infer.trials import Reading, Trials
from prata.support.sql_text import quoted_name

Trial = tuple[str, DataType]
"""A Bronze column, and the type to read it as."""
SAMPLE_VALUES = 1_000
_SAMPLE_ROWS = 50_000


class BronzeRows:
    def __init__(self, trials: Trials, files: Sequence[str]) -> None:
        self._trials, self.fetch = trials, trials.fetch
        paths = [glob.escape(path) for path in files]
        trials.database.read_parquet(paths, union_by_name=True, hive_partitioning=False).create_view("landed")
        trials.database.execute("create or replace view records as from landed where _metadata_malformed is null")

    def count(self, relation: str) -> int:
        return int(self.fetch(f"select count(*) as n from {relation}")[0]["n"])

    def read_sample(self, names: Sequence[str], types: Sequence[DataType]) -> None:
        """Reads some values of every column as each type, with no locale, into `trial`. `_origin` is the column."""
        cells = ", ".join(
            f"{{'name': {n}, 'raw': {quoted_name(name)}, 'typed': {_is_typed(name)}}}" for n, name in enumerate(names)
        )
        rows = max(SAMPLE_VALUES, min(_SAMPLE_ROWS, 2_000_000 // len(names)))
        self._trials.database.execute(f"""
            create or replace table sample as
            with chosen as (from records order by _metadata_source_record_hash limit {rows})
            select name as _origin, raw, typed, count(*) as weight
            from (select unnest([{cells}], recursive := true) from chosen) where raw <> '' group by name, raw, typed
            qualify row_number() over (partition by name order by hash(raw), typed) <= {SAMPLE_VALUES}
        """)
        copies = ", ".join(f"raw as raw_{i}, typed as typed_{i}" for i in range(len(types)))
        self._trials.read(f"select *, {copies} from sample", types, {}, ["_origin", "raw", "weight"])

    def read_all(self, trials: Sequence[Trial], reading: Reading) -> None:
        """Reads every record as a load would, into `trial`. `_origin` is the batch."""
        cells = [
            f"{quoted_name(name)} as raw_{i}, {_is_typed(name)} as typed_{i}" for i, (name, _) in enumerate(trials)
        ]
        origin = "_metadata_batch_id as _origin, _metadata_source_record_hash as _record"
        rows = f"select {origin}, {', '.join(cells)} from records"
        keep = ["_origin", "_record", *(f"{part}_{i}" for i in range(len(trials)) for part in ("raw", "typed"))]
        self._trials.read(rows, [data_type for _, data_type in trials], reading, keep)

    def read_identifiers(self, column: str | int, options: Sequence[Sequence[str]]) -> None:
        """Reads each distinct value as each list of identifiers, into `trial`. A number is a column of the sample."""
        values = (
            f"select raw, typed, weight from sample where _origin = {column}"
            if isinstance(column, int)
            else f"select {quoted_name(column)} as raw, {_is_typed(column)} as typed, count(*) as weight"
            " from records group by 1, 2"
        )
        copies = ", ".join(f"raw as raw_{i}, typed as typed_{i}" for i in range(len(options)))
        columns = [{"name": "c", "type": "string", "identifiers": list(option)} for option in options]
        self._trials.read_columns(f"select weight, {copies} from ({values})", columns, {}, ["weight"])


def _is_typed(name: str) -> str:
    """A Bronze column's name has only letters, digits and underscores."""
    return f"coalesce(contains(_metadata_typed, '|{name}|'), false)"
