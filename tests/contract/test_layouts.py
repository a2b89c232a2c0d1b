"""A wrong layout fails at its line, and a right one is stored as it will be compared."""

import json

import pytest
import yaml

from prata.contract.keys.declaration import written
from support.contract_texts import FIRST_LINE, entity_with, parse, with_keys

FIXED = "format: fixed\n"
TYPES = "records: d\nrecord_types:\n  h: {match: {1: H}, columns: {dia: 2}}\n"


def file_keys(text):
    return "file:\n" + "".join(f"  {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        (FIXED + "columns:\n  a: 1-3\n  b: 9-4", "runs backwards"),
        (FIXED + "columns:\n  a: 0-3", "from 1"),
        (FIXED + "columns:\n  a: 1-3\n  b: 3-9", "overlaps `a` from character 3"),
        (FIXED + "columns:\n  a: 1..3", "like 153-165"),
        (FIXED + "columns: [a, b]", "its characters"),
        (FIXED + "columns: {a: 1}\ndelimiter: ';'", "does not go with `format: fixed`"),
        (FIXED + "columns: {a: 1}\nrecords: d", "names one of `record_types`"),
        (FIXED + TYPES + "  d: {match: {1: '01'}, columns: {a: 3}}", "the whole range, 1-2"),
        ("format: fixed", "needs `columns`"),
        ("columns:\n  a: 1\n  b: 2-5", "Add `format: fixed`"),
        ("columns:\n  a: 0", "from 1"),
        ("columns:\n  a: 1\n  b: nome", "not a field's number"),
        ("columns:\n- Data de Envio\n- data_envio", "the same column as `Data de Envio`"),
        ("record_types: {a: {match: {}, columns: [a]}}\ncolumns: [b]", "does not go with `record_types`"),
        ("columns: {}", "is empty"),
        ("columns: [a]\nextra_columns:\n  a: {from: path}", "the same column"),
        ("columns:\n  a: ../id", "Add `records`"),
        ("records: det\ncolumns:\n  a: prod/../id", "not a path"),
        ("records: det\ncolumns:\n  a: prod[1]/id", "no conditions"),
        ("records: det\ncolumns: [a]", "no order of fields"),
        ("records: a//b", "not a path"),
        ("records: item\ndelimiter: '|'", "add the `record_types`"),
        (TYPES + "  d: {match: {1: D}, columns: {dia: 2}}", "the same column as `dia`"),
        (TYPES + "  d: {match: {1: H}, columns: {a: 2}}", "the same lines as `h`"),
        (TYPES + "  d: {match: {1-2: D}, columns: {a: 2}}", "Add `format: fixed`"),
        (TYPES + "  d: {match: {1: D}}", "needs `columns`"),
        (TYPES + "  d: {columns: {a: 2}}", "`match` is missing"),
        (TYPES + "  d: {match: {1: }, columns: {a: 2}}", "has no value"),
        ("record_types: {item: {match: {1: I}, columns: [a]}}\nrecords: iten", "Did you mean `item`"),
        ("record_types: {a: {match: {1: A}}, b: {match: {1: B}}}", "add `records`"),
        ("header_line: [3, 2]", "from the top"),
        ("header_line: [2, 3]\nunpivot: {names: mes, value: v}", "which has 2"),
        ("unpivot: {keep: [v], names: mes, value: v}", "the same column"),
        ("skip_lines: '(Total'", "not a regular expression"),
        ("extra_columns: {a: {from: name}}", "a cell such as B3"),
        ("format: xml\nextra_columns: {a: {from: sheet}}", "has no sheet"),
        ("reader: leitores/ofx.py", "a module and a function"),
        ("reader: a:b\nformat: csv", "does not go with `reader`"),
        ("format: dbf\ncolumns: [a]", "does not go with `format: dbf`"),
    ],
)
def test_a_wrong_layout_fails_at_its_line(keys, says):
    (error,) = parse(with_keys(file_keys(keys))).errors
    assert says in error.message
    assert error.place.line == FIRST_LINE + len(keys.splitlines())


@pytest.mark.parametrize(
    "keys",
    [
        FIXED + "columns: {dia: 1-8, ano: 1-4, sinal: 9}\nskip_lines: '#'",
        TYPES + "  d: {match: {1: D}, columns: [tipo, a]}\n  c: {match: {}}",
        "records: infNFe/det?\ncolumns: {chave: ../@Id, icms: imposto/*/v, texto: .}",
        "header_line: [2, 3]\nunpivot: {keep: conta, names: [mes, tipo], value: v}",
        "sheet: '2026-*'\nextra_columns: {mes: {from: sheet}, loja: {from: b3, pattern: '(\\d+)'}}",
        "reader: leitores.ofx:ler",
    ],
)
def test_a_layout_is_the_same_after_a_manifest_and_after_being_written(keys):
    settings = entity_with(file_keys(keys)).source.settings
    assert json.loads(json.dumps(settings.stored, sort_keys=True)) == settings.stored
    again = entity_with(file_keys(yaml.safe_dump(written(settings), sort_keys=False))).source.settings
    assert again.stored == settings.stored


def test_the_order_of_record_types_is_a_setting():
    first, second = "  h: {match: {1: H}}\n", "  d: {match: {1: D}, columns: [a]}\n"
    one, other = (
        entity_with(file_keys("records: d\nrecord_types:\n" + kinds)).source.settings.stored
        for kinds in (first + second, second + first)
    )
    assert one != other


def test_the_first_keys_are_stored_as_they_always_were():
    settings = entity_with("file: {format: json, delimiter: tab, header_line: 3, sheet: '007'}").source.settings
    assert settings.stored == {"format": "json", "delimiter": "\t", "header_line": 3, "sheet": "007"}
