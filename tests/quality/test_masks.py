"""Masks on served copies."""

import hmac
from datetime import date
from unittest import mock

import pyarrow.parquet
import pytest

from prata.contract.changes import compare_contracts
from prata.contract.load import load_contracts
from prata.engines.duckdb.database import DuckWarehouse
from prata.generate.rules import transformation_version
from prata.support.errors import UsageError
from prata.support.privacy_key import privacy_key
from support.lake import PII

KEY = "a-key-for-these-tests-only"
TYPES = {"id": "integer", "cpf": "string", "email": "string", "dia": "date"}
HASHES = ["source_record_hash", "silver_row_hash", "hash_diff", "business_key_hash", "surrogate_key"]
OTHERS = ["valid_from", "valid_to", "source_file", "warnings", "batch_id"]
METADATA = ", ".join(f"'m' as _metadata_{name}" for name in HASHES + OTHERS)
ROWS = f"""
    select *, date '2026-01-02' as dia, {METADATA}
    from (values (1, '52998224725', 'zé@example.com'), (2, '123', 'zé@example.com'), (3, null, null))
        v(id, cpf, email)"""


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PRATA_PRIVACY_KEY", KEY)


def hashed(text):
    return hmac.new(privacy_key("mask", ""), text.encode(), "sha256").hexdigest()


def contract(lake, more=None, **masks):
    columns = {name: mask if isinstance(mask, dict) else {"mask": mask} for name, mask in masks.items()}
    lake.contract(t={"serve": True, "data_types": TYPES, "columns": columns} | (more or {}))
    return load_contracts(lake.root)


def served(lake, column):
    values = [value for (value,) in lake.sql(f"select {column} from serving.fin__t")]
    assert pyarrow.parquet.read_table(lake.root / "warehouse/serving/dev/fin__t.parquet")[column].to_pylist() == values
    return values


def test_each_mask_and_the_key_in_no_statement(lake):
    contract(lake, cpf="***.###.###-**", email="hash", dia="hide", id="hash")
    lake.load("t", f"select *, 'Zuleica' as evolved from ({ROWS})")
    with mock.patch.object(DuckWarehouse, "query", autospec=True, side_effect=DuckWarehouse.query) as query:
        lake.scan()
    assert served(lake, "cpf") == ["***.982.247-**", "***.***.***-**", None]
    assert served(lake, "email") == [hashed("zé@example.com")] * 2 + [None]
    assert served(lake, "id") == [hashed("1"), hashed("2"), hashed("3")]
    assert served(lake, "dia") == served(lake, "evolved") == [None] * 3
    assert lake.sql("select distinct typeof(dia) from serving.fin__t") == [("DATE",)]
    assert lake.sql("select cpf, dia from fin.t where id = 1") == [("52998224725", date(2026, 1, 2))]
    key = privacy_key("mask", "")
    said = repr([call.args[1:] for call in query.call_args_list]) + lake.all_of_meta()
    assert "sha256(" in said
    for secret in (KEY, key.hex(), *(bytes(byte ^ pad for byte in key).hex() for pad in (0x36, 0x5C))):
        assert secret not in said
    assert "52998224725" not in lake.all_of_meta()


def test_metadata_that_would_give_a_value_away_is_null(lake):
    history = {"write_strategy": "scd2", "deduplication": {"order_by": ["dia desc"]}}
    in_path = {"file": {"extra_columns": {"cpf": {"from": "path"}}}}
    warned = {"rules": [{"name": "x", "expect": "cpf <> '1'", "on_fail": "warn"}]}
    lake.contract(t={})
    lake.load("t", ROWS)
    for more, masks, hidden in [
        (history, {"cpf": "show"}, []),
        (history, {"cpf": "hide"}, HASHES[:3]),
        (history, {"id": "#*"}, HASHES),
        (history, {"dia": "hide"}, [*HASHES[:3], "surrogate_key", "valid_from", "valid_to"]),
        (in_path | warned, {"cpf": "hide"}, [*HASHES[:3], "source_file", "warnings"]),
    ]:
        contract(lake, more, **masks)
        lake.scan()
        [row] = lake.sql("select distinct columns('_metadata_.*') from serving.fin__t")
        assert [name for name, value in zip(HASHES + OTHERS, row, strict=True) if value != "m"] == hidden
        assert set(row) <= {"m", None}
    contract(lake, history, id="hash")
    lake.scan()
    assert served(lake, "_metadata_business_key_hash") == served(lake, "_metadata_surrogate_key") == [hashed("m")] * 3


