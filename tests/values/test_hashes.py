import hashlib
import itertools
import json

import pytest

TEXT = {"name": "t", "type": "string"}


def literal(reader, text):
    return reader.call("prata_literal", text=text)


def hashed(reader, texts, **named):
    fields = [{"sql": literal(reader, text), "column": TEXT} for text in texts]
    named_fields = [{"sql": literal(reader, text), "column": {**TEXT, "name": name}} for name, text in named.items()]
    return reader.scalar(reader.call("prata_hash", fields=fields, named_fields=named_fields))


@pytest.mark.parametrize("text", [None, "", "it's", "\\", "\\'; --", "a\x00b", "{{ x }} ${y} ?", "a\u00a0\n\r😀"])
def test_a_literal_is_its_text(reader, text):
    assert reader.scalar(literal(reader, text)) == text
    assert reader.scalar(f"typeof({literal(reader, text)})") == "VARCHAR"


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ({"type": "string"}, ["São"]),
        ({"type": "integer"}, ["-9223372036854775808"]),
        ({"type": "boolean"}, ["true", "false"]),
        ({"type": "decimal"}, ["0.0000", "-1234.5000"]),
        ({"type": "decimal", "precision": 2, "scale": 2}, ["0.50", "-0.05", "0.00"]),
        ({"type": "decimal", "precision": 38, "scale": 0}, ["9" * 38]),
        ({"type": "double"}, ["0.1", "10000000.0", "1e+16", "0.0001", "-1e-05", "0.30000000000000004", "5e-324"]),
        ({"type": "date"}, ["0001-01-01", "9999-12-31"]),
        ({"type": "timestamp"}, ["0001-01-01 00:00:00", "2026-07-10 08:05:01.12", "9999-12-31 23:59:59.999999"]),
    ],
)
def test_canonical_text_and_type_names(reader, column, texts):
    sql_type = reader.call("prata_sql_type", column=column)
    assert reader.scalar(f"typeof(cast(null as {sql_type}))").lower() == sql_type
    for text in [*texts, None]:
        value = f"cast({literal(reader, text)} as {sql_type})"
        assert reader.scalar(reader.call("prata_as_text", sql=value, column=column)) == text


def test_zero_has_one_text(reader):
    assert reader.scalar(reader.call("prata_as_text", sql="cast('-0.0' as double)", column={"type": "double"})) == "0.0"


def test_the_hashed_text_is_as_documented(reader):
    assert hashed(reader, ["São"]) == hashlib.sha256("São".encode()).hexdigest()
    assert hashed(reader, ["a", None], z="1", b="2") == hashlib.sha256(b"a\x1f\x1e\x1fb\x1d2\x1fz\x1d1").hexdigest()


def test_different_fields_have_different_hashes(reader):
    rows = list(itertools.product([None, "", "a", "a|b", "b|c", "c", "NULL", "a\tb"], repeat=2))
    assert len({hashed(reader, row) for row in rows}) == len(rows)


def test_named_fields_count_only_where_they_have_a_value(reader):
    assert hashed(reader, ["a"]) == hashed(reader, ["a"], x=None)
    assert hashed(reader, ["a"], x="1") == hashed(reader, ["a"], w=None, x="1", y=None)
    assert (
        len({hashed(reader, ["a"], **named) for named in [{}, {"x": "1"}, {"y": "1"}, {"x": "11"}, {"x1": "1"}]}) == 5
    )


def test_json_is_compact_and_ordered(reader):
    content = {"z": 'a"\\\n\x01é😀', "it's": None, "a": "[1]"}
    pairs = [[name, literal(reader, text)] for name, text in content.items()]
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    as_object = reader.call("prata_json_object", pairs=pairs)
    assert reader.scalar(as_object) == text
    assert reader.scalar(reader.call("prata_json_array", items=["null", as_object, "null", "'1'"])) == f"[{text},1]"
    assert reader.scalar(reader.call("prata_json_array", items=["null"])) == "[]"
    assert reader.scalar(reader.call("prata_json_object", pairs=[])) == "{}"
