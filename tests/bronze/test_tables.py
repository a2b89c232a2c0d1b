"""What is a record in delimited text and sheets, and the layout keys. Read in process, with no Bronze."""

import io
import re
import zipfile
from datetime import date

import pytest

from prata.bronze.limits import Unreadable
from prata.bronze.readers import delimited, fields, text
from prata.bronze.readers.padding import padding_of
from prata.contract.keys.source import ExtraColumn, Unpivot
from support.bronze import workbook, zipped
from support.sheets import BAD, sheet, typed

HEADER, ANA, BIA = ["id", "nome", "uf"], ["1", "Ana", "RN"], ["2", "Bia", "PE"]
TABLE = "id;nome;uf\n1;Ana;RN\n2;Bia;PE\n"


@pytest.mark.parametrize(
    ("ending", "rows", "notes"),
    [
        ("Fonte: IBGE\n", [], 1),
        ("Fonte: IBGE;;\n;;\nValores em reais;;\n", [], 2),
        ("Fuente INE\n", [], 1),
        ("Nota 1: a; b; c\n", [], 1),
        ("\n(2 rows affected)\n", [], 1),
        ("\nDados preliminares\nsujeitos a revisão\n", [], 2),
        ("Total;3;\n Fonte: SVS\n Notas:\n a, b, c\n", [BAD], 3),
        ("Dados preliminares\n", [BAD], 0),
        ("3;Caio\nFonte: x\n", [BAD], 1),
        ("\n3\n", [BAD], 0),
        ("\n3;;\n", [["3", "", ""]], 0),
        ("\n3;Caio;\n", [["3", "Caio", ""]], 0),
        ("Fonte: x\n3;Caio;SP\n", [BAD, ["3", "Caio", "SP"]], 0),
        ("Fonte: x;;\n3;Caio;\n", [BAD, ["3", "Caio", ""]], 0),
        ("Fonte: x\n3;;\n", [BAD, ["3", "", ""]], 0),
        ("Fonte: x\n3;Caio\n", [BAD, BAD], 0),
        ("Nota: 10;Caio;SP\n", [["Nota: 10", "Caio", "SP"]], 0),
    ],
)
@pytest.mark.parametrize("more", [0, 61])
@pytest.mark.usefixtures("blocks")
def test_notes_are_passed_over_and_records_never(read, ending, rows, notes, more):
    assert read(TABLE + "2;Bia;PE\n" * more + ending) == [HEADER, ANA, *[BIA] * (more + 1), *rows]
    assert read.request.passed_over["notes"] == notes


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ([["Fonte Boa"]], [["Fonte Boa", "", ""]]),
        ([[], ["Fonte Boa"]], [BAD]),
        ([["Fonte: IBGE"]], []),
        ([[], ["Valores estimados em julho de cada ano"]], []),
    ],
)
def test_a_town_is_not_a_note(read, ending, rows):
    table = [["cidade", "uf", "pop"], ["Natal", "RN", "1"], ["São Paulo", "SP", "2"]]
    assert read(sheet(table + ending), "1.xlsx") == table + rows


def test_what_may_be_a_note_or_a_record_is_quarantined(read):
    wide = "loja;a;b;c;d\nSul;1;2;3;4\n"
    assert read(wide + "Fonte: x;;;;\nNorte;1;;;\n")[2:] == [BAD, BAD]
    assert read(wide + "Fonte: x;;;;\n;;;;\nLegenda;;;;\n..;Não se aplica;;;\n")[2:] == []
    assert read("texto\nbom\nNota: dez\n")[1:] == [["bom"], BAD]
    assert read("doc;v\nNota 1;5\nNota 2;\n")[1:] == [["Nota 1", "5"], ["Nota 2", ""]]


def test_a_row_of_units_is_no_record(read):
    assert read("item;peso;valor\n;(kg);R$\narroz;5;-\n")[1:] == [BAD, ["arroz", "5", "-"]]


