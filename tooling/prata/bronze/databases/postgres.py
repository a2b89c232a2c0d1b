"""A query's rows through PostgreSQL's COPY: the server writes the text that Bronze keeps, so no value is rebuilt."""

import re
import select
from collections.abc import Iterator
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa
from psycopg import pq

from prata.bronze.cells import typed_columns
from prata.bronze.databases.query import Selection, Start
from prata.bronze.limits import MAX_RECORD_BYTES, MIB, Unreadable
from prata.bronze.records import hash_texts

_BLOCK_BYTES = 2 * MIB
_TYPED = {"int2", "int4", "int8", "numeric", "float4", "float8", "money", "bool", "date", "timestamp", "timestamptz"}
_CANONICAL = {
    "bool": "{}::text",
    "money": "{}::numeric",
    "timestamptz": "({} at time zone 'UTC')::text || '+00:00'",
    "array": "to_json({})",
}
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def takes_connections(engine: sa.Engine) -> bool:
    options = engine.dialect.create_connect_args(engine.url)[1]
    settings = {"connect_timeout": 30} | {
        name: value for name, value in options.items() if isinstance(value, str | int)
    }
    return pq.PGconn.ping(psycopg.conninfo.make_conninfo(**settings).encode()) == pq.Ping.OK  # type: ignore[arg-type]


def select_copy(connection: psycopg.Connection[Any], sql: str, start: Start | None) -> Selection:
    connection.execute("set transaction read only; set local datestyle = 'ISO'; set local extra_float_digits = 3")
    # SQL_ASCII converts nothing, so there the URL's `client_encoding` is the only word on what the bytes mean.
    if connection.info.parameter_status("server_encoding") != "SQL_ASCII" or connection.info.encoding == "ascii":
        connection.execute("set local client_encoding = 'UTF8'")
    encoding = connection.info.encoding
    probe = f"select * from (\n{sql}\n) as prata_source limit 0"
    described = connection.execute(probe.encode(encoding)).description or []
    headers = [column.name for column in described]
    kinds = _kinds(connection, [column.type_code for column in described])
    typed = [position for position, kind in enumerate(kinds) if kind in _TYPED]
    names = [f"c{position}" for position in range(len(headers))]
    selected = ", ".join(_CANONICAL.get(kind, "{}").format(name) for name, kind in zip(names, kinds, strict=True))
    where = start.where(names[headers.index(start.header)]) if start and start.header in headers else ""
    copy = f"copy (select {selected} from (\n{sql}\n) as prata_source({', '.join(names)}){where}) to stdout"
    blocks = (_in_utf8(lines, encoding) for lines in _copied_lines(connection, copy.encode(encoding)))
    chunks = (
        typed_columns(headers, _columns(lines, names), typed, hash_texts(pa.array(lines, pa.large_binary())))
        for lines in blocks
    )
    return Selection(chunks, is_whole=not where)


def _in_utf8(lines: list[bytes], encoding: str) -> list[bytes]:
    return lines if encoding == "utf-8" else [line.decode(encoding, "replace").encode() for line in lines]


def _kinds(connection: psycopg.Connection[Any], type_ids: list[int]) -> list[str]:
    found = connection.execute(
        "select oid::bigint, case typcategory when 'A' then 'array' else typname::text end"
        " from pg_type where oid::bigint = any(%s)",
        [type_ids],
    )
    return list(map(dict(found.fetchall()).__getitem__, type_ids))


def _copied_lines(connection: psycopg.Connection[Any], sql: bytes) -> Iterator[list[bytes]]:
    """Straight from libpq, as psycopg's own `copy` runs a generator and a wait for each row, which doubles the time."""
    link = connection.pgconn
    _check(link.exec_(sql), pq.ExecStatus.COPY_OUT)
    next_line, lines, size = link.get_copy_data, [], 0
    while True:
        length, line = next_line(1)
        if length > 0:
            lines.append(line.tobytes())  # Arrow never lets go of a memoryview that it has read.
            size += length
            if size >= _BLOCK_BYTES:
                if length > MAX_RECORD_BYTES:
                    raise Unreadable(f"a row is longer than {MAX_RECORD_BYTES // MIB} MiB, which is the limit.")
                yield lines
                lines, size = [], 0
        elif length == 0:
            select.select([link.socket], [], [])
            link.consume_input()
        else:
            break
    _check(link.get_result(), pq.ExecStatus.COMMAND_OK)
    link.get_result()  # Until it has said that there is no other, libpq takes no further command.
    yield lines


def _check(result: pq.abc.PGresult | None, expected: pq.ExecStatus) -> None:
    if result is None or (result.status != expected and not result.error_field(pq.DiagnosticField.SQLSTATE)):
        raise psycopg.OperationalError("the server closed the connection")
    if result.status != expected:
        raise psycopg.errors.error_from_result(result)


def _columns(lines: list[bytes], names: list[str]) -> list[pa.Array]:
    # After a line of its own, so that Arrow takes no first value's U+FEFF for a byte order mark.
    block = b"".join([b"-\n", *lines])
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["\\N"],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return [_unescaped(column.combine_chunks()) for column in table.columns]


def _unescaped(column: pa.Array) -> pa.Array:
    data = column.buffers()[2]
    if data is None or b"\\" not in data.to_pybytes():
        return column
    has_escape = pc.match_substring(column, "\\").fill_null(False)
    texts = column.filter(has_escape).to_pylist()
    plain = [_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text) for text in texts]
    return pc.replace_with_mask(column, has_escape, pa.array(plain, pa.string()))
