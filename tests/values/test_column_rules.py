from datetime import date, datetime
from decimal import Decimal

import pytest

from support.value_reader import NO_LOCALE, PT_BR, Error, Typed

NOT_ALLOWED, FAILED = Error("invalid_value"), Error("transformation_error")
MONEY = {"type": "decimal", "precision": 4, "scale": 2}


def test_keys_and_required_columns(reader):
    cases = {"": Error("missing_key"), "NULL": Error("missing_key"), "a": "a"}
    assert reader.read({"type": "string", "key": True, "required": True}, cases) == cases
    cases = {None: Error("missing_required"), "N/A": Error("missing_required"), "x": Error("invalid_type"), "0": 0}
    assert reader.read({"type": "integer", "required": True}, cases) == cases


@pytest.mark.parametrize(
    ("column", "allowed", "refused"),
    [
        ({"type": "string", "pattern": r"\d{2}|it's\\"}, [" 12 ", "it's\\"], ["123", "x12", "12\n3"]),
        ({"type": "string", "min": "b", "max": "d"}, ["b", "cz", "d"], ["a", "da", "C"]),
        ({"type": "string", "valid_values": [*"abcdefgh", "d'x"]}, ["a", "d'x"], ["A", "ab"]),
        ({"type": "integer", "pattern": r"\d{3}"}, ["007", " 123"], ["7", " 1234"]),
        ({"type": "integer", "min": "-9223372036854775808", "max": "10"}, ["-5", "10"], ["11", "1.000"]),
        ({"type": "integer", "valid_values": ["1", "2"]}, ["01", "2,0"], ["3"]),
        ({"type": "double", "min": "0.1", "max": "0.3"}, ["0,1", "0,3"], ["0,30000000000000004", "0"]),
        ({"type": "boolean", "valid_values": ["true"]}, ["sim"], ["não"]),
        (
            {"type": "date", "min": "2026-01-01", "max": "2026-12-31"},
            ["01/01/2026", "2026-12-31 23:00"],
            ["2027-01-01"],
        ),
        ({"type": "timestamp", "min": "2026-01-01 00:00:00"}, ["2026-01-01T03:00:00Z"], ["2026-01-01T02:59:59Z"]),
        ({**MONEY, "min": "0", "max": "10", "round": True}, ["0", "10,004"], ["-0,01", "10,005"]),
        ({**MONEY, "valid_values": ["1.5", "2.555", "100"]}, ["1,50"], ["2,55", "2,56", "99,99"]),
        ({**MONEY, "min": "0.001", "max": "1.999"}, ["0,01", "1,99"], ["0", "2"]),
        ({**MONEY, "min": "-1.999", "max": "-0.001"}, ["-1,99", "-0,01"], ["-2", "0"]),
        ({**MONEY, "min": "-1000", "max": "1" + "0" * 50}, ["-99,99", "99,99"], []),
        ({**MONEY, "min": "100"}, [], ["99,99"]),
        ({"type": "decimal", "precision": 38, "scale": 0, "min": "0.5"}, ["1", "9" * 38], ["0"]),
    ],
)
def test_rules_judge_the_typed_value_and_let_null_pass(reader, column, allowed, refused):
    read = reader.read(column, [*allowed, *refused, ""])
    assert read.pop("") is None
    assert {text: value for text, value in read.items() if isinstance(value, Error | None)} == dict.fromkeys(
        refused, NOT_ALLOWED
    )


@pytest.mark.parametrize(
    ("column", "cases"),
    [
        (
            {"transform": r"regexp_replace(value, '\D', '', 'g') -- digits"},
            {" 012.345-6 ": "0123456", "abc": None, "1\ufffd": Error("corrupt_string")},
        ),
        ({"transform": "coalesce(value, 'none')", "case": "upper"}, {"NULL": "NONE", " SÃ£o ": "SÃO"}),
        ({"transform": "' ' || value || chr(31) || chr(769)"}, {"e": "é", None: None}),
        ({"transform": "nullif(value, 'x')", "required": True}, {"x": Error("missing_required")}),
        ({"transform": "length(value)"}, {"abc": "3"}),
        ({"transform": "'error(' || value"}, {"a": "error(a"}),
        (
            {"type": "integer", "transform": "cast(value as tinyint) + 1::tinyint"},
            {"1": 2, "x": FAILED, "127": FAILED, "": None},
        ),
        (
            {"type": "integer", "transform": "case when value = 'x' then error('no') else value end"},
            {"1": 1, "x": FAILED},
        ),
        ({"type": "decimal", "transform": "cast(value as bigint) / 1000"}, {"1234": Decimal("1.234")}),
        ({"type": "decimal", "transform": "cast(value as decimal(3,3))"}, {"-0.125": Decimal("-0.125")}),
        (
            {"type": "decimal", "transform": "replace(value, '%', '')"},
            {"1.234%": 1234, Typed("1.234"): Decimal("1.234")},
        ),
        ({"type": "double", "transform": "1 / cast(value as double)"}, {"0": Error("invalid_type"), "1e-20": 1e20}),
        ({"type": "boolean", "transform": "value = 'X'"}, {"X": True, "-": False}),
        (
            {"type": "date", "formats": ["%d%m%Y"], "transform": "date '1899-12-30' + cast(value as int)"},
            {"46213": date(2026, 7, 10)},
        ),
        ({"type": "timestamp", "transform": "to_timestamp(cast(value as bigint))"}, {"0": datetime(1969, 12, 31, 21)}),
    ],
)
def test_transforms(reader, column, cases):
    assert reader.read(column, cases) == cases


@pytest.mark.parametrize(
    ("column", "reading", "cell", "setting"),
    [
        ({"key": True}, PT_BR, "", "key"),
        ({"required": True}, PT_BR, "", "required_columns"),
        ({}, PT_BR, "secret\ufffd", "file.encoding"),
        ({"pattern": "a"}, PT_BR, "secret", "columns.d'x.pattern"),
        ({"transform": "cast(value as int)"}, PT_BR, "secret", "columns.d'x.transform"),
        ({"type": "boolean"}, PT_BR, "secret", "columns.d'x.transform"),
        ({"type": "integer"}, PT_BR, "secret", "data_types"),
        ({"type": "double"}, NO_LOCALE, "1.234", "locale"),
        ({"type": "decimal"}, PT_BR, "1,23456", "columns.d'x.round"),
        ({"type": "date"}, NO_LOCALE, "03/04/2026", "locale"),
        ({"type": "date"}, PT_BR, "03/04/26", "columns.d'x.format"),
        ({"type": "timestamp", "formats": ["%Y"]}, PT_BR, "secret", "columns.d'x.format (%Y)"),
    ],
)
def test_every_error_has_a_sentence_with_the_column_and_the_setting(reader, column, reading, cell, setting):
    column = {"name": "d'x", **column}
    error = reader.read(column, [cell], reading)[cell]
    sentence = reader.scalar(
        reader.call("prata_error_sentence", column=column, reading=reading, error_sql=f"'{error.rule}'")
    )
    assert sentence.startswith("d'x ")
    assert setting in sentence