def test_a_tall_remark_beside_the_header_takes_no_record(read):
    content = sheet([HEADER, ANA, BIA], lambda page: page.merge_range("D1:D3", "obs"))
    assert read(content)[1:] == [[*ANA, ""], [*BIA, ""]]


def test_commas_in_notes_do_not_hide_the_table(read):
    notes = "".join(f" Em {year}, os casos, por mês, mudaram\n" for year in range(2000, 2020))
    assert read("Casos, por ano\n" + TABLE + " Fonte: SVS\n" + notes) == [HEADER, ANA, BIA]
    legend = '"Fonte: IBGE"\n\n"Legenda"\n"Símbolo","Significado"\n' + '"-","Zero"\n' * 6
    wide = '"Tabela"\n"","jan","fev","mar","abr"\n"Brasil","1","2","3","4"\n'
    assert read(wide + legend) == [["", "jan", "fev", "mar", "abr"], ["Brasil", "1", "2", "3", "4"]]


@pytest.mark.parametrize("rule", ["--;----;--", "--;--;--", "------------", "===;===;===", "--- ---- ---"])
def test_a_rule_is_no_record(read, rule):
    assert read(f"{rule}\nid;nome;uf\n{rule}\n1;Ana;RN\n-;-;-\n") == [HEADER, ANA, ["-", "-", "-"]]
    assert read.request.passed_over == {"rules": 1}


@pytest.mark.parametrize("count", range(55, 62))
@pytest.mark.usefixtures("blocks")
def test_totals_and_headers_are_found_wherever_they_fall(read, count):
    assert read("id;v\n" + "loja;1\n" * count + "Total;9")[-2:] == [["loja", "1"], BAD]
    rows = read(TABLE + "1;Ana;RN\n" * count + "UF;ID;NOME\n" + "PE;2;Bia\n" * count + TABLE)
    assert rows == [HEADER, ANA, BIA, *[ANA] * count, *[BIA] * count, BAD, ANA, BIA]
    assert read.request.passed_over == {"headers": 1}


def test_rows_under_a_header_with_other_names_are_malformed(read):
    assert read(TABLE + "id;uf;cidade\n3;SP;Santos\n" + TABLE) == [HEADER, ANA, BIA, BAD, BAD, BAD, ANA, BIA]
    days = [["nome", "segunda", "terça"], ["Ana", "segunda", "terça"], ["Bia", "", "terça"]]
    assert read("".join(";".join(row) + "\n" for row in days)) == days


def test_a_reordered_header_in_a_sheet_moves_the_types_too(read):
    assert read(sheet([["id", "v"], ["a", 1.5], ["v", "id"], [2.5, "b"]]), "1.xlsx")[1:] == [["a", "1.5"], ["b", "2.5"]]
    assert typed(read) == ["|v|", "|v|"]


