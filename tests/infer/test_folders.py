"""A folder split by layout, the dates in its names, and keys that last."""

from decimal import Decimal
from itertools import product

import pytest

from prata import api
from prata.infer.file_names import dating, places
from prata.infer.folders import split_folder
from support.project import ScratchProject

A, B, C = "id;valor\n1;2\n", "loja;cidade\nCentro;Natal\n", "id;valor;obs\n1;2;x\n"


def write(project, files):
    for name, text in files.items():
        project.write(f"data/{name}", text)


@pytest.mark.parametrize(
    ("files", "parts"),
    [
        ({"p_1.csv": A, "p_2.csv": C}, {"p": "data"}),
        (
            {"precos_30-11-2026.csv": A, "Precos_01-12-2026.CSV": A, "lojas.csv": B},
            {"precos": "data/[Pp]recos*.[Cc][Ss][Vv]", "lojas": "data/lojas*.csv"},
        ),
        (
            {"pedidos_1.csv": A, "pedidos_itens_1.csv": C},
            {"pedidos": "data/pedidos_[0-9]*.csv", "pedidos_itens": "data/pedidos_itens*.csv"},
        ),
        (
            {"pedidos.csv": A, "pedidos_itens.csv": C},
            {"pedidos": "data/pedidos.csv", "pedidos_itens": "data/pedidos_itens*.csv"},
        ),
        (
            {"20260101_vendas.csv": A, "20260102_vendas.csv": A, "20260101_lojas.csv": B},
            {"vendas": "data/*_vendas.csv", "lojas": "data/*_lojas.csv"},
        ),
        (
            {"vendas_norte.csv": A, "vendas_sul.csv": A, "cores.csv": A, "x [1].csv": B},
            {"vendas": "data/vendas*.csv", "cores": "data/cores*.csv", "x": "data/x [[]*.csv"},
        ),
        ({"vendas_jan.csv": A, "vendas_março.csv": A, "LEIAME.txt": "Bom dia.\n"}, {"vendas": "data/vendas*.csv"}),
        ({"SA1010.csv": A, "SA2010.csv": B}, {"sa1010": "data/SA1010*.csv", "sa2010": "data/SA2010*.csv"}),
        ({"1.csv": A, "2.csv": B}, {"data_1": "data/1*.csv", "data_2": "data/2*.csv"}),
        (
            {"lojas/a.csv": B, "metas/janeiro.csv": A, "metas/fevereiro.csv": A},
            {"lojas": "data/lojas", "metas": "data/metas"},
        ),
        (
            {
                "2026-01-01/metas.csv": A,
                "2026-01-02/metas.csv": A,
                "2026-01-01/lojas.csv": B,
                "2026-01-02/lojas.csv": B,
            },
            {"metas": "data/[0-9]*/metas*.csv", "lojas": "data/[0-9]*/lojas*.csv"},
        ),
        ({"notas/ano=2025/part-0.csv": A, "notas/ano=2026/part-0.csv": A}, {"notas": "data/notas/ano=*/part*.csv"}),
        ({"2026-01-01/metas.csv": A}, {"metas": "data/[0-9]*/metas*.csv"}),
        (
            {"metas_2025.csv": "loja;jan/25;fev/25\nSul;1;2\n", "metas_2026.csv": "loja;jan/26;fev/26\nSul;1;2\n"},
            {"metas": "data"},
        ),
    ],
)
def test_names_and_paths(tmp_path, files, parts):
    project = ScratchProject.init(tmp_path)
    write(project, files)
    assert {part.name: part.path for part in split_folder(project.project, "data", tmp_path / "data")} == parts


@pytest.mark.parametrize(
    ("names", "locale", "form"),
    [
        ("p_30-11-2026.csv p_01-12-2026.csv", None, "%d-%m-%Y"),
        ("p_01-12-2026.csv", "en_US", "%m-%d-%Y"),
        ("p_01-12-2026.csv", "pt_BR", "%d-%m-%Y"),
        ("p_01-12-2026.csv", None, None),
        ("p31012026.csv", None, "%d%m%Y"),
        ("p_20260131.csv p_20260201.csv", None, "%Y%m%d"),
        ("p_20260131_0800.csv p_20260131_1730.csv", None, "%Y%m%d_%H%M"),
        ("p_20260131173005.csv", None, "%Y%m%d%H%M%S"),
        ("2026/01/31/p.csv", None, "%Y/%m/%d"),
        ("p_2026-01.csv p_2026-02.csv", None, "%Y-%m"),
        ("p_2026-01-31.csv p_2026-02.csv", None, None),
        ("p_2026-01-31.csv p.csv", None, None),
        ("p_2026-01-01_2026-01-31.csv", None, None),
        ("p_000101.csv", None, None),
        ("nf_2026011234567.xml", None, None),
    ],
)
def test_the_date_in_the_names(names, locale, form):
    assert dating(names.split(), locale)[0] == form


