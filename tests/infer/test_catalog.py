"""A whole database in one command: the drafts, and what they load."""

from datetime import date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa

from prata import api
from prata.contract.model import is_pii
from prata.infer.drafts import entity_names
from support import databases
from support.project import ScratchProject

SQLITE = [
    "create table Pedidos(id integer primary key, rg text, salario numeric(9,2), atualizado_em timestamp not null)",
    "insert into Pedidos values (1, '1234567', 1500, '2026-01-01 10:00:00')",
    "create table itens(id_pedido integer references PEDIDOS, seq integer, sku text not null, peso numeric(12,3),"
    " senha_alterada_em timestamp not null, primary key (id_pedido, seq))",
    "insert into itens values (1, 1, '7', 2, '2026-01-01'), (1, 2, '8', 3, '2026-01-01')",
    "create table lotes(id_pedido integer not null, seq integer not null, codigo text not null unique,"
    " foreign key (id_pedido, seq) references itens (id_pedido, seq))",
    "insert into lotes values (1, 1, 'a')",
    "create table vazia(id uuid primary key, dia date, quando timestamptz, solta, atualizado_em timestamp not null)",
    'create table "order ""a"" %s: {{ x }}"("Preço" integer, preco text, "#" real, "select" boolean, "2ª via" date)',
    """insert into "order ""a"" %s: {{ x }}" values (1, 'a', 1.5, 1, '2026-01-31 10:30'), (1, 'a', 1.5, 1, null)""",
    'create table "Pedidos " (filial text not null, n integer not null, v integer, d date, primary key (filial, n))',
    """insert into "Pedidos " values ('  ', 1, 1.5, 'nunca')""",
    "create table siglas(sigla text primary key, atualizado_em timestamp not null)",
    "insert into siglas values ('A', '2026-01-01 10:00:00'), ('A ', '2026-01-02 10:00:00')",
    'create table "${HOME}"(a)',
    "create view resumo as select id_pedido, count(*) as linhas from itens group by 1",
    "create view quebrada as select * from sumiu",
]
ODD = "order_a_s_x"


def new_project(root, *statements):
    project = ScratchProject.init(root, env={"ERP_URL": "sqlite:///erp.db"})
    project.database = databases.Database(sa.URL.create("sqlite", database=str(root / "erp.db")))
    project.database.run(*statements)
    return project


@pytest.fixture(scope="module")
def erp(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("catalog"), *SQLITE)
    project.said = project.prata("infer", "${ERP_URL}", "--write", "Fin_Erp")
    return project


def entity(project, name):
    return api.named_entity(project.project, name)


def types(project, name):
    return {column.name: str(column.type) for column in entity(project, name).columns}


def test_the_catalog_gives_keys_types_and_what_is_required(erp):
    itens = entity(erp, "fin.itens")
    assert (itens.load_type, itens.rules.keys, itens.source.cursor_column) == ("full", ("id_pedido", "seq"), None)
    assert list(types(erp, "fin.itens").values()) == ["integer", "integer", "string", "decimal(12,3)", "timestamp"]
    assert [column.name for column in itens.columns if not column.required] == ["peso"]
    assert itens.columns[0].references == "fin.pedidos.id"
    lotes = entity(erp, "fin.lotes")
    assert (lotes.rules.keys, len(lotes.checks)) == (("codigo",), 1)
    assert list(types(erp, "fin.vazia").values()) == ["string", "date", "timestamp", "string", "timestamp"]


def test_only_a_rows_own_time_that_is_never_null_is_a_cursor(erp):
    pedidos = entity(erp, "fin.pedidos")
    assert (pedidos.load_type, pedidos.source.cursor_column) == ("incremental", "atualizado_em")
    assert "fin.pedidos: Only rows with a recent `atualizado_em`" in erp.said.stderr
    assert entity(erp, "fin.vazia").load_type == "full"


def test_the_sample_adds_to_the_catalog(erp):
    assert [column.name for column in entity(erp, "fin.pedidos").columns if is_pii(column.tags)] == ["rg", "salario"]
    assert types(erp, "fin.resumo") == {"id_pedido": "integer", "linhas": "integer"}
    assert types(erp, "fin.pedidos_2") == {"filial": "string", "n": "integer", "v": "decimal(38,10)", "d": "string"}
    assert types(erp, f"fin.{ODD}")["2a_via"] == "timestamp"
    assert entity(erp, "fin.pedidos_2").rules.strategy == "overwrite"
    assert "`filial` is blank in some rows" in erp.said.stderr