def test_subtotals_are_known_by_their_formula_or_their_label(read):
    def finish(page):
        page.write_formula("A2", "=SUBTOTAL(3,$B$2:B2)", None, 1)
        page.write_formula("A3", "=SUBTOTAL(3,$B$2:B3)", None, 2)
        page.write_formula("C4", "=SUBTOTAL(9,C2:C3)", None, 30)
        page.write_formula("C6", "=SUM(C2:C5)", None, 35)

    rows = [["n", "regiao", "v"], [0, "Norte", 10], [0, "Norte", 20], [None, "Parcial"], [3, "Sul", 5]]
    records = [["1", "Norte", "10"], ["2", "Norte", "20"], ["3", "Sul", "5"]]
    assert read(sheet(rows, finish), "1.xlsx")[1:] == [*records, BAD]
    assert read.request.passed_over == {"subtotals": 1}
    saved = "n;regiao;v\n1;Norte;10\n2;Norte;20\n;Norte Total;30\n3;Sul;5\n;Plano Total;5\n"
    assert read(saved)[1:] == [*records, ["", "Plano Total", "5"]]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('="id",v\n="007",="1,5"\n"=""008""",=A1\n', [["007", "1,5"], ["008", "=A1"]]),
        ("'id','v'\n'1','a, b'\n'2','d''Ávila'\n3,'TV 32\"'\n", [["1", "a, b"], ["2", "d'Ávila"], ["3", 'TV 32"']]),
        ("id,v\n1,'Lima, Ana'\n2,Bia\n", [["1", "Lima, Ana"], ["2", "Bia"]]),
        ("id,v\n1,'Til\n2,'x'\n3,d'Ávila\n", [["1", "'Til"], ["2", "'x'"], ["3", "d'Ávila"]]),
        ('id,v\n1,"a\\, b"\n2,"3\\" x"\n3,"c:\\\\tmp"\n', [["1", "a, b"], ["2", '3" x'], ["3", "c:\\tmp"]]),
        ("id,v\n1,a\\, b\n2,x\\\ny\n3,\\N\n", [["1", "a, b"], ["2", "x\ny"], ["3", "\\N"]]),
        ('id,v\n1,"c:\\tmp\\"\n2,\\\\srv\\x\n', [["1", "c:\\tmp\\"], ["2", "\\\\srv\\x"]]),
        ('id,v\n1,"c:\\tmp"\n2,"3\\" x"\n', [["1", "c:\\tmp"], ["2", '3" x']]),
        ('id,v\n1,"CN=Lima\\, Ana"\n2,"{""a"":""\\""""}"\n', [["1", "CN=Lima\\, Ana"], ["2", '{"a":"\\""}']]),
    ],
)
def test_guards_single_quotes_and_escapes(read, content, rows):
    assert read(content) == [["id", "v"], *rows]


@pytest.mark.usefixtures("blocks")
def test_escapes_hold_from_the_start_when_the_proof_comes_late(read):
    content = "id,v\n1,a\\\\b\n" + "2,plain\n" * 99 + '3,"x\\"y"\n'
    assert read(content)[1] == ["1", "a\\b"]
    assert read(content, escape="none")[1] == ["1", "a\\\\b"]


def test_a_quote_can_be_set(read):
    assert read('id,v\n1,"a"\n', quote="none")[1] == ["1", '"a"']
    assert read("'id','v'\n'1','a'\n", quote='"')[1] == ["'1'", "'a'"]


def test_a_quoted_record_past_the_limit_is_refused_and_a_stray_quote_is_not(read, monkeypatch):
    for module in (fields, delimited):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1000)
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 400)
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    for lines in (101, 500):
        with pytest.raises(Unreadable, match="record at line 2"):
            read('a,b\n1,"' + "some text\n" * lines + '"\n2,x\n')
    assert read('a,b\n1,"x\n' + "2,y\n" * 900)[1:] == [BAD, *[["2", "y"]] * 900]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1;Ana;RN\n2;Bia;PE\n", [ANA, BIA]),
        ("1;Ana;RN;\n2;Bia;PE;\n", [ANA, BIA]),
        ("|1|Ana|RN|\n|2|Bia|PE|\n", [ANA, BIA]),
        ("1;Ana;RN\n2;Bia\n2;Bia;PE\n\nFonte: x\n", [ANA, BAD, BIA]),
        (TABLE, [ANA, BIA]),
        ("cod;cliente;estado\n1;Ana;RN\n2;Bia;PE\n", [BAD, ANA, BIA]),
        (sheet([[1, "Ana", "RN"], [2, "Bia", "PE"]]), [ANA, BIA]),
        (sheet([HEADER, [1, "Ana", "RN"]]), [ANA]),
    ],
    ids=range(8),
)
def test_columns_name_the_fields(read, content, rows):
    assert read(content, columns=tuple(HEADER)) == [HEADER, *rows]
    some = [row if row == BAD else [row[2], row[0]] for row in [HEADER, *rows]]
    assert read(content, columns={"uf": "3", "id": "1"}) == some


