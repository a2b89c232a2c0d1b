"""Drafts from files and from a landed entity, and one real build that loads them all."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from click.testing import CliRunner

from prata import api
from prata.cli.main import prata
from prata.contract.model import Ordering, is_pii
from prata.dbt.build import dbt_build
from prata.engines.connect import open_warehouse
from prata.generate.scaffold import init_project
from prata.infer.contracts import infer_contract
from prata.infer.personal import personal_data
from prata.infer.sampling import EXACT, TIMESTAMP, SampledColumn, choose_locale
from prata.support.errors import DataError, UsageError

# Header: the type expected, then the values.
CLIENTES = {
    "Código do Cliente": ("string", "001", "002", "002"),
    "Agência": ("string", "1234", "0056", "7890"),
    "Documento": ("string", "529.982.247-25", "52998224725", ""),
    "Contato": ("string", "ana@example.com", "", "b@example.com"),
    "Chave NFe": ("string", "3" * 44, "4" * 44, "5" * 44),
    "Limite": ("decimal(18,3)", "R$ 1.250,5", "0,125", "N/A"),
    "Saldo": ("decimal(18,2)", "10,00", "-9999", "3,00"),
    "Pedidos": ("integer", "1.234", "0", "7"),
    "Medida": ("double", "1,5e-30", "2", "3"),
    "Ativo": ("boolean", "Sim", "não", "S"),
    "Sexo": ("string", "F", "F", "F"),
    "Cadastro": ("date", "10/07/2026", "25 de março de 2020", ""),
    "Dt Ref": ("date", "20260131", "20260228", "20260228"),
    "Validade": ("string", "10/07/26", "25/12/26", "01/01/27"),
    "Vazio": ("string", "", "", ""),
    "Atualizado em": ("timestamp", "2026-01-01 10:00:00", "2026-01-01 10:00:00", "2026-01-02 08:30:00"),
    "Preço": ("decimal(18,2)", "1", "2", "3"),
    "preco": ("string", "a", "b", "c"),
}
FILES = {
    "Clientes 2026-01-31.csv": "\n".join(map(";".join, [CLIENTES, *list(zip(*CLIENTES.values(), strict=True))[1:]])),
    "orders/1.csv": "day,total,note,note\n12/25/2026,1.5,a,b\n01/02/2026,2.25,a,b\n",
    "orders/2.csv": 'day,total,extra\n03/04/2026,"1,000",x\n',
    "eventos.jsonl": "\n".join(json.dumps({"id": n, "v": {"x": 1.234, "y": 0.1 + 0.2}}) for n in (1, 2)),
}
BRONZE_ONLY = """\
config: {template_version: "1.0", source_type: file, source_system: {name: App}}
entities:
  - {name: eventos, path: data/eventos.jsonl}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("infer")
    init_project(root, "pt_BR")
    (root / "data" / "orders").mkdir(parents=True)
    for name, text in FILES.items():
        (root / "data" / name).write_text(text, encoding="utf-8")
    (root / "contracts" / "Web_App.yml").write_text(BRONZE_ONLY)
    return api.open_project(root)


@pytest.fixture(scope="module")
def drafts(project):
    api.ingest(project)
    return {
        "clientes": infer_contract(project, "data/Clientes 2026-01-31.csv", "Vendas_Planilhas"),
        "orders": infer_contract(project, "data/orders", "Vendas_Planilhas"),
        "eventos": infer_contract(project, "web.eventos", ""),
    }


def types_of(entity):
    return [str(column.type) for column in entity.rules.columns]


def test_types_key_order_and_personal_data(project, drafts):
    entity = api.named_entity(project, "vendas.clientes")
    assert types_of(entity) == [expected for expected, *_ in CLIENTES.values()]
    assert (entity.rules.keys, entity.rules.order_by) == (("codigo_cliente",), (Ordering("atualizado_em"),))
    assert [column.name for column in entity.rules.columns if is_pii(column.tags)] == ["documento", "contato"]
    assert [column.name for column in entity.rules.columns if column.required] == ["codigo_cliente"]


def test_it_says_what_it_could_not_decide_and_quotes_no_value(drafts):
    draft = drafts["clientes"]
    assert [doubt.split("`")[1] for doubt in draft.doubts] == ["codigo_cliente", "saldo", "validade", "vazio"]
    assert "two readings. Set `format`" in draft.doubts[2]
    assert draft.text.count("# Undecided") == 3
    assert "example.com" not in draft.text


def test_data_that_contradicts_the_projects_locale(project, drafts):
    entity = api.named_entity(project, "vendas.orders")
    assert (entity.locale, entity.rules.keys, types_of(entity)) == ("en_US", (), ["date", "decimal(18,2)", "string"])


def test_a_landed_entity_gets_a_flat_file(project, drafts):
    assert drafts["eventos"].written == ("contracts/Web_App/eventos.yml",)
    assert (project.root / "contracts/Web_App.yml").read_text() == BRONZE_ONLY
    assert types_of(api.named_entity(project, "web.eventos")) == ["integer", "decimal(18,3)", "double"]
    assert [path.name for path in project.bronze_root.iterdir()] == ["web_app"]


