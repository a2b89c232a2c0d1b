"""Rows to and from a table, in bulk."""

import array
import sys
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from prata.serve.postgres.session import Session
from prata.serve.postgres.table import Table, column_name
from prata.serve.rows import BATCH_ROWS, HASH, NO_HASH, Rows
from prata.support.sql_text import quoted_name

_TALLY = "count(*), coalesce(sum(cast(cast(xmin as text) as bigint)), 0)"
_HASH = f"coalesce({HASH}, {NO_HASH})"
_MOST_DELETED_AT_ONCE = 2_000_000


def tally(session: Session, table: Table) -> tuple[int, int]:
    """A mark's `rows` and `writers`, as they are now."""
    ((rows, writers),) = session.run(f"select {_TALLY} from {table.sql}")
    return rows, int(writers)


def read_hashes(session: Session, table: Table) -> tuple[pa.ChunkedArray, tuple[int, int]]:
    """With the tally, from the same pass. Packed, since a million rows of one number each are slow to fetch."""
    sql = f"select string_agg(int8send({_HASH}), ''), {_TALLY} from {table.sql} group by {HASH} % 16 < 8"
    groups = session.connection.execute(sql.encode(), binary=True).fetchall()
    hashes = array.array("q", b"".join(group[0] for group in groups))
    if sys.byteorder == "little":
        hashes.byteswap()
    packed = pa.Array.from_buffers(pa.int64(), len(hashes), [None, pa.py_buffer(hashes)])
    return pa.chunked_array([packed]), (sum(group[1] for group in groups), sum(int(group[2]) for group in groups))


def read_values(session: Session, table: Table, rows: Rows) -> Iterator[pa.Table]:
    """As text."""
    names = [*rows.columns, HASH]
    conversion = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    with session.connection.cursor().copy(f"copy {_target(table, rows)} to stdout (format csv)".encode()) as copy:
        lines = iter(copy)
        while text := b"".join(islice(lines, BATCH_ROWS)):
            # After a line of its own, so that a first value that begins with a byte order mark keeps it.
            reading = pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=len(text) + 2)
            parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
            yield pyarrow.csv.read_csv(pa.BufferReader(b"-\n" + text), reading, parsing, conversion)


def delete(session: Session, table: Table, hashes: Sequence[int]) -> tuple[int, int]:
    """The tally of the rows that went."""
    rows = writers = 0
    for start in range(0, len(hashes), _MOST_DELETED_AT_ONCE):
        ((count, total),) = session.run(
            f"with gone as (delete from {table.sql} where {_HASH} in (select unnest(cast(%s as bigint[])))"
            f" returning xmin) select {_TALLY} from gone",
            ["{" + ",".join(map(str, hashes[start : start + _MOST_DELETED_AT_ONCE])) + "}"],
        )
        rows, writers = rows + count, writers + int(total)
    return rows, writers


def insert(session: Session, table: Table, rows: Rows, only_missing: bool, is_new: bool) -> tuple[int, int]:
    """The tally of the rows that came. Those of a new table are frozen, or an older snapshot would find it empty."""
    sql = f"copy {_target(table, rows)} from stdin (format csv{', freeze' * is_new})"
    cursor = session.connection.cursor()
    with cursor.copy(sql.encode()) as copy:
        for batch in rows.read(only_missing, as_text=True):
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
            copy.write(memoryview(text.getvalue()))
    ((writer,),) = session.run("select txid_current() % 4294967296")
    return cursor.rowcount, cursor.rowcount * writer


def _target(table: Table, rows: Rows) -> str:
    return f"{table.sql} ({', '.join(quoted_name(column_name(name)) for name in (*rows.columns, HASH))})"
