"""Which rows a destination lacks, and which it must lose. Each row goes with a hash of its values as served."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from prata.support.plurals import counted
from prata.support.sql_text import quoted_name

HASH = "_metadata_served_hash"
BOOKKEEPING = ("_metadata_is_reprocess", "_metadata_processed_at")
"""A rebuild changes these and nothing else, so they are no reason to send a row."""
NO_HASH = -1
"""Stands for the hash of a row that somebody else inserted."""
BATCH_ROWS = 65_536

Columns = Mapping[str, str]
"""Names, in order, and DuckDB's types."""


@dataclass(frozen=True)
class Changes:
    stale: list[int]
    """The hashes of the stored rows that must go."""
    stale_rows: int
    missing_rows: int
    """Those to send, once the stale ones are gone."""
    has_resent_hashes: bool
    """Some hash is both stale and missing: its row was edited or repeated there."""

    def __bool__(self) -> bool:
        return bool(self.stale_rows or self.missing_rows)

    def __str__(self) -> str:
        missing, stale = counted(self.missing_rows, "row"), counted(self.stale_rows, "row")
        return f"it lacks {missing}, and has {stale} that it should not"


@dataclass(frozen=True)
class Rows:
    connection: duckdb.DuckDBPyConnection
    sql: str
    columns: Columns

    def compare_hashes(self, stored: pa.ChunkedArray) -> Changes:
        """For a table that nobody else has written to."""
        return self._compare(pa.table({"hash": stored}), "true")

    def compare_values(self, stored: Iterable[pa.Table]) -> Changes:
        """Hashes what is stored again. Its values may be text; without a column of hashes, they go by value alone."""
        hashed = [pa.table({"hash": pa.array([], pa.int64()), "is_intact": pa.array([], pa.bool_())})]
        for part in stored:
            actual = self._hash("try_cast({name} as {kind})")
            claimed = f"coalesce(cast({HASH} as bigint), {NO_HASH})" if HASH in part.column_names else "_actual"
            self.connection.register("prata_stored", part)
            both = f"select *, {actual} as _actual from prata_stored"
            sql = f"select {claimed} as hash, {claimed} = _actual as is_intact from ({both})"
            hashed.append(self.connection.sql(sql).to_arrow_table())
        return self._compare(pa.concat_tables(hashed), "is_intact")

    def read(self, only_missing: bool = False, as_text: bool = False, hashed: bool = True) -> pa.RecordBatchReader:
        """`only_missing` goes by the last comparison."""
        rows = f"select *, {self._hash()} as {HASH} from ({self.sql})" if hashed else self.sql
        if only_missing:
            rows = f"select * from ({rows}) where {HASH} in (select hash from prata_differing where wanted > 0)"
        if as_text:
            rows = f"select cast(columns(*) as varchar) from ({rows})"
        return self.connection.sql(rows).to_arrow_reader(BATCH_ROWS)

    def _hash(self, form: str = "{name}") -> str:
        """63 bits. Equal hashes are counted, so only a row that goes and one that comes at once can be confused."""
        values = (
            form.format(name=quoted_name(name), kind=kind)
            for name, kind in sorted(self.columns.items())
            if name not in BOOKKEEPING
        )
        return f"cast(hash({', '.join(values)}) >> 1 as bigint)"

    def _compare(self, stored: pa.Table, is_intact: str) -> Changes:
        self.connection.register("prata_stored", stored)
        self.connection.execute(
            "create or replace temp table prata_differing as"
            " select hash, count(*) filter (is_intact is null) as wanted, count(is_intact) as stored from ("
            f"  select {self._hash()} as hash, cast(null as boolean) as is_intact from ({self.sql})"
            f"  union all select hash, {is_intact} from prata_stored"
            ") group by hash having wanted <> stored or not bool_and(is_intact)",
        )
        ((stale, stale_rows, missing_rows, resent),) = self.connection.execute(
            "select list(hash) filter (stored > 0), sum(stored), sum(wanted), bool_or(stored > 0 and wanted > 0)"
            " from prata_differing"
        ).fetchall()
        return Changes(stale or [], stale_rows or 0, missing_rows or 0, bool(resent))
