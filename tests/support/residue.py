"""Where a text still is in a project, outside its source files. Compression would hide it from a plain search."""

import zlib

import duckdb
import pyarrow.parquet as pq


def holders(root, *texts):
    """The files that hold any of the texts, from the project's folder."""
    files = (path for path in root.rglob("*") if path.is_file() and path.relative_to(root).parts[0] != "data")
    contents = ((path, _contents(path)) for path in files)
    return sorted(
        path.relative_to(root).as_posix() for path, held in contents if any(t.encode() in held for t in texts)
    )


def _contents(path):
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        return content + f"{pq.read_table(path).to_pylist()}{pq.read_metadata(path).to_dict()}".encode()
    if content.startswith(b"Obj\x01"):
        return content + b"".join(_avro_blocks(content))
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            tables = connection.execute("select schema_name, table_name from duckdb_tables()").fetchall()
            return content + repr([connection.execute('from "{}"."{}"'.format(*t)).fetchall() for t in tables]).encode()
    return content


def _avro_blocks(content):
    """Of Iceberg's manifests. A block is two numbers and deflated bytes, between the marks with which the file ends."""
    for block in content.split(content[-16:])[1:-1]:
        last_bytes_of_numbers = [place for place, byte in enumerate(block[:20]) if byte < 0x80]
        yield zlib.decompress(block[last_bytes_of_numbers[1] + 1 :], wbits=-15)