def test_columns_and_the_place_of_a_sheets_table(read):
    content = sheet([[None, "Ana", 1.5], [None, "Bia", 2.5]])
    assert read(content, columns=("id", "nome", "v"))[1] == [None, "Ana", "1.5"]
    assert read(content, columns=("nome", "v"))[1] == ["Ana", "1.5"]
    assert read(content, columns={"v": "3"})[1] == ["1.5"] and typed(read) == ["|v|", "|v|"]
    assert read("1,5\n2,5\n", columns=("v",)) == [["v"], ["1,5"], ["2,5"]]
    assert read("t\na;b;c\n1;Ana;RN\n", columns=tuple(HEADER), header_line=2) == [HEADER, ANA]


BUDGET = [["Orçamento"], ["Conta", "jan", "", "fev", ""], ["", "Meta", "Real", "Meta", "Real"]]
BUDGET += [["Luz", "1", "2", "", "4"], ["Subtotal", "1", "2", "", "4"], ["Água", "5", "", "", ""]]


@pytest.mark.parametrize(
    "content", ["".join(";".join(row) + "\n" for row in BUDGET), sheet(BUDGET)], ids=["csv", "xlsx"]
)
def test_two_header_rows_joined_or_unpivoted(read, content):
    settings = {"header_line": (2, 3), "skip_lines": "Subtotal"}
    assert read(content, **settings)[0] == ["Conta", "jan Meta", "jan Real", "fev Meta", "fev Real"]
    assert read(content, **settings, unpivot=Unpivot(("mes", "tipo"), "v", ("conta",))) == [
        ["conta", "mes", "tipo", "v"],
        ["Luz", "jan", "Meta", "1"],
        ["Luz", "jan", "Real", "2"],
        ["Luz", "fev", "Real", "4"],
        ["Água", "jan", "Meta", "5"],
    ]
    assert read.request.passed_over == {"skip_lines": 1}
    assert len({digest for chunk in read.chunks for digest in chunk.hashes.to_pylist()}) == 4


def test_unpivot_keeps_types_and_broken_lines_in_any_format(read):
    unpivot = Unpivot(("mes",), "v", ("id",))
    rows = read(sheet([["id", date(2026, 1, 1), "fev"], ["a", 1.5, "2,5"]]), unpivot=unpivot)
    assert rows[1:] == [["a", "2026-01-01", "1.5"], ["a", "fev", "2,5"]] and typed(read) == ["|mes|v|", None]
    assert read("id;jan;fev\na;1\nb;2;\n", unpivot=unpivot)[1:] == [BAD, ["b", "jan", "2"]]
    assert read('{"id": "a", "jan": 1}\n', "1.jsonl", unpivot=unpivot)[1:] == [["a", "jan", "1"]]
    assert read("id;jan\n", unpivot=unpivot) == [["id", "mes", "v"]]


@pytest.mark.parametrize("known", [(), ("id", "qtd", "valor")])
def test_a_header_merged_down_needs_no_setting(read, known):
    def finish(page):
        page.merge_range("A1:A2", "id")
        page.merge_range("B1:C1", "Vendas")

    content = sheet([[], [None, "qtd", "valor"], ["a", 2, 3.5]], finish)
    assert read(content, known=known) == [["id", "qtd", "valor"], ["a", "2", "3.5"]]


@pytest.mark.usefixtures("blocks")
def test_skipped_lines_are_counted_wherever_they_are(read):
    content = "# a;b;c\n" + TABLE + '1;Ana;RN\n"Pág 2";;\n# "open\n' * 30 + '3;"x\n# kept";SP\n'
    assert read(content, skip_lines=r"#|Pág \d") == [HEADER, ANA, BIA, *[ANA] * 30, ["3", "x\n# kept", "SP"]]
    assert read.request.passed_over == {"skip_lines": 61}
    assert read(TABLE + TABLE, known=HEADER, skip_lines="id;") == [HEADER, ANA, BIA, ANA, BIA]


