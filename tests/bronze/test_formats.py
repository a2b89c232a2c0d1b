"""JSON, Parquet and archives."""

import bz2
import gzip
import io
import json
import lzma
import random
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prata.bronze.readers import text
from support.bronze import workbook, xls, zipped

RECORDS = [{"id": "1", "endereco": {"cidade": "Belém, PA"}}, {"id": "2", "endereco": None}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
FLAT = [["id", "endereco.cidade"], ["1", "Belém, PA"], ["2", None]]
CSV = b"id;v\n1;a\n"


def parquet(table):
    out = io.BytesIO()
    pq.write_table(table, out)
    return out.getvalue()


JSON_FORMS = {
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "lines.txt": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "marked.ndjson": LINES.encode("utf-8-sig"),
    "wide.jsonl": LINES.encode("utf-16"),
    "legacy.jsonl": LINES.encode("cp1252"),
    "array.json": json.dumps(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "one_after_another.json": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped.json": json.dumps({"total": 2, "errors": [], "result": {"items": RECORDS}}),
    "nested.parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "misnamed.csv": parquet(pa.Table.from_pylist(RECORDS)),
}


@pytest.mark.parametrize("name", JSON_FORMS)
def test_nested_records_land_flat_in_any_form(bronze, name, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 16 if name.startswith(("array", "wrapped")) else text.BLOCK_BYTES)
    manifest = bronze.land(JSON_FORMS[name], name)
    assert bronze.rows(manifest) == FLAT
    assert manifest.columns[1].name == "endereco_cidade" and not manifest.has_typed_cells


def test_json_numbers_keep_their_text_and_typed_is_a_fact_about_a_cell(bronze):
    lines = '{"v": 1.2300, "l": [1.10, {"é": null}], "b": true}\n{"v": "1.234"}\n{"v": 12345678901234567890.5e3}\n'
    manifest = bronze.land(lines, "1.jsonl")
    assert bronze.rows(manifest)[1:] == [
        ["1.2300", '[1.10,{"é":null}]', "true"],
        ["1.234", None, None],
        ["12345678901234567890.5e3", None, None],
    ]
    assert bronze.values(manifest, "_metadata_typed") == ["|v|b|", None, "|v|"]


def test_a_broken_json_line_is_kept_and_empty_ones_are_no_records(bronze):
    broken = ['{"id": 2', "7", '{"id": 3, "id": 4}', '{"a.b": 1, "a": {"b": 2}}']
    manifest = bronze.land("\n".join(['{"id": "\\ud800"}', *broken, "{}", '{"id": null}']), "1.jsonl")
    assert bronze.rows(manifest)[1:] == [["\ufffd", None], *broken]
    assert bronze.values(manifest, "_metadata_source_line") == [1, 2, 3, 4, 5]


def test_a_key_is_a_column_wherever_it_first_shows(bronze):
    manifest = bronze.land('{"id": "1", "nada": null}\n' * 130_000 + '{"id": "2", "novo": "x"}\n', "1.jsonl")
    assert [column.name for column in manifest.columns] == ["id", "novo", "nada"]
    assert bronze.values(manifest, "novo")[-2:] == [None, "x"]


def test_the_contract_tells_a_record_with_a_list_from_a_wrapper(bronze):
    bronze.configure(columns=("id", "itens", "endereco_cidade"))
    manifest = bronze.land('{"id": "1", "endereco": null, "itens": [{"sku": "a"}]}', "1.json")
    assert bronze.rows(manifest) == [["id", "itens"], ["1", '[{"sku":"a"}]']]


def test_parquet_values_are_written_in_one_form(bronze):
    columns = {
        "text": (pa.array(["1.234"]).dictionary_encode(), "1.234"),
        "exact": (pa.array([Decimal("0.0000000100")], pa.decimal128(38, 10)), "0.0000000100"),
        "code": (pa.array([12345678901.0]), "12345678901"),
        "single": (pa.array([0.1], pa.float32()), "0.1"),
        "flag": (pa.array([False]), "false"),
        "day": (pa.array([date(1, 1, 1)]), "0001-01-01"),
        "wall": (pa.array([datetime(2026, 7, 10, 20, 0)]), "2026-07-10 20:00:00"),
        "instant": (
            pa.array([datetime(2026, 7, 10, 12, 0, 0, 500_000, UTC)], pa.timestamp("ns", "America/Sao_Paulo")),
            "2026-07-10 12:00:00.5+00:00",
        ),
        "hour": (pa.array([time(10, 30)]), "10:30:00"),
        "blob": (pa.array([b"\xff\x00"]), "\\xff00"),
        "list": (pa.array([[Decimal("1.50"), None]]), "[1.50,null]"),
        "map": (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), '{"k":1}'),
        "nothing": (pa.nulls(1), None),
    }
    manifest = bronze.land(parquet(pa.table({name: array for name, (array, _) in columns.items()})), "1.parquet")
    assert bronze.rows(manifest) == [list(columns), [expected for _, expected in columns.values()]]
    assert bronze.values(manifest, "_metadata_typed") == ["|exact|code|single|flag|day|wall|instant|"]


def test_int96_timestamps_are_instants(bronze):
    noon, out = datetime(2026, 7, 10, 12), io.BytesIO()
    table = pa.table({"n": [1], "t": [noon], "s": [{"t": noon}], "l": [[noon]]})
    pq.write_table(table, out, use_deprecated_int96_timestamps=True, store_schema=False)
    instant = "2026-07-10 12:00:00+00:00"
    assert bronze.rows(bronze.land(out.getvalue(), "1.parquet"))[1] == ["1", instant, instant, f'["{instant}"]']


def test_nanoseconds_are_kept(bronze):
    span = pa.duration("ns")
    columns = {
        "d": pa.array([1_500_000_001, -1, 2_000_000_000, None], span),
        "l": pa.array([[{"d": 1}], None, [], [None]], pa.list_(pa.struct({"d": span}))),
        "m": pa.array([None, None, None, [("k", 1)]], pa.map_(pa.string(), pa.timestamp("ns"))),
    }
    assert bronze.rows(bronze.land(parquet(pa.table(columns)), "1.parquet"))[1:] == [
        ["00:00:01.500000001", '[{"d":"00:00:00.000000001"}]', None],
        ["-00:00:00.000000001", None, None],
        ["00:00:02", "[]", None],
        [None, "[null]", '{"k":"1970-01-01 00:00:00.000000001"}'],
    ]


@pytest.mark.parametrize("content", ["[]", " [ ]\n", '{"total": 0, "data": []}'])
def test_an_empty_json_list_is_a_batch_with_no_rows(bronze, content):
    assert bronze.configure(load_type="full").land(content, "1.json").record_count == 0


def test_typed_rows_that_differ_have_different_hashes(bronze):
    table = pa.table({"a": ["x\ty", "x", "x", "x", "x"], "b": ["z", "y\tz", None, "\\N", ""]})
    assert len(set(bronze.values(bronze.land(parquet(table), "1.parquet"), "_metadata_source_record_hash"))) == 5


ARCHIVES = {
    "1.csv.gz": gzip.compress(CSV),
    "1.csv.bz2": bz2.compress(CSV),
    "1.xz": lzma.compress(CSV),
    "1.parquet.gz": gzip.compress(parquet(pa.table({"id": ["1"], "v": ["a"]}))),
    "1.zip": zipped({"../a/1.csv": CSV, "__MACOSX/._1.csv": b"\0", "LEIAME.txt": b"oi", "layout.pdf": b"%PDF-"}),
    "windows.zip": zipped({"a\\": b"", "a\\1.csv": CSV, "a\\LEIAME.txt": b"oi", "a\\~$1.csv": b"x"}),
    "some_empty.zip": zipped({"0.json": "[]", "1.json": '[{"id": "1", "v": "a"}]', "2.json": "[]"}),
    "2.zip": zipped({"1.jsonl.gz": gzip.compress(b'{"id": "1", "v": "a"}')}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_lands_as_its_content(bronze, name):
    assert bronze.rows(bronze.land(ARCHIVES[name], name)) == [["id", "v"], ["1", "a"]]


def test_the_files_in_a_zip_are_one_batch(bronze):
    manifest = bronze.land(zipped({"b.csv": b"V,Id\nb,2\n", "a.csv": CSV}), "1.zip")
    assert bronze.rows(manifest) == [["id", "v"], ["1", "a"], ["2", "b"]]


UNREADABLE = {
    "text.parquet": (b"not parquet", "parquet"),
    "cut.parquet": (parquet(pa.table({"a": [1]}))[:-20], "not a whole Parquet"),
    "text.xlsx": (b"not a workbook", "xlsx"),
    "cut.csv.gz": (gzip.compress(CSV * 99)[:-12], "not a whole gzip"),
    "cut.zip": (zipped({"1.csv": CSV})[:-30], "not a whole zip"),
    "two_tables.zip": (zipped({"a.csv": CSV, "b.csv": b"x;y\n1;2\n"}), "a.csv and b.csv"),
    "bad_member.zip": (zipped({"a.parquet": b"no"}), "a.parquet"),
    "cut.json": (b'[{"a": 1},\n{"a": ', "line 2"),
    "comma.json": (b'[{"a": 1}\n\n{"a": 2}]', "line 3"),
    "lists.json": (b'{"a": [{"x": 1}], "b": [{"y": 1}]}', "a, b"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_and_the_others_land(bronze, name):
    content, words = UNREADABLE[name]
    result = bronze.ingest({name: content, "z.csv": CSV})
    (problem,) = result.problems
    assert name in problem.message and words in problem.message and result.status == 1
    assert [manifest.source_file for manifest in result.landed] == ["data/z.csv"]
    assert [path.name for path in bronze.folder.iterdir() if path.is_dir()] == [result.landed[0].batch_id]


def test_damaged_bytes_never_crash(bronze):
    sheet = [["id", "v"], [1, date(2026, 1, 1)]]
    samples = {"xlsx": workbook({"a": sheet}), "xls": xls(sheet), "json": JSON_FORMS["array.json"].encode()}
    samples |= {"parquet": JSON_FORMS["nested.parquet"], "zip": ARCHIVES["1.zip"], "gz": ARCHIVES["1.csv.gz"]}
    with zipfile.ZipFile(io.BytesIO(samples["xlsx"])) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rng = random.Random(5)

    def damaged(content):
        data = bytearray(content)
        for _ in range(2):
            data[rng.randrange(len(data))] = rng.randrange(256)
        return bytes(data)

    files = {f"{n}.{kind}": damaged(content) for kind, content in samples.items() for n in range(60)}
    files |= {
        f"{n}_{i}.xlsx": zipped(parts | {part: damaged(parts[part])}) for i, part in enumerate(parts) for n in range(9)
    }
    result = bronze.ingest(files)
    assert len(result.landed) + len(result.skipped) + len(result.problems) == len(files)
    assert len(result.problems) > 100
    assert not [problem.message for problem in result.problems if "unforeseen" in problem.message]
