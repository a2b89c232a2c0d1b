"""Takes out of an extract the rows that are in Bronze already."""

import glob
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prata.bronze import store
from prata.bronze.manifest import Manifest, name_columns
from prata.bronze.records import Records
from prata.contract.model import Entity
from prata.project import Project
from prata.support.errors import DataError
from prata.support.sql_text import quoted_name

# Equal rows are counted, so that the second of two identical sales lands although the first did before.
_REPEATS = """
with landed as (
    select {content} as content, count(*) as copies
    from read_parquet($landed, union_by_name = true, hive_partitioning = false)
    where coalesce({cursor}, '') in (select coalesce({cursor}, '') from read_parquet($extract))
    group by all
),
matched as (
    select file_row_number, copies, row_number() over (partition by content order by file_row_number) as copy
    from (select file_row_number, {content} as content from read_parquet($extract, file_row_number = true))
    join landed using (content)
)
select file_row_number from matched where copy <= copies order by 1
"""
_OWN_COLUMNS = ["_hash", "_typed"]


def without_landed(
    project: Project,
    entity: Entity,
    chunks: Iterable[Records],
    batches: Sequence[Manifest],
    cursor: str | None,
    lossy: Mapping[int, str],
) -> Iterator[Records]:
    """Rows are compared on the columns that all sides have: a column added at the source makes no old row new."""
    with tempfile.TemporaryDirectory(dir=store.scratch_folder(project, entity)) as scratch:
        spool = Path(scratch) / "extract.parquet"
        headers = _spool(chunks, spool)
        shared = set.intersection(*({column.name for column in batch.columns} for batch in batches))
        compared = {
            column.name: lossy.get(position, "{}").format(quoted_name(column.name))
            for position, column in enumerate(name_columns(headers))
            if column.name in shared
        }
        landed = store.parts(project, entity, *(batch.batch_id for batch in batches))
        try:
            repeats = _repeats(spool, landed, compared, cursor, {**project.duckdb_config, "temp_directory": scratch})
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"The extract cannot be compared with {store.location(project, entity)}: {cause}") from None
        first = 0
        with pq.ParquetFile(spool, pre_buffer=False) as file:
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, use_threads=False)
                positions, first = pa.arange(first, first + len(table)), first + len(table)
                nearby = repeats.filter(pc.and_(pc.greater_equal(repeats, first - len(table)), pc.less(repeats, first)))
                hashes, typed, *columns = table.filter(pc.invert(pc.is_in(positions, nearby))).columns
                arrays = [column.combine_chunks() for column in columns]
                yield Records(headers, arrays, hashes.combine_chunks(), typed=typed.combine_chunks())


def _spool(chunks: Iterable[Records], path: Path) -> Sequence[str]:
    chunks = iter(chunks)
    first = next(chunks)
    schema = pa.schema(
        (name, pa.string()) for name in _OWN_COLUMNS + [item.name for item in name_columns(first.headers)]
    )
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        for records in chain([first], chunks):
            writer.write_table(pa.table([records.hashes, records.typed, *records.columns], schema=schema))
    return first.headers


def _repeats(
    spool: Path, landed: list[str], compared: Mapping[str, str], cursor: str | None, config: dict[str, Any]
) -> pa.Array:
    """The positions in the extract of the rows that have landed."""
    if not compared or not landed:
        return pa.array([], pa.int64())
    content = "sha256(to_json([" + ", ".join(compared.values()) + "]))"
    sql = _REPEATS.format(content=content, cursor=compared.get(cursor or "", "null"))
    files = {"extract": glob.escape(str(spool)), "landed": [glob.escape(part) for part in landed]}
    with duckdb.connect(config={"memory_limit": "1GB"} | config) as connection:
        if "://" in landed[0]:
            store.lend_files(connection)
        found: pa.Table = connection.sql(sql, params=files).to_arrow_table()
        return found.column(0).combine_chunks().cast(pa.int64())