def test_a_key_whose_values_would_be_read_as_one_does_not_serve(erp):
    siglas = entity(erp, "fin.siglas")
    assert (siglas.load_type, siglas.rules.strategy, siglas.rules.keys) == ("full", "overwrite", ())
    assert "values of `sigla` differ only in how they are written" in erp.said.stderr


def test_what_cannot_be_read_is_named_and_stops_nothing(erp):
    left_out = erp.said.stderr.partition("Left out:")[2]
    assert [line.split(":")[0] for line in left_out.strip().splitlines()] == ["- ${HOME}", "  - quebrada"]
    assert "erp.db" not in erp.read("contracts/Fin_Erp.yml") + erp.said.text
    assert "1234567" not in erp.read("contracts/Fin_Erp.yml") + erp.said.text


def test_names_are_valid_and_distinct():
    wanted = ["Itens", "itens", "itens_2", "ITENS", "???", "a" * 200, "a" * 199]
    assert entity_names(wanted) == ["itens_3", "itens", "itens_2", "itens_4", "unnamed", "a" * 120, "a" * 115 + "_2"]


def test_a_second_call_adds_only_what_is_chosen_and_new(tmp_path):
    project = new_project(
        tmp_path, *(f"create table {name}(id integer primary key)" for name in ("a1", "a2", "b", "c"))
    )
    project.prata("infer", "--tables", "A*", "b", "sqlite:///erp.db", "--write", "Fin_Erp")  # As a shell expands it.
    before = project.read("contracts/Fin_Erp.yml")
    assert "url: ${ERP_URL}" in before
    assert "Drafted fin.c.\n" in project.prata("infer", "$ERP_URL", "--write", "Fin_Erp").stdout
    assert project.read("contracts/Fin_Erp.yml").startswith(before)
    assert "already has `fin.c`" in project.prata("infer", "${ERP_URL}", "--write", "Fin_Erp", expect=2).stderr
    assert "url: sqlite:///erp.db" in project.prata("infer", "erp.db", "--tables", "b,c").stdout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["${ERP_URL}", "--tables", "itenz"], "Did you mean `itens`"),
        (["${ERP_URL}", "--schema", "vendas"], "Choose one of: main"),
        (["${ERP_URL}", "--name", "t"], "Choose one with --tables"),
        (["erp.db", "--write", "Fin_Erp"], "has another `url`"),
        (["${NO_SUCH_URL}"], "NO_SUCH_URL is not set"),
        ([""], "single quotes"),
        (["contracts", "--tables", "a"], "for a database"),
        (["a.csv", "b.csv"], "glob in quotes"),
        (["sqlite://erp:hunter2@/erp.db", "--write", "Fin_Outro"], "single quotes"),
        (["sqlite://erp:123/hunter2@/erp.db"], "single quotes"),
        (["sqlite://erp:@hunter2@/erp.db"], "single quotes"),
        (["sqlite:///erp.db?password=hunter2"], "single quotes"),
    ],
)
def test_refusals_write_nothing_and_show_no_password(erp, arguments, says):
    before = erp.read("contracts/Fin_Erp.yml")
    said = erp.prata("infer", *arguments, expect=2).text
    assert says in said
    assert "hunter2" not in said
    assert [path.read_text(encoding="utf-8") for path in erp.root.glob("contracts/*.yml")] == [before]


@pytest.mark.parametrize(
    ("stated", "load_type", "strategy"),
    [
        ({}, "full", "overwrite"),
        ({"load_type": "full"}, "full", "overwrite"),
        ({"cursor_column": "n"}, "incremental", "append"),
    ],
)
def test_a_stub_keeps_what_it_says_of_loading(tmp_path, stated, load_type, strategy):
    project = new_project(tmp_path, "create table t(n integer)")
    source = {"source_type": "relational", "source_system": {"name": "Erp", "url": "sqlite:///erp.db"}}
    project.contract({"t": {"query": "select * from t", **stated}}, **source)
    project.prata("infer", "fin.t", "--write")
    drafted = entity(project, "fin.t")
    assert (drafted.load_type, drafted.rules.strategy, types(project, "fin.t")) == (
        load_type,
        strategy,
        {"n": "integer"},
    )


