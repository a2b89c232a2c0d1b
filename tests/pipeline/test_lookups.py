"""A large load reads each repeated text once, and must give what a small one gives cell by cell."""

import json
import random

import pytest

from support.project import ScratchProject

CELLS = {
    "nome": ["Ana", "ana", " ANA ", "JoÃ£o", "a\u200bb", "Jos\ufffd", "NULL", ""],
    "estado": ["sp", "SP ", "xx", "-"],
    "valor": ["1.000", "1,5", "R$ 2,50", "1,234", "dez", "N/A", ""],
    "dia": ["01/02/2026", "3 de março de 2026", "31/02/2026", "2026-01-02", ""],
    "hora": ["2018-02-18T01:30:00Z", "2018-02-18T02:30:00Z", "17/02/2018 23:30", ""],
    "cpf": ["529.982.247-25", "52998224725", "111.111.111-11", ""],
    "codigo": ["a1", "A1", "zero", ""],
}
KEYS = {
    "primary_key": ["id"],
    "write_strategy": "merge",
    "max_reject_percent": 100,
    "deduplication": {"order_by": ["hora desc"]},
    "data_types": dict.fromkeys(CELLS, "string")
    | {"id": "integer", "valor": "decimal(10,3)", "dia": "date", "hora": "timestamp"},
    "columns": {
        "estado": {"case": "upper", "valid_values": ["SP"], "null_values": ["-"]},
        "cpf": {"identifier": "cpf"},
        "codigo": {"transform": "case when value = 'zero' then error('no zeros') else value || '!' end"},
    },
}
OF_EACH_FILE = 300


def deliver(scratch, entity):
    """The second file contradicts the locale, and the third has the same texts as typed cells."""
    chance = random.Random(19)
    for number, unusual in enumerate([{}, {"valor": ["1.5", "2.5", "1.000"], "dia": ["12/31/2026", "01/02/2026"]}]):
        ids = range(number * OF_EACH_FILE, (number + 1) * OF_EACH_FILE)
        lines = [";".join([str(n), *map(chance.choice, (CELLS | unusual).values())]) for n in ids]
        scratch.deliver(entity, ";".join(["id", *CELLS]), *lines)
    typed = [{"id": 900, "valor": 1.234}, {"id": 901, "valor": "1.234"}]
    scratch.deliver(entity, *(json.dumps(dict.fromkeys(CELLS) | row) for row in typed), name="003.jsonl")


@pytest.mark.slow
def test_a_large_load_gives_the_values_and_rejections_of_a_small_one(tmp_path):
    scratch = ScratchProject.init(tmp_path, timezone="America/Sao_Paulo")
    no_case = "    settings:\n        default_collation: nocase\n"
    scratch.write("profiles.yml", scratch.read("profiles.yml").replace("    settings:\n", no_case, 1))
    scratch.contract({"few": KEYS, "many": KEYS})
    deliver(scratch, "few")
    deliver(scratch, "many")
    scratch.deliver("many", ";".join(["id", *CELLS]), *(f"{n};;;;;;;" for n in range(1000, 201_000)))
    scratch.prata("run", expect=None)

    log = scratch.read("logs/dbt.log")
    assert [log.count(f"table prata_pending_lookup_{i} as") for i in range(8)].count(1) == len(CELLS)
    shown = f"id, {', '.join(CELLS)}, _metadata_repeated_hour, _metadata_silver_row_hash"
    few, many = (
        scratch.rows(f"select {shown} from fin.{name} where id < 1000 order by id") for name in ("few", "many")
    )
    assert few == many
    assert {"Ana", "ana", "ANA", "João"} < {row[1] for row in many}
    assert any(row[-2] for row in many)
    assert [float(row[3]) for row in many[-2:]] == [1.234, 1234]

    rejected = "select record_original, record_normalizado_parcial, errors from quarantine.records where entity = '{}'"
    few, many = (sorted(scratch.rows(rejected.format(name))) for name in ("few", "many"))
    assert few == many
    assert all(word in str(many) for word in ("ambiguous_value", "corrupt_string", "invalid_value", "no zeros"))
