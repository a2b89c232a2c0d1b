"""A batch's Parquet files."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

from prata.bronze.limits import MIB

HASH_COLUMN = "_metadata_source_record_hash"
_COUNTERS = ("_metadata_row_number", "_metadata_source_line")
_GROUP_ROWS = 122_880  # DuckDB's own row group.
_SMALL_ROWS = 5000
_GROUP_BYTES = 64 * MIB
_PART_BYTES = 32 * MIB  # An engine holds a whole part in memory to check its sum, and an erasure writes one again.


class PartWriter:
    """Gathers tables into row groups, and writes each while the next is being read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[tuple[Path, pa.Schema]] = []
        self._file: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_rows = self._waiting_bytes = 0
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, table: pa.Table) -> None:
        """`table` has every column that earlier ones had, and perhaps more."""
        if self._waiting_rows + len(table) // 2 >= _GROUP_ROWS or self._waiting_bytes >= _GROUP_BYTES:
            self._await_write()
            self._writing = self._thread.submit(self._write, self._waiting)
            self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0
        self._waiting.append(table)
        self._waiting_rows += len(table)
        self._waiting_bytes += table.get_total_buffer_size()

    def finish(self) -> list[Path]:
        """The files, all with the same columns."""
        self._await_write()
        self._write(self._waiting)
        self._close_file()
        _, schema = self._parts[-1]
        for path, written in self._parts:
            if written != schema:
                _widen_file(path, schema)
        return [path for path, _ in self._parts]

    def close(self) -> None:
        self._thread.shutdown()
        with suppress(OSError):  # Only a batch that is being abandoned still has a file open.
            self._close_file()

    def _await_write(self) -> None:
        if self._writing:
            self._writing.result()

    def _close_file(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _write(self, tables: Sequence[pa.Table]) -> None:
        if not tables:
            return
        schema = tables[-1].schema
        if self._file is None or schema != self._parts[-1][1] or self._parts[-1][0].stat().st_size >= _PART_BYTES:
            self._close_file()
            self._parts.append((self._folder / f"part-{len(self._parts):05}.parquet", schema))
            self._file = open_part_writer(*self._parts[-1], is_small=sum(map(len, tables)) < _SMALL_ROWS)
        self._file.write_table(pa.concat_tables(_widen(table, schema) for table in tables))


def open_part_writer(path: Path, schema: pa.Schema, is_small: bool = False) -> pq.ParquetWriter:
    names = [name for name in schema.names if name not in (HASH_COLUMN, *_COUNTERS)]
    # What a small batch's metadata would save is less than zstd takes to start.
    packed = [name for name in schema.names if not is_small or name == HASH_COLUMN or not name.startswith("_metadata_")]
    return pq.ParquetWriter(
        str(path),
        schema,
        filesystem=pyarrow.fs.LocalFileSystem(),  # Or it looks at the disk, and tries the path as a URL.
        compression=dict.fromkeys(packed, "zstd"),
        compression_level=dict.fromkeys(packed, 1),
        # A few rows are both smaller and quicker to write without dictionaries.
        use_dictionary=[name for name in names if not is_small or name.startswith("_metadata_")],
        dictionary_pagesize_limit=MIB // 8,
        # With no lengths among them, a hash's digits compress to four bits each.
        column_encoding=dict.fromkeys(_COUNTERS, "DELTA_BINARY_PACKED") | {HASH_COLUMN: "DELTA_LENGTH_BYTE_ARRAY"},
        write_statistics=[*_COUNTERS, HASH_COLUMN, "_metadata_batch_id", "_metadata_malformed", "_metadata_typed"],
        store_schema=False,
    )


def _widen(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema == schema:
        return table
    present = set(table.column_names)
    columns = [table[item.name] if item.name in present else pa.nulls(len(table), item.type) for item in schema]
    return pa.table(columns, names=schema.names).cast(schema)


def _widen_file(path: Path, schema: pa.Schema) -> None:
    """For a part written before a column first showed."""
    narrow = path.rename(path.with_suffix(".narrow"))
    with pq.ParquetFile(narrow) as source, open_part_writer(path, schema) as target:
        for group in range(source.num_row_groups):
            target.write_table(_widen(source.read_row_group(group), schema))
    narrow.unlink()
