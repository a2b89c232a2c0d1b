import subprocess

import pytest

from prata.contract.changes import breaking_changes, compare_contracts
from prata.support.errors import UsageError
from support.contract_texts import EVERY_KEY, HEAD, MAIN, parse, with_keys


@pytest.mark.parametrize(
    ("old", "new", "breaking", "says"),
    [
        ("peso: double", "peso: decimal", True, "column `peso`: the type changes from double to decimal(18,4)"),
        ("decimal(30,2)", "decimal(32,4)", False, "the type changes"),
        ("decimal(30,2)", "decimal(30,4)", True, "the type changes"),
        ("uf: string}", "uf: string, cidade: string}", False, "column `cidade` is added"),
        ("required_columns: [nome]", "required_columns: [nome, cpf]", True, "is added, and is required"),
        ("required_columns: [nome]", "required_columns: [nome, peso]", True, "becomes required"),
        ("[filial, codigo]", "[codigo, filial]", True, "`primary_key` changes"),
        ("keys: [codigo]", "keys: [filial]", True, "deduplication key"),
        (", _metadata_row_number desc", "", True, "`order_by`"),
        ("valid_values: [1, 2]", "valid_values: [1]", True, "from [1, 2] to [1]"),
        ("valid_values: [1, 2]", "valid_values: [1, 2, 3]", False, "`valid_values`"),
        ("min: 0,", "min: 10,", True, "`min`"),
        ("min: 0,", "min: -10,", False, "`min`"),
        ("[Código, Cod]", "[Código, Cod, Id]", False, "`source`"),
        ("locale: pt_BR", "locale: en_US", True, "`locale`"),
        ("locale: pt_BR", "locale: es_ES", False, "`locale`"),
        ("max_reject_percent: 0", "max_reject_percent: 5", False, "from 0 to 5"),
        ("on_schema_drift: evolve", "on_schema_drift: ignore", True, "`on_schema_drift`"),
        ("serve: true", "serve: false", True, "`serve`"),
        ("< 5 %", "< 9 %", False, "the checks change"),
        ("security.classification: PII", "x: y", False, "no longer PII"),
        ("  - name: crus\n    path: data/crus.csv\n", "", True, "the entity is removed"),
    ],
)
def test_a_change_and_whether_it_breaks(old, new, breaking, says):
    changes = compare_contracts(parse(EVERY_KEY), parse(EVERY_KEY.replace(old, new)))
    assert changes
    assert all(change.breaking is breaking and says in change.message for change in changes)


def test_against_git_from_a_subfolder(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Dados", "-c", "user.email=dados@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True)

    root = tmp_path / "análise"
    (root / "contracts" / "Fin_Erp").mkdir(parents=True)
    (root / "prata.yml").write_text("locale: pt_BR\n")
    (root / MAIN).write_text(HEAD)
    flat = root / "contracts/Fin_Erp/t.yml"
    flat.write_text("data_types: {id: integer, ação: string}\n", encoding="utf-8")
    with pytest.raises(UsageError, match="not in a git repository"):
        breaking_changes(root, "HEAD")
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    assert breaking_changes(root, "HEAD", "pt_BR") == ()

    flat.unlink()
    (root / MAIN).write_text(with_keys("data_types: {id: integer}"))
    assert [
        (change.entity, str(change.place), change.message) for change in breaking_changes(root, "HEAD", "en_US")
    ] == [
        ("fin.t", f"{MAIN}:6", "`locale` changes from pt_BR to en_US"),
        ("fin.t", f"{MAIN}:6", "column `ação` is removed"),
    ]
    for unknown in ("nowhere", "--all"):
        with pytest.raises(UsageError, match="no revision"):
            breaking_changes(root, unknown)
