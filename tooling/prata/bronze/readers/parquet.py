"""Parquet files."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from prata.bronze.cells import cell_text, number_text, typed_columns
from prata.bronze.limits import MAX_RECORD_BYTES, MIB, Unreadable, check_column_count
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import CHUNK_BYTES, CHUNK_CELLS, Records

_TYPED = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_date, types.is_timestamp)


def read_parquet(path: Path, _: ReadRequest) -> Iterator[Records]:
    try:
        with (
            path.open("rb") as stream,
            pq.ParquetFile(stream, buffer_size=MIB // 4, pre_buffer=False, coerce_int96_timestamp_unit="us") as file,
        ):
            check_column_count(file.metadata.num_columns)
            if not file.metadata.num_columns:
                return
            are_int96 = (column.physical_type == "INT96" for column in file.schema)
            schema = pa.schema([_with_instants(item, are_int96) for item in file.schema_arrow])
            yield _records(pa.RecordBatch.from_pylist([], schema))
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(_chunk_rows(file.metadata.row_group(group)), [group], use_threads=False):
                    yield _records(batch if batch.schema == schema else batch.cast(schema))
    except (pa.ArrowException, OSError, OverflowError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        cause = str(error).splitlines()[0].rstrip(". ")
        raise Unreadable(f"it is not a whole Parquet file ({cause}). Have it sent again, or remove it.") from None


def _with_instants(item: pa.Field, are_int96: Iterator[bool]) -> pa.Field:
    """Spark and Hive write instants as INT96, in UTC, which Arrow reads as having no zone. One flag for each leaf."""
    kind = item.type.storage_type if isinstance(item.type, pa.BaseExtensionType) else item.type
    if not kind.num_fields:
        return item.with_type(pa.timestamp("us", "UTC")) if next(are_int96, False) else item
    before = [kind.field(position) for position in range(kind.num_fields)]
    inner = [_with_instants(child, are_int96) for child in before]
    if inner == before:
        return item
    if types.is_map(kind):
        return item.with_type(pa.map_(*inner[0].type))
    return item.with_type(pa.struct(inner) if types.is_struct(kind) else pa.list_(inner[0]))


def _chunk_rows(group: pq.RowGroupMetaData) -> int:
    row_bytes: int = group.total_byte_size // max(group.num_rows, 1) + 1
    if row_bytes > MAX_RECORD_BYTES:
        raise Unreadable(
            f"its records are longer than {MAX_RECORD_BYTES // MIB} MiB, which is the limit. Shorten them."
        )
    return max(1, min(CHUNK_BYTES // row_bytes, CHUNK_CELLS // int(group.num_columns), 20_000))


def _records(batch: pa.RecordBatch) -> Records:
    leaves = [
        leaf for item, column in zip(batch.schema, batch.columns, strict=True) for leaf in _flat(item.name, column)
    ]
    typed = [position for position, (_, column) in enumerate(leaves) if any(test(column.type) for test in _TYPED)]
    return typed_columns([header for header, _ in leaves], [_as_text(column) for _, column in leaves], typed)


def _flat(header: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    if types.is_struct(column.type):
        for item, child in zip(column.type, column.flatten(), strict=True):
            yield from _flat(f"{header}.{item.name}", child)
    else:
        yield header, column.dictionary_decode() if types.is_dictionary(column.type) else column


def _as_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return _valid_text(column.cast(pa.string()))
    if types.is_timestamp(kind) or types.is_time(kind):
        return _moments(column)
    if types.is_duration(kind) and kind.unit == "ns":
        return pa.array(map(_nanoseconds, column.view(pa.int64()).to_pylist()), pa.string())
    if not any(test(kind) for test in _TYPED):
        column = _without_nanoseconds(column)
        values = column.to_pylist(maps_as_pydicts="strict") if types.is_nested(kind) else column.to_pylist()
        return pa.array(map(cell_text, values), pa.string())
    text = column.cast(pa.string())
    if (types.is_floating(kind) or types.is_decimal(kind)) and pc.any(pc.match_substring_regex(text, "[eEn]")).as_py():
        return pa.array((value and number_text(value) for value in text.to_pylist()), pa.string())
    return text


def _nanoseconds(count: int | None) -> str | None:
    if count is None:
        return None
    micros, rest = divmod(abs(count), 1000)
    text = f"{'-' if count < 0 else ''}{cell_text(timedelta(microseconds=micros))}"
    return f"{text}{'' if micros % 1_000_000 else '.000000'}{rest:03}" if rest else text


def _without_nanoseconds(column: pa.Array) -> pa.Array:
    """Python's times stop at microseconds, so inside a list or a map the finer ones become text first."""
    kind = column.type
    if "[ns" not in str(kind):
        return column
    if types.is_struct(kind):
        children = [_without_nanoseconds(child) for child in column.flatten()]
        return pa.StructArray.from_arrays(children, [item.name for item in kind], mask=column.is_null())
    if not types.is_nested(kind):
        return _as_text(column)
    column = pa.concat_arrays([column if types.is_map(kind) else column.cast(pa.list_(kind.value_field))])
    if types.is_map(kind):
        parts = map(_without_nanoseconds, (column.keys, column.items))
        return pa.MapArray.from_arrays(column.offsets, *parts, mask=column.is_null())
    return pa.ListArray.from_arrays(column.offsets, _without_nanoseconds(column.values), mask=column.is_null())


def _valid_text(column: pa.Array) -> pa.Array:
    """Writers do not all check that their text is UTF-8."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        values = column.view(pa.binary()).to_pylist()
        return pa.array((None if value is None else value.decode(errors="replace") for value in values), pa.string())
    return column


def _moments(column: pa.Array) -> pa.Array:
    """Without a fraction of zeros; in UTC, with its offset, if the column has a zone."""
    has_zone = types.is_timestamp(column.type) and column.type.tz is not None
    text = (column.cast(pa.timestamp(column.type.unit)) if has_zone else column).cast(pa.string())
    if column.type.unit != "s":
        text = pc.utf8_rtrim(pc.utf8_rtrim(text, "0"), ".")
    return pc.binary_join_element_wise(text, "+00:00", "") if has_zone else text
