"""Past a limit the refusal is quick and clear; below it, memory does not follow size. Both under caps."""

import gzip
import io
import shutil
import zipfile

import duckdb
import pytest

from prata.bronze import limits
from prata.contract.model import DatabaseSource
from support.bronze import Bronze, workbook, zipped
from support.databases import on

pytestmark = pytest.mark.slow
LONG = limits.MAX_RECORD_BYTES + 3 * limits.MIB


def zip_bomb():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("1.csv", "w") as member:
        for _ in range(300):
            member.write(b"\n" * limits.MIB)
    return out.getvalue()


def nested_archives():
    content = b"a\n1\n"
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        content = gzip.compress(content)
    return content


def far_cell(book, place="XFD1048576"):
    book.worksheets()[0].write(place, 1)


TOO_MUCH = {
    "columns.csv": (lambda: b",".join(b"c%d" % n for n in range(100_000)) + b"\n1\n", "4,000 columns"),
    "columns.jsonl": (lambda: b"".join(b'{"k%d": 1}\n' % n for n in range(100_000)), "4,000 columns"),
    "record.csv": (lambda: b"a,b\n1,2\n3," + b"x" * LONG, "line 3"),
    "quoted.csv": (lambda: b'a,b\n1,"' + b"some text\n" * (33 * limits.MIB // 10) + b'"\n2,x\n', "line 2"),
    "wider.csv": (lambda: b"title\n" + b",".join(b'"c%d"' % n for n in range(2_000_000)) + b"\n1\n", "4,000 columns"),
    "sparse.xlsx": (lambda: workbook({"a": [["id"]]}, lambda book: far_cell(book, "AU1000000")), "2,000,000 cells"),
    "record.json": (lambda: b'[{"a": "' + b"x," * LONG, "32 MiB"),
    "deep.jsonl": (lambda: b'{"a":' * 65 + b"1" + b"}" * 65, "64 deep"),
    "deeper.json": (lambda: b"[" * 1_000_000, "64 deep"),
    "bomb.csv.gz": (lambda: gzip.compress(b"\n" * 8 * limits.MIB) * 1000, "200 times"),
    "bomb.zip": (zip_bomb, "200 times"),
    "members.zip": (lambda: zipped(dict.fromkeys(map(str, range(50_001)), b"")), "50,000 files"),
    "nested.gz": (nested_archives, "3 deep"),
    "far.xlsx": (lambda: workbook({"a": [["id"]]}, far_cell), "50,000,000 cells"),
}


def test_past_a_limit_each_file_is_refused_and_the_rest_land(bronze):
    for name, (content, _) in TOO_MUCH.items():
        (bronze.root / "data" / name).write_bytes(content())
    (bronze.root / "data/z.csv").write_text("id\n1\n")
    report = bronze.report_from_elsewhere()
    for name, problem in zip(sorted(TOO_MUCH), report["problems"], strict=True):
        assert name in problem and TOO_MUCH[name][1] in problem
    assert report["rows"] == 1 and report["peak_mib"] < 700


WITHIN = {
    "wide.csv": lambda: (",".join(f"c{n}" for n in range(4000)) + "\n" + ("1," * 3999 + "1\n") * 300, 300),
    "long_cell.csv": lambda: ('a,b\n1,"' + "some text\n" * 2_000_000 + '"\n2,x\n', 2),
    "open_quote.csv": lambda: ('a,b\n1,"x\n' + f"2,{'y' * 400}\n" * 100_000, 100_001),
    "all_open_quotes.csv": lambda: ("a,b,c\n" + '1,"x,2\n' * 30_000, 30_000),
    "many_fields.csv": lambda: ("a,b\n1,2\n" + "x," * 2_000_000 + "\n", 2),
    "deep.jsonl": lambda: ('{"a":' * 64 + "1" + "}" * 64, 1),
}


@pytest.mark.parametrize("name", WITHIN)
def test_awkward_files_within_the_limits_land(bronze, name):
    content, rows = WITHIN[name]()
    (bronze.root / "data" / name).write_text(content)
    report = bronze.report_from_elsewhere()
    assert (report["rows"], report["problems"]) == (rows, [])


def check_memory(prepare, tmp_path):
    """The smaller size already fills every buffer. The larger has 460 MiB more, were it all kept."""
    peaks = []
    for rows in (400_000, 1_600_000):
        bronze = Bronze(tmp_path / str(rows))
        prepare(bronze, rows)
        report = bronze.report_from_elsewhere()
        assert report["rows"] == rows
        peaks.append(report["peak_mib"])
        shutil.rmtree(bronze.root)
    assert peaks[1] < peaks[0] * 1.25 + 100, peaks


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_a_file_four_times_the_size_takes_about_the_same_memory(tmp_path, extension):
    def prepare(bronze, rows):
        query = f"select n, repeat(md5(n::text), 12) as v from range({rows}) t(n)"
        duckdb.execute(f"copy ({query}) to '{bronze.root}/data/1.{extension}'")

    check_memory(prepare, tmp_path)


@on("postgresql", "mariadb")
def test_an_extract_four_times_the_size_takes_about_the_same_memory(tmp_path, database):
    is_postgres = database.url.get_backend_name() == "postgresql"

    def prepare(bronze, rows):
        table = f"generate_series(1, {rows}) as seq" if is_postgres else f"seq_1_to_{rows}"
        query = f"select seq, repeat(md5(concat(seq)), 12) as v from {table}"
        bronze.configure(source=DatabaseSource("${ERP_URL}", query))

    check_memory(prepare, tmp_path)