@pytest.mark.slow
def test_each_draft_loads_the_data_that_it_came_from(project, drafts):
    api.generate(project)
    api.ingest(project)
    dbt_build(project)
    with open_warehouse(project, read_only=True) as warehouse:

        def rows(sql):
            return [tuple(row.values()) for row in warehouse.query(sql).dicts()]

        assert rows("select count(*) from quarantine.records") == [(0,)]
        assert rows("select agencia, limite, pedidos, cadastro, atualizado_em from vendas.clientes order by 1") == [
            ("1234", Decimal("1250.5"), 1234, date(2026, 7, 10), datetime(2026, 1, 1, 10)),
            ("7890", None, 7, None, datetime(2026, 1, 2, 8, 30)),
        ]
        assert rows("select day, total, note__2 from vendas.orders order by 1") == [
            (date(2026, 1, 2), Decimal("2.25"), "b"),
            (date(2026, 3, 4), Decimal(1000), None),
            (date(2026, 12, 25), Decimal("1.5"), "b"),
        ]
        assert rows("select distinct v_x from web.eventos") == [(Decimal("1.234"),)]


@pytest.mark.parametrize(
    ("subject", "write", "says"),
    [
        ("data/orders", "Vendas_Planilhas", "already has `vendas.orders`"),
        ("data/orders", "Vendas", "<Domain>_<Source>"),
        ("data/orders", "", "needs the contract's name"),
        ("web.eventos", "Web_App", "has technical keys already"),
        ("web.evento", None, "Did you mean `web.eventos`"),
    ],
)
def test_refusals_change_nothing(project, drafts, subject, write, says):
    def contracts():
        return {path: path.read_bytes() for path in (project.root / "contracts").rglob("*.yml")}

    before = contracts()
    with pytest.raises(UsageError, match=says):
        infer_contract(project, subject, write)
    assert contracts() == before


@pytest.mark.parametrize(("name", "content", "says"), [("a.csv", "", "it is empty"), ("a.parquet", "x", "a.parquet")])
def test_a_file_with_nothing_to_read(project, tmp_path, name, content, says):
    (tmp_path / name).write_text(content)
    with pytest.raises(DataError, match=says):
        infer_contract(project, str(tmp_path / name))


def test_the_command_prints_a_draft_of_a_file_with_only_a_header(project, tmp_path):
    (tmp_path / "a.csv").write_text("id;nome\n")
    arguments = ["infer", str(tmp_path / "a.csv"), "--name", "Lojas", "--project", str(project.root)]
    result = CliRunner().invoke(prata, arguments, catch_exceptions=False)
    assert "- name: lojas" in result.stdout
    assert "nome: string" in result.stdout
    assert "There are no records" in result.stderr


@pytest.mark.parametrize(
    ("number", "day", "default", "chosen"),
    [
        (None, None, None, None),
        (None, None, "es_AR", "es_AR"),
        (",", "dmy", "es_AR", "es_AR"),
        (",", None, None, "pt_BR"),
        (".", "dmy", "pt_BR", "en_GB"),
        (".", None, "pt_BR", None),
        (None, "dmy", None, None),
        (",", "mdy", "pt_BR", None),
    ],
)
def test_the_locale_is_set_only_where_it_guesses_no_value(number, day, default, chosen):
    columns = [
        SampledColumn("n", (EXACT,), convention=number, two_readings=not number),
        SampledColumn("d", (TIMESTAMP,), convention=day, two_readings=not day),
    ]
    assert choose_locale(columns, default)[0] == chosen


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("52998224725", "a CPF"),
        ("52998224726", None),
        ("(11) 98765-4321", "a phone number"),
        ("+34 612 345 678", "a phone number"),
        ("4111 1111 1111 1111", "a card or a bank account"),
        ("4111111111111112", None),
        ("01310-100", None),
        ("2026-01-31", None),
        ("+1250", None),
    ],
)
def test_personal_data_by_its_look(value, kind):
    assert (found := personal_data("x", [value])) is kind or found.what == kind


@pytest.mark.parametrize(
    ("entity", "names", "is_personal"),
    [
        ("t", "nome nome_mae a1_nome sobrenome nombre apellido_paterno first_name nombre_cliente", True),
        ("t", "rg num_rg pis pis_pasep cnh dni curp cedula pasaporte", True),
        ("t", "endereco logradouro cep direccion domicilio codigo_postal address", True),
        ("t", "data_nascimento dt_nasc fecha_nacimiento birth_date salario vl_salario sueldo remuneracion", True),
        ("lojas", "nome_gerente email", True),
        ("lojas", "senha usr_senha password_hash contrasena token_api api_key num_cartao cvv iban chave_pix", True),
        ("t", "senha_alterada_em token_expires_at token_count valor_cartao tipo_cartao bandeira_cartao", False),
        ("t", "nome_produto nombre_producto file_name nome_municipio valor_pis cst_pis cargo id_endereco", False),
        ("t", "direccion_viento salario_minimo cidade energia", False),
        ("produtos", "nome nombre name", False),
        ("lojas", "endereco cep", False),
    ],
)
def test_personal_data_by_its_name(entity, names, is_personal):
    assert [name for name in names.split() if bool(personal_data(name, [], entity)) != is_personal] == []
