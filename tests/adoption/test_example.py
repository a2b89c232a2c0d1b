"""The example, and the scheduler's task that docs/api.md prints."""

import re
from decimal import Decimal

import pytest

from support.project import REPOSITORY, ScratchProject


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    root = tmp_path_factory.mktemp("example")
    project = ScratchProject.init(root, locale=None, example=True)
    assert "0 errors, 0 warnings" in project.prata("validate").stdout
    project.prata("run", "--no-generate")
    return project


def test_all_three_verdicts_show(example):
    assert dict(example.rows("select activo, veredicto from meta.veredictos")) == {
        "comercial.clientes": "apto",
        "comercial.produtos": "apto",
        "financeiro.titulos": "apto",
        "main.contas_a_receber": "apto",
        "vendas.pedidos": "con incidencias",
        "main.vendas_por_cidade": "sin vigilancia",
    }


def test_orders_count_for_the_city_that_their_customer_was_in(example):
    sales = dict(example.rows("select cidade, faturamento from vendas_por_cidade"))
    assert (sales["Niterói"], sales["Petrópolis"], sales["São Luís"]) == (Decimal("169.8"), Decimal("164.5"), 74)


def test_receivables_leave_out_the_paid_the_deleted_and_the_quarantined(example):
    assert example.value("select sum(valor_em_aberto) from contas_a_receber") == Decimal("3207.80")
    assert example.value("select count(*) from serving.financeiro__titulos") == 10


def test_the_schedulers_task(example, capfd):
    (code,) = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/api.md").read_text(encoding="utf-8"), re.DOTALL)
    task = {}
    exec(code, task)
    prices = example.root / "data/crm/tabela_de_precos.csv"
    prices.write_bytes(prices.read_bytes() + b"SAL-001;Sal 1 kg;25010020;R$ 2,99;Sim;\r\n")
    assert task["load"](example.root, "comercial.produtos") == 6

    (example.root / "data/erp/erp.db").unlink()
    with pytest.raises(task["TryAgain"]):
        task["load"](example.root, "financeiro.titulos")
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_its_contracts_pass_their_tests(example):
    assert "1 test, none failed." in example.prata("test").stdout