def test_extra_columns_come_from_the_path_and_a_cell(read):
    extra = {"loja": ExtraColumn("path", r"v_(\w+)\."), "mes": ExtraColumn("B1", r"\d\d/\d+")}
    content = "Posição;em 07/2026\n\n" + TABLE
    assert read(content, "v_sul.csv", extra_columns=extra)[:2] == [[*HEADER, "loja", "mes"], [*ANA, "sul", "07/2026"]]
    rows = read(zipped({"v_a.csv": content, "b.csv": content}), "v_todas.zip", extra_columns=extra)
    assert [row[3] for row in rows[1:]] == ["todas", "todas", "a", "a"]


def test_every_matching_sheet_lands_with_its_own_header(read):
    sheets = {
        "Resumo": [["x"]],
        "26-01": [["id", "v"], ["a", 1]],
        "26-02": [["Fev"], ["v", "id"], [2, "b"]],
        "26-03": [],
    }
    rows = read(workbook(sheets), sheet="26-*", extra_columns={"mes": ExtraColumn("sheet")})
    assert rows == [["id", "v", "mes"], ["a", "1", "26-01"], ["b", "2", "26-02"]]


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (TABLE, {"columns": ("a", "b")}, "3 field"),
        (TABLE, {"columns": {"a": "4"}}, "field 4"),
        (TABLE, {"unpivot": Unpivot(("a",), "v", ("conta",))}, "no `conta`"),
        (TABLE, {"unpivot": Unpivot(("a", "b"), "v", ("id",))}, "header_line"),
        (TABLE, {"extra_columns": {"a": ExtraColumn("path", "x(.)")}}, "its path"),
        (TABLE, {"extra_columns": {"a": ExtraColumn("F9")}}, "cell F9"),
        (TABLE, {"extra_columns": {"a": ExtraColumn("sheet")}}, "no sheets"),
        (TABLE, {"extra_columns": {"UF": ExtraColumn("path")}}, "already"),
        (sheet([HEADER]), {"sheet": "b*"}, "no visible sheet"),
        (workbook({"a": [HEADER], "b": [["x", "y"]]}), {"sheet": "*"}, "different columns"),
        (sheet([HEADER], lambda page: page.write("AU1000000", 1)), {}, "stray cells"),
    ],
    ids=range(11),
)
def test_a_layout_that_does_not_fit_is_refused(read, content, settings, words):
    with pytest.raises(Unreadable, match=words):
        read(content, **settings)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (r"[$-416]00000\-000", "00001234"),
        (r"00000\-000;@", "00001234"),
        (r'00000;"-";;@', "01234"),
        (r"00\.000\.000/0000\-00", "00000000001234"),
        (r"[<=99999999999]000\.000\.000\-00;00\.000\.000\/0000\-00", "00000001234"),
        (r"[>99999]00000000;00000", "01234"),
        ("0.00", None),
        ("#,##0.00;[Red]-#,##0.00", None),
        ("[$R$-416] 00000", None),
    ],
)
def test_formats_that_pad_a_code(code, shown):
    padding = padding_of(code)
    assert (padding and padding.shown(1234)) == shown


def test_cells_need_not_say_where_they_are(read):
    def finish(book):
        book.worksheets()[0].write("A2", 7, book.add_format({"num_format": "[$-416]000;@"}))
        book.worksheets()[0].write_formula("B2", "=1/0", None, "#DIV/0!")

    with zipfile.ZipFile(io.BytesIO(workbook({"a": [["id", "v"]]}, finish))) as archive:
        parts = {name: re.sub(rb' r="\w+"', b"", archive.read(name)) for name in archive.namelist()}
    assert read(zipped(parts)) == [["id", "v"], ["007", "#DIV/0!"]]


def test_the_manifest_counts_notes_and_other_path_values_are_another_delivery(bronze):
    bronze.configure(file={"extra_columns": {"loja": ExtraColumn("path", r"v_([a-z]+)")}})
    content = TABLE + "Fonte: ERP\n"
    landed = bronze.ingest(dict.fromkeys(["v_a.csv", "v_a (1).csv", "v_b.csv"], content)).landed
    assert [bronze.values(manifest, "loja") for manifest in landed] == [["a", "a"], ["b", "b"]]
    assert landed[0].passed_over == {"notes": 1}
    assert not bronze.ingest().landed
