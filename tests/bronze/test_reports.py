"""Reports made for the eye: totals, stray notes, stacked blocks and sheets that go on. None may give a wrong table."""

from datetime import date

import pytest

from prata.bronze.limits import Unreadable
from prata.contract.keys.source import Unpivot
from support.bronze import workbook
from support.sheets import BAD, sheet, typed

PLANS = "plano;uf;v\nOi;RN;1\nVivo;PE;2\n"
RECORDS = [["Oi", "RN", "1"], ["Vivo", "PE", "2"]]
TIM = ["Tim", "SP", "7"]
MONTHS = Unpivot(("mes",), "v", ("conta",))


def as_csv(rows):
    return "".join(";".join(map(str, row)) + "\n" for row in rows)


def as_page(rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows) + "</table>"


@pytest.mark.parametrize(
    "lines",
    [
        "Subtotal;;3",
        "Subtotal Norte;;9",
        ";Sub-total;9",
        "TOTAL;2 registros;3",
        "Total (2 registros);;",
        "Total;;9",
        "Soma;;9",
        "Total;;3\nMédia;;1,5\nMáximo;;2",
        "Total Nordeste;;3",
        "Vivo Total;;2",
    ],
)
@pytest.mark.parametrize("more", [0, 1, 70])
@pytest.mark.usefixtures("blocks")
def test_totals_go_to_quarantine_wherever_they_are(read, lines, more):
    rows = read(f"{PLANS}{lines}\n" + "Tim;SP;7\n" * more)
    assert rows[1:] == [*RECORDS, *[BAD] * len(lines.splitlines()), *[TIM] * more]
    assert not read.request.passed_over


@pytest.mark.parametrize("footer", ["Emitido em;10/07/2026;Ana", "Filial;Norte;Ana", "Sistema de vendas;;"])
def test_a_footer_hides_no_total(read, footer):
    assert read(f"{PLANS}Total;9;9\n{footer}\n")[1:] == [*RECORDS, BAD, BAD]


def test_a_total_with_no_blank_is_known_by_its_sum(read):
    rows = read("loja;v\na;1.000,10\nb;2,20\nTotal;1.002,30\nc;5\nTotal;5\nd;1\n")
    assert rows[3:] == [
        BAD,
        ["c", "5"],
        BAD,
        ["d", "1"],
    ]
    for kept in ("loja;v\na;1\nb;2\nTotal;7\nc;5\n", "sexo;ano;v\n" + "H;2020;1\nM;2020;2\nTotal;2020;3\n" * 2):
        assert as_csv(read(kept)) == kept


def test_sums_in_a_sheet_need_no_label(read):
    rows = [["id", "uf", "v"], ["a", "RN", 1], ["b", "RN", 2], ["Norte", "RN"], ["c", "PE", 5]]
    content = sheet(rows, lambda page: page.write_formula("C4", "=SUM(C2:C3)", None, 3))
    assert read(content)[3:] == [BAD, ["c", "PE", "5"]]


@pytest.mark.parametrize("line", ["Nota Fiscal 12;;", "Nota de crédito: 7;;", "Vivo Total;;99", "Total Express;;99"])
@pytest.mark.parametrize("form", [as_csv, sheet])
def test_a_last_record_is_never_passed_over_for_its_name(read, line, form):
    rows = read(form([line.split(";") for line in f"{PLANS}{line}".splitlines()]))
    is_lone_in_a_sheet = form is sheet and line.endswith(";;")
    assert rows[1:] == [*RECORDS, BAD if is_lone_in_a_sheet else line.split(";")] and not read.request.passed_over


@pytest.mark.parametrize("ending", ["\nNota Fiscal 12;;", "Nota 12;;", "Fonte ATX 500W;;"])
def test_nor_is_one_that_may_be_a_note(read, ending):
    assert read(f"{PLANS}{ending}\n")[1:] == [*RECORDS, BAD]


@pytest.mark.parametrize("form", [as_csv, as_page, sheet])
@pytest.mark.parametrize("note", ["Valores revistos em março", "* preliminar"])
def test_a_note_among_the_records_is_malformed_in_any_format(read, form, note):
    rows = [["plano", "uf", "v"], *RECORDS, [note], TIM, ["Claro", "", ""], TIM]
    assert read(form(rows), "1.xls")[1:] == [*RECORDS, BAD, TIM, ["Claro", "", ""], TIM]