@pytest.mark.parametrize(
    ("paths", "are_of_one"),
    [
        ("caixa_loja1.csv caixa_loja2.csv", False),
        ("Filial-01_2026-12-01.csv Filial-02_2026-12-01.csv", False),
        ("pdv/01/cupons.csv pdv/02/cupons.csv", False),
        ("lojas/101/cupons.csv lojas/102/cupons.csv", False),
        ("sp/notas.csv rj/notas.csv", False),
        ("loja1_20261201.csv loja1_20261202.csv", True),
        ("caixa_01-12-2026.csv caixa_02-12-2026.csv caixa_2026-12.csv caixa_11-2026.csv caixa_261201.csv", True),
        ("lojas/2026/01/a.csv lojas/2027/02/a.csv", True),
        ("part-9ac1.csv part-0df3.csv", True),
        ("lojas_1.csv lojas_2.csv", True),
    ],
)
def test_the_places_in_the_names(paths, are_of_one):
    assert (len(set(map(places, paths.split()))) == 1) == are_of_one


def lines(header, rows):
    return "".join(";".join(map(str, row)) + "\n" for row in [[header], *rows])


DAYS = ("2026-01-01", "2026-01-02")
FILES = {
    "precos_30-11-2026.csv": "codigo;preco;obs\n1;1;a\n2;2;b\n",
    "precos_01-12-2026.csv": "codigo;preco;obs\n1;3;a\n2;4;b\n",
    "visitas.csv": lines("rota;nota", ((f"r{n}", 1) for n in range(40))),
    "estoque.csv": lines("loja;produto;dia;qtd", ((*key, n) for n, key in enumerate(product("ab", "xy", DAYS)))),
    "itens.csv": lines("cod_filial;id_pedido;seq;qtd", [(1, 1, 1, 5), (1, 1, 2, 6), (1, 2, 1, 7), (2, 1, 1, 8)]),
    "compras.csv": lines("id_cliente;dia;valor", [(1, DAYS[0], 1), (1, DAYS[1], 1), (2, DAYS[0], 1)]),
    **{f"caixa_{day}.csv": lines("id_loja;dia;valor", [(1, day, 5), (2, day, 6)]) for day in DAYS},
    "vendas_norte.csv": "id;total\n1;10\n",
    "vendas_sul.csv": "id;total\n1;20\n",
    **{f"cupons_loja{n}.csv": f"id;troco;atualizado_em\n1;{n};{day}\n" for n, day in enumerate(DAYS)},
    "retorno.ret": "02RETORNO01COBRANCA".ljust(400) + "\n",
}
KEYS = {
    "precos": ("codigo",),
    "visitas": (),
    "estoque": ("loja", "produto", "dia"),
    "itens": ("cod_filial", "id_pedido", "seq"),
    "compras": (),
    "caixa": ("id_loja", "dia"),
    "vendas": (),
    "cupons_loja": (),
}


@pytest.mark.slow
def test_a_folders_drafts_survive_the_next_delivery(tmp_path):
    project = ScratchProject.init(tmp_path)
    write(project, FILES)
    doubts, _, left_out = project.prata("infer", "data/", "--write", "Fin_Erp").stderr.partition("Left out:")
    assert "CNAB 400" in left_out
    assert "[codigo] comes again in other files, and only its latest row stays" in doubts
    assert {name: api.named_entity(project.project, f"fin.{name}").rules.keys for name in KEYS} == KEYS
    write(
        project,
        {
            "precos_02-12-2026.csv": "codigo;preco;obs\n1;1,10;\n",
            "precos_29-11-2026.csv": "codigo;preco;obs\n2;9;late\n",
            "visitas_2.csv": "rota;nota\nr1;2\nr1;3\n",
            "estoque_2.csv": f"loja;produto;dia;qtd\na;x;{DAYS[0]};100\n",
        },
    )
    project.prata("run")
    assert project.rows("select preco, obs from fin.precos order by codigo") == [(Decimal("1.1"), None), (4, "b")]
    assert [project.value(f"select count(*) from fin.{name}") for name in KEYS] == [2, 42, 8, 4, 3, 4, 2, 2]
    assert project.value("select count(*) from quarantine.records") == 0
    write(project, {"novos.csv": B})
    assert "Drafted fin.novos.\n" in project.prata("infer", "data", "--write", "Fin_Erp").stdout