def outcomes(project, name):
    rows = project.rows(
        f"select outcome from control.batches where entity = '{name}' and kind = 'data' order by batch_id"
    )
    return " ".join(outcome for (outcome,) in rows)


@pytest.mark.slow
def test_the_drafts_load_and_survive_the_next_extract(erp):
    erp.prata("run")
    assert erp.rows("select distinct veredicto from meta.veredictos") == [("apto",)]
    erp.database.run(
        "insert into itens values (1, 3, 'A-9', 0.125, '2026-01-01')",
        "delete from itens where seq = 2",
        "update Pedidos set rg = null, atualizado_em = '2026-01-02 09:00:00'",
        "insert into vazia values ('0a-1', null, '2026-01-01 10:00:00-03', 'x', '2026-01-01')",
        "insert into lotes values (1, 9, 'órfão')",
    )
    assert 'must exist in fin.itens ("id_pedido", "seq"): fail' in erp.prata("run").text
    assert erp.rows("select seq, peso from fin.itens order by 1") == [(1, 2), (3, Decimal("0.125"))]
    assert erp.rows("select id, rg from fin.pedidos") == [(1, None)]
    assert erp.rows("select id, quando from fin.vazia") == [("0a-1", datetime(2026, 1, 1, 13))]
    assert erp.rows(f'select preco, preco__2, column_3, "select" from fin.{ODD}') == [(1, "a", 1.5, True)] * 2
    assert erp.value("select count(*) from quarantine.records") == 0


@pytest.mark.slow
def test_an_empty_extract_is_accepted_until_an_accepted_one_has_had_rows(tmp_path):
    project = new_project(
        tmp_path, "create table a(id)", "create table b(id)", "insert into b values ('x'), ('y'), (1)"
    )
    keys = {"load_type": "full", "primary_key": ["id"], "data_types": {"id": "integer"}}
    entities = {
        "a": {"query": "select * from a", **keys},
        "b": {"query": "select * from b", "write_strategy": "scd2", **keys},
    }
    project.contract(entities, source_type="relational", source_system={"name": "Erp", "url": "${ERP_URL}"})
    for statements in (["select 1"], ["insert into a values (1)", "delete from b"], ["delete from a"]):
        project.prata("ingest")
        project.database.run(*statements)
    assert "discard the batches that had rows" in project.prata("run", expect=1).text
    assert outcomes(project, "a") == "accepted accepted accepted held"
    assert outcomes(project, "b") == "held held accepted accepted"
    assert project.rows("select id from fin.a") == [(1,)]

    project.prata(
        "reprocess", "fin.b", "--batch", project.batches("b")[0].name, "--accept", "--reason", "x", "--request-only"
    )
    project.prata("quarantine", "discard", "fin.a", "--batch", project.batches("a")[2].name, "--reason", "emptied")
    project.build()
    assert outcomes(project, "a") == "accepted accepted withdrawn accepted"
    assert outcomes(project, "b") == "accepted held held held"
    assert (project.rows("select id from fin.a"), project.rows("select id from fin.b")) == ([], [(1,)])
    project.prata("verify")