def test_so_is_a_heading_across_a_page(read):
    page = as_page([["plano", "uf", "v"], *[TIM] * 150, ["Sul"], TIM]).replace("<td>Sul", "<td colspan=3>Sul")
    assert read(page, "1.xls")[-2:] == [BAD, TIM]


@pytest.mark.parametrize("form", [as_csv, sheet])
@pytest.mark.usefixtures("blocks")
def test_each_stacked_block_is_unpivoted_under_its_own_labels(read, form):
    rows = [["Conta", "jan", "fev"], *[["Luz", 1, 2]] * 70, [], ["CONTA", "fev", "mar"], ["Gás", 3, 4]]
    rows += [["Conta", "jan", "fev"], ["Água", 5, ""]]
    later = [["Gás", "fev", "3"], ["Gás", "mar", "4"], BAD, ["Água", "jan", "5"]]
    assert read(form(rows), unpivot=MONTHS)[1:] == [["Luz", "jan", "1"], ["Luz", "fev", "2"]] * 70 + later
    assert read.request.passed_over == {"headers": 1}


def test_a_later_blocks_labels_keep_their_type(read):
    rows = read(sheet([["conta", "jan"], ["a", "1"], ["conta", date(2026, 2, 1)], ["a", "2"]]), unpivot=MONTHS)
    assert rows[2] == ["a", "2026-02-01", "2"] and typed(read) == [None, "|mes|"]


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        ("conta;jan;fev\nLuz;1;2\nDespesas;mar;abr\nLuz;3;4\n", {}, "line 3 looks like another header"),
        ("conta;2021;2022\nLuz;1;2\n;2023;2024\nLuz;3;4\n", {}, "line 3"),
        ("conta;Natal;Recife\nLuz;1;2\n\nSul;Santos;Curitiba\nLuz;3;4\n", {}, "line 4"),
        ("conta;jan;\n;a;b\nLuz;1;2\nconta;fev;\n;a;b\nLuz;3;4\n", {"header_line": (1, 2)}, "line 4"),
        ("conta;jan;fev;Total 2026\nLuz;1;2;3\n", {}, "Add total_2026 to `file.unpivot.keep`"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused(read, content, settings, words):
    with pytest.raises(Unreadable, match=words):
        read(content, unpivot=MONTHS, **settings)


def test_values_that_look_like_labels_stay_values(read):
    assert len(read("conta;2021;2022\nLuz;1;2\nGás;2010;1990\nÁgua;n/d;n/d\n", unpivot=MONTHS)) == 7
    assert len(read("conta;jan;fev\nLuz;pago;aberto\n\nGás;aberto;pago\n", unpivot=MONTHS)) == 5
    kept = read("conta;jan;Total\nLuz;1;1\n", unpivot=Unpivot(("mes",), "v", ("conta", "total")))
    assert kept[1:] == [["Luz", "1", "jan", "1"]]


@pytest.mark.parametrize(
    ("rest", "settings"),
    [
        ([], {"columns": ("id", "nome", "v"), "header_line": 1}),
        ([[3, "Caio", 5]], {"unpivot": Unpivot(("a",), "b", ())}),
        ([[], ["id", "nome", "v"], [3, "Caio", 5]], {}),
    ],
)
def test_a_sheet_that_goes_on_without_a_header_loses_no_record(read, rest, settings):
    names = ("id", "nome", "v")
    content = workbook({"a": [names, [1, "Ana", 3]], "b": [[2, "Bia", 4], *rest]})
    with pytest.raises(Unreadable, match="sheet `b` opens with records"):
        read(content, known=names, sheet="*", **settings)
    assert ["2", "Bia", "4"] in read(content, sheet="*", columns=names)


def test_json_with_nothing_at_records_is_accounted_for(read):
    lines = '{"r": [{"a": 1}]}\n{"erro": 429}\n{"r": []}\n{"r": null}\n'
    assert read(lines, "1.jsonl", records="r")[1:] == [["1"], BAD]
    assert read.request.passed_over == {"without_records": 2}
    assert read(lines, "1.jsonl", records="r?", columns={"a": "a"})[1:] == [["1"]]
    assert read.request.passed_over == {"without_records": 3}
    assert read('{"p": [{"r": [{"a": 1}]}, {"id": 2}]}', "1.json", records="p/r")[1:] == [["1"]]
    assert read.request.passed_over == {"without_records": 1}