def test_a_new_mask_or_key_is_served_at_once_and_reprocesses_nothing(lake, monkeypatch):
    before = contract(lake)
    lake.load("t", ROWS)
    lake.scan()
    after = contract(lake, cpf="hash", email="it's \\ ${x} ##*")
    assert transformation_version(*after.entities) == transformation_version(*before.entities)
    change = compare_contracts(before, after)[0]
    assert (change.message, change.breaking) == ("column `cpf`: `mask` changes from unset to hash", True)
    assert (lake.scan().served, lake.scan().served) == (("fin.t",), ())
    assert served(lake, "email")[0] == "it's \\ ${x} ***"
    first = served(lake, "cpf")[1]
    monkeypatch.setenv("PRATA_PRIVACY_KEY", "another")
    lake.scan()
    assert served(lake, "cpf")[1] == hashed("123") != first


def test_behind_a_closed_gate_masks_apply_and_nothing_new_gets_through(lake):
    contract(lake)
    lake.load("t", ROWS)
    lake.scan()
    lake.load("t", f"{ROWS} where id = 1", held="incompatible_schema")
    contract(lake, cpf="hash")
    assert not lake.scan().gates[0].is_open
    assert lake.scan().served == ()
    assert served(lake, "cpf") == [hashed("52998224725"), hashed("123"), None]
    assert served(lake, "_metadata_silver_row_hash") == [None] * 3

    contract(lake, cpf="#**", email="hash")
    with mock.patch.object(DuckWarehouse, "write_parquet", side_effect=SystemExit), pytest.raises(SystemExit):
        lake.scan()
    lake.scan()
    assert served(lake, "cpf") == served(lake, "email") == [None] * 3  # And no hash of a hash.


def test_without_the_key_nothing_is_served_bare(lake, monkeypatch):
    contract(lake, cpf="hash")
    lake.load("t", ROWS)
    lake.scan()
    kept = served(lake, "cpf")
    monkeypatch.setenv("PRATA_PRIVACY_KEY", "")
    contract(lake, cpf="hash", email="hash")
    with pytest.raises(UsageError, match=r"`mask: hash`, on fin\.t\.cpf, needs .* PRATA_PRIVACY_KEY"):
        lake.scan()
    assert (served(lake, "cpf"), served(lake, "email")) == (kept, [None] * 3)


def test_a_column_that_reads_a_masked_header_is_hidden_unless_it_says_so(lake):
    [warning] = contract(lake, cpf="hash", email={"source": "CPF"}).problems
    assert "`email` reads the header of a masked column" in warning.message
    lake.load("t", ROWS)
    lake.scan()
    assert served(lake, "email") == [None] * 3
    assert not contract(lake, cpf="hash", email={"source": "CPF", "mask": "show"}).problems
    lake.scan()
    assert served(lake, "email")[0] == "zé@example.com"


@pytest.mark.parametrize(
    ("keys", "severity", "words"),
    [
        ({"tags": PII}, "warning", "`cpf` is PII, and is served with no mask"),
        ({"mask": "hsah"}, "error", "`hsah` is not a mask"),
        ({"mask": "(##)"}, "error", "in quotes"),  # What YAML leaves of (##) ####-****.
        ({"mask": None}, "error", "`mask` is empty"),  # And of ###-****.
    ],
)
def test_validate(lake, keys, severity, words):
    [problem] = contract(lake, cpf=keys).problems
    assert problem.severity == severity
    assert words in problem.message


def test_a_subject_with_no_mask_is_served_as_it_is(lake):
    [warning] = contract(lake, cpf={"subject": "cpf"}, email="hide").problems
    assert "`cpf` is PII, and is served with no mask" in warning.message


def test_pii_that_is_not_served_needs_no_mask(lake):
    assert not contract(lake, {"serve": False}, cpf={"tags": PII}).problems