POSTGRESQL = [
    'create schema "Vendas"',
    'set search_path = "Vendas"',
    "create domain preco as numeric(10,2)",
    "create type humor as enum ('bom', 'mau')",
    'create table "Clientes"(id bigserial primary key, nome text not null, obs text not null, nascimento date,'
    " limite numeric, p preco, m money, h humor, u uuid, j jsonb, l int[], i interval, t time, b bytea, g point,"
    " z timestamptz, ok boolean, f real, largo numeric(60,2), redondo numeric(5,-2))",
    """comment on table "Clientes" is 'Quem compra: {{ x }} # de https://eu:segredo@crm/x'""",
    """comment on column "Clientes".limite is 'Em reais'""",
    """insert into "Clientes" values (1, 'Ana', '', '1990-05-01', 1.0/3, 2.5, 3.5, 'bom', gen_random_uuid(),"""
    " '{}', '{1}', '1 day', '10:00', 'x', '(1,2)', '2026-01-01 10:00-03', true, 0.1, 1, 1200)",
    'create table "100% vendas"(id int, dia date, cliente bigint references "Clientes", primary key (id, dia))'
    " partition by range (dia)",
    """create table vendas_2026 partition of "100% vendas" for values from ('2026-01-01') to ('2027-01-01')""",
    """insert into "100% vendas" select n, '2026-01-31', 1 from generate_series(1, 1500) n""",
    'create materialized view foto as select id from "Clientes"',
    "create view infinita as select generate_series(1, 100000000000) as n",
    "create table folha(id int)",
    "create role leitor login password 'hunter2'",
    'grant usage on schema "Vendas" to leitor',
    'grant select on "Clientes", "100% vendas", vendas_2026, foto, infinita to leitor',
]
MARIADB = [
    "create table `Cli ``%``` (id bigint unsigned primary key comment 'Número', ok boolean, nivel tinyint(1), b bit(1),"
    " ano year, v decimal(12,3) not null, f float, e enum('a'), j json, t time, zero date not null,"
    " updated_at timestamp not null default current_timestamp on update current_timestamp) comment 'Clientes'",
    "set sql_mode = ''",
    "insert into `Cli ``%``` values (18446744073709551615, 1, 2, 1, 2026, 1.5, 0.1, 'a', '{}',"
    " '10:00', '0000-00-00', now())",
    "create table notas(id int primary key, origem int, foreign key (origem) references notas(id))",
    "create view vista as select id, v from `Cli ``%```",
    "create table folha(id int, salario int)",
    "create user leitor@'127.0.0.1' identified by 'hunter2'",
    *(f"grant select on {name} to leitor@'127.0.0.1'" for name in ("`Cli ``%```", "notas", "vista")),
    "grant insert on folha to leitor@'127.0.0.1'",
]


@pytest.mark.slow
def test_postgresql_and_mariadb(tmp_path):
    with databases.postgresql() as postgresql, databases.mariadb() as mariadb:
        postgresql.run(*POSTGRESQL)
        mariadb.run(*MARIADB)
        urls = (
            databases.Database(item.url.set(username="leitor", password="hunter2")).plain_url
            for item in (postgresql, mariadb)
        )
        project = ScratchProject.init(tmp_path, env=dict(zip(("PG_URL", "MY_URL"), urls, strict=True)))
        assert "--schema drafts another: Vendas" in project.prata("infer", "${PG_URL}", expect=1).text
        assert (
            "from the catalog and 1,000 rows"
            in project.prata("infer", "${PG_URL}", "--schema", "Vendas", "--tables", "infinita").stdout
        )
        postgresql.run('drop view "Vendas".infinita')
        said = [
            project.prata("infer", project.env["PG_URL"], "--schema", "Vendas", "--write", "Pg_Erp").text,
            project.prata("infer", "${MY_URL}", "--write", "My_Erp").text,
        ]
        assert all("folha: it cannot be read" in text for text in said)
        assert "Drafted pg.100_vendas, pg.clientes, pg.foto." in said[0]
        written = "".join([*said, project.read("contracts/Pg_Erp.yml"), project.read("contracts/My_Erp.yml")])
        assert [secret for secret in ("hunter2", "127.0.0.1:", "segredo") if secret in written] == []
        project.prata("run")

    assert project.rows("select distinct veredicto from meta.veredictos") == [("apto",)]
    assert project.value("select count(*) from quarantine.records") == 0
    assert project.value('select count(*) from pg."100_vendas"') == 1500
    assert entity(project, "pg.100_vendas").columns[2].references == "pg.clientes.id"
    clientes = entity(project, "pg.clientes")
    assert clientes.description.startswith("Quem compra: {{ x }}")
    assert clientes.rules.column("limite").description == "Em reais"
    assert [column.name for column in clientes.columns if column.required] == ["id", "nome"]
    assert project.rows("select nascimento, limite, p, m, l, i, z, ok, redondo from pg.clientes") == [
        (date(1990, 5, 1), Decimal("0." + "3" * 20), 2.5, 3.5, "[1]", "1 day", datetime(2026, 1, 1, 13), True, 1200)
    ]
    assert project.rows("select id, ok, nivel, b, ano, v, f, t, zero from my.cli") == [
        (2**64 - 1, True, 2, True, 2026, 1.5, 0.1, "10:00:00", None)
    ]
    assert list(types(project, "my.cli").values())[:4] == ["decimal(20,0)", "boolean", "integer", "boolean"]
    assert (entity(project, "my.cli").description, entity(project, "my.cli").source.cursor_column) == (
        "Clientes",
        "updated_at",
    )
    assert entity(project, "my.notas").columns[1].references == "my.notas.id"
    assert project.rows("select id, v from my.vista") == [(2**64 - 1, 1.5)]
