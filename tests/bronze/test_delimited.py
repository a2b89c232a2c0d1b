import csv
import hashlib
import io
import random
from collections import Counter

import pytest

from prata.bronze.readers import delimited, text
from prata.bronze.readers.regular import RegularLines
from support.bronze import Bronze

HEADER = ["Código", "Descrição", "Preço"]
ROWS = [["01", "Pão francês", "1,50"], ["02", "Maçã", "2,50"], ["03", "Café é", "3,50"]]
CLEAN = "".join(";".join(row) + "\n" for row in [HEADER, *ROWS])
BODY = CLEAN.partition("\n")[2]
CONTRACT = ("codigo", "descricao", "preco")

AS_SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "cp850", "mac_roman", "utf-16", "utf-32")},
    "utf-16-le without a mark": CLEAN.encode("utf-16-le"),
    "utf-16-be without a mark": CLEAN.encode("utf-16-be"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "joined exports": CLEAN[:-15].encode() + CLEAN[-15:].encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "dos end of file": CLEAN + "\x1a",
    "tabs": CLEAN.replace(";", "\t"),
    "pipes": CLEAN.replace(";", "|"),
    "sep line": "sep=^\n" + CLEAN.replace(";", "^"),
    "title": "Relatório de preços, julho\n" + CLEAN,
    "padded titles": "Relatório;;\nEmitido em 10/07/2026;;\n;;\n" + CLEAN + ";;\n",
    "labelled titles": "Loja:;Centro\nEmitido em:;10/07/2026\n" + CLEAN,
    "two-cell title": "Relatório;Vendas;\n\n" + CLEAN,
    "comments": "# exportado\n# por: ERP, versão 2\n" + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n \n"),
    "trailing delimiters": CLEAN.replace("\n", ";\n"),
    "trailing delimiter in the header": ";".join(HEADER) + ";\n" + BODY,
    "trailing delimiter in the rows": ";".join(HEADER) + "\n" + BODY.replace("\n", ";\n"),
    "nameless first column": "".join(f";{line}\n" for line in CLEAN.splitlines()),
    "all quoted": "".join(";".join(f'"{cell}"' for cell in row) + "\n" for row in [HEADER, *ROWS]),
    "spaces around quotes": "".join(", ".join(f'"{cell}"' for cell in row) + "\n" for row in [HEADER, *ROWS]),
}


@pytest.mark.parametrize("columns", [CONTRACT, ()], ids=["contract", "no contract"])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_lands_as_the_clean_one(bronze, form, columns):
    bronze.configure(columns=columns)
    assert bronze.rows(bronze.land(AS_SAVED[form])) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('1;TV 32" LED;5\n', [["1", 'TV 32" LED', "5"]]),
        ('1;"Zé" Ltda;5\n', [["1", '"Zé" Ltda', "5"]]),
        ('"1";"TV 32" LED";"5"\n', [["1", 'TV 32" LED', "5"]]),
        ('1;"um \\"bom\\" dia; sim";5\n', [["1", 'um "bom" dia; sim', "5"]]),
        ('1;"aberta;5\n2;b;6\n', [["1", '"aberta', "5"], ["2", "b", "6"]]),
        ('1;"aberta;5\n2;"b";6\n', [["1", '"aberta', "5"], ["2", "b", "6"]]),
        ('1;"x;5\n2;b;6\n3;32";7\n', [["1", '"x', "5"], ["2", "b", "6"], ["3", '32"', "7"]]),
        ('1;"Rua A; 10\nCentro; SP";5\n', [["1", "Rua A; 10\nCentro; SP", "5"]]),
        ('1;b;"cortad', ['1;b;"cortad']),
        ("1;a;1\n2;arroz; feijão;2\n3;d\n4;e;4\n", [["1", "a", "1"], "2;arroz; feijão;2", "3;d", ["4", "e", "4"]]),
        ("1;a;1\n2;arroz; feijão;\n", [["1", "a", "1"], "2;arroz; feijão;"]),
        ("1;a;1\n\ufeffa;b;c\n2;b;2\n", [["1", "a", "1"], "\ufeffa;b;c", ["2", "b", "2"]]),
        ("1;2;3;4\n5;6;7;8\n", ["1;2;3;4", "5;6;7;8"]),
        (" 1 ;;NULL\n", [[" 1 ", "", "NULL"]]),
    ],
)
def test_broken_lines_and_stray_quotes_lose_no_row(bronze, lines, expected):
    assert bronze.rows(bronze.land("a;b;c\n" + lines)) == [["a", "b", "c"], *expected]


@pytest.mark.parametrize("values", [["1,5", "2,5"], ["Silva, Ana", "Souza, Bia"], ["a;b", "c", "d"], ["7"]])
@pytest.mark.parametrize("columns", [("valor",), ()])
def test_one_column_is_never_split(bronze, values, columns):
    manifest = bronze.configure(columns=columns).land("valor\n" + "\n".join(values))
    assert bronze.rows(manifest) == [["valor"], *([value] for value in values)]


def test_rows_carry_their_line_number_and_hash(bronze):
    table = bronze.table(bronze.land('Título\n\na,b\n1,"x\r\ny"\n\n2,z\n'))
    assert table["_metadata_source_line"].to_pylist() == [4, 7]
    assert table["_metadata_row_number"].to_pylist() == [1, 2]
    hashes = [hashlib.sha256(record).hexdigest() for record in (b'1,"x\r\ny"', b"2,z")]
    assert table["_metadata_source_record_hash"].to_pylist() == hashes


def test_a_malformed_record_fills_columns_from_the_left_and_makes_no_nameless_one(bronze):
    manifest = bronze.land("a;b;\n1;2;\n3;4;5;6\n7\n8;9;\n0;0;\n")
    assert [column.name for column in manifest.columns] == ["a", "b"]
    assert bronze.values(manifest, "b") == ["2", "4", None, "9", "0"]


def test_columns_get_distinct_names(bronze):
    manifest = bronze.land(",Preço,Preço (%),#,Data de Cadastro\n0,1,2,3,4\n")
    assert [(column.reduced, column.name) for column in manifest.columns] == [
        ("column_1", "column_1"),
        ("preco", "preco"),
        ("preco", "preco__2"),
        ("column_4", "column_4"),
        ("data_cadastro", "data_cadastro"),
    ]


def test_a_header_alone_is_a_batch_without_rows(bronze):
    assert bronze.rows(bronze.land("id,v\n")) == [["id", "v"]]


def test_years_may_be_headers(bronze):
    assert bronze.rows(bronze.land("produto;2024;2025\narroz;1;2\n"))[0] == ["produto", "2024", "2025"]


def test_the_contracts_names_find_a_header_that_shape_cannot(bronze):
    bronze.configure(columns=("id", "nome"))
    assert bronze.rows(bronze.land("Relatório~Clientes\nid~nome\n1~Ana\n")) == [["id", "nome"], ["1", "Ana"]]


def test_records_above_the_header_are_not_dropped_as_titles(bronze):
    bronze.configure(columns=CONTRACT)
    assert "file.header_line: 4" in bronze.refusal(BODY + CLEAN)


def test_one_long_junk_line_is_not_the_header(bronze):
    assert bronze.rows(bronze.land("a,b\n1,2\n" + "x," * 50))[:2] == [["a", "b"], ["1", "2"]]


def test_settings_override_what_would_be_found(bronze):
    bronze.configure(file={"encoding": "cp1251", "delimiter": "::", "header_line": 2})
    assert bronze.rows(bronze.land("a;b\nимя::x\nИван::1;2\n".encode("cp1251"))) == [["имя", "x"], ["Иван", "1;2"]]


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (("имя;город\n" + "Иван;Москва\n" * 9).encode("cp1251"), {}, "file.encoding"),
        (b"a;b\n", {"encoding": "base64"}, "file.encoding"),
        (b"a;b\n1;2\n", {"header_line": 9}, "file.header_line"),
        (random.Random(1).randbytes(5000), {}, "file."),
        (b"%PDF-1.4\n1 0 obj\n", {}, "not text"),
        (b"<html><table><tr><td>1", {}, "HTML"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_names_the_setting(bronze, content, settings, words):
    assert words in bronze.configure(file=settings).refusal(content)


def test_an_odd_byte_far_down_spoils_no_other_row(bronze):
    plain = b"id;nome\n" + b"1;some plain text, long enough to fill blocks\n" * 60_000
    assert bronze.values(bronze.land(plain + b"2;Jos\xe9\x92s\n"), "nome")[-1] == "José’s"
    accented = plain.replace(b"text", "ação".encode()) + b"2;Jos\xe9\n3;cortad\xc3\n4;\x81\n"
    names = bronze.values(bronze.land(accented, "2.csv"), "nome")
    assert "ação" in names[-4] and names[-3:] == ["José", "cortad\ufffd", "\ufffd"]


def test_a_nameless_column_whose_first_value_comes_late_is_in_every_part(bronze):
    manifest = bronze.land("id;nome;\n" + "1;a name of some length;\n" * 250_000 + "2;b;late\n")
    values = bronze.values(manifest, "column_3")
    assert len(values) == 250_001 and values[-1] == "late"
    assert bronze.values(manifest, "_metadata_row_number") == list(range(1, 250_002))


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Block ends then fall inside quoted fields, line ends and characters."""
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 400)
    monkeypatch.setattr(text, "BLOCK_BYTES", 61)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_that_are_hashed_ahead_keep_their_own_hashes(bronze, monkeypatch, end):
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 400)
    monkeypatch.setattr(text, "BLOCK_BYTES", 60_000)
    lines = [f'{n};"two\nlines"' if n == 20_000 else f"{n};ação {n}" for n in range(40_000)]
    manifest = bronze.land(end.join(["id;nome", *lines]).encode())
    expected = [hashlib.sha256(line.encode()).hexdigest() for line in lines]
    assert bronze.values(manifest, "_metadata_source_record_hash") == expected


def random_cell(rng, is_wild):
    pieces = ["ação", "Zé", "1,5", "2.000", "x", " ", "São Paulo", "007", ""]
    pieces += ['"', ";", "\t", "|", "\n", "\r\n", "\\", "'", "–"] if is_wild else []
    return "".join(rng.choices(pieces, k=rng.randrange(4)))


@pytest.mark.usefixtures("tiny_blocks")
def test_random_tables_in_random_dialects_come_back_whole(tmp_path):
    for seed in range(300):
        rng = random.Random(seed)
        header = rng.sample(["Código", "nome", "Valor Total", "dia", "obs", "UF"], rng.randint(2, 6))
        is_wild = rng.random() < 0.6
        rows = [[str(n), *(random_cell(rng, is_wild) for _ in header[1:])] for n in range(rng.randrange(40))]
        out = io.StringIO()
        end = rng.choice(["\n", "\r\n", "\r"])
        out.write(rng.choice(["", "", f"Relatório mensal{end}{end}"]))
        delimiter, quoting = rng.choice(";,\t|"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        padding = [""] * rng.choice([0, 0, 1])
        for row in [header, *rows]:
            line = io.StringIO()
            csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row + padding)
            out.write(line.getvalue().removesuffix("\r\n") + end * rng.choice([1, 1, 1, 1, 1, 2]))
        encoding = rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
        bronze = Bronze(tmp_path / str(seed)).configure(columns=header if seed % 2 else ())
        assert bronze.rows(bronze.land(out.getvalue().encode(encoding))) == [header, *rows], seed


@pytest.mark.usefixtures("tiny_blocks")
def test_the_fast_path_and_the_exact_path_agree_on_junk(tmp_path, monkeypatch):
    good = ["1;a;b", "2;é;", '3;"x;y";z', '4;"""";""', ";x;"]
    junk = [
        '1;"x\n2;y;z\n3";4',
        '1;"open;3',
        "",
        ";;",
        " ; ;",
        "a;b;c",
        '"a";b;c',
        "1;2",
        "1;2;3;",
        '1;"x\ny";3',
        '1;2";3',
        "\ufeff1;2;3",
        '1; "a";2',
    ]
    files = {}
    for seed in range(100):
        rng = random.Random(seed)
        lines = (
            rng.choice(good if rng.random() < 0.93 else junk) + rng.choice(["\n", "\r\n", "\r"]) for _ in range(150)
        )
        files[f"{seed}.csv"] = "a;b;c\n" + "".join(lines)

    def landed(name):
        bronze = Bronze(tmp_path / name)
        bookkeeping = ["_metadata_batch_id", "_metadata_ingestion_at", "_metadata_as_of"]
        return [bronze.table(manifest).drop_columns(bookkeeping) for manifest in bronze.ingest(files).landed]

    taken = Counter()
    for method in (RegularLines.read_block, RegularLines.read_lines):

        def counted(*arguments, method=method):
            records = method(*arguments)
            taken[method] += records is not None
            return records

        monkeypatch.setattr(RegularLines, method.__name__, counted)
    fast = landed("fast")
    monkeypatch.setattr(RegularLines, "read_block", lambda *_: None)
    monkeypatch.setattr(RegularLines, "irregular", lambda *_: None)
    assert len(fast) == 100 and len(taken) == 2 and min(taken.values()) > 300
    assert fast == landed("exact")


@pytest.mark.parametrize(
    ("lines", "is_malformed"),
    [("a;1;x\nb;2;y\nTotal geral;3,00;", True), ("Total;1;\nb;2;\nTotal;3;", False), ("a;1;x\nTotal;3;y", False)],
)
def test_a_closing_row_of_totals_is_no_ordinary_record(bronze, lines, is_malformed):
    *others, last = bronze.values(bronze.land("marca;valor;obs\n" + lines), "_metadata_malformed")
    assert not any(others) and bool(last) == is_malformed


@pytest.mark.parametrize("case", [str, str.upper], ids=["as typed", "capitals"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp850", "mac_roman"])
def test_what_chardet_would_misread_if_left_alone(bronze, encoding, case):
    names = [case(name) for name in ("José", "Conceição", "Muñoz", "Bogotá", "Açúcar", "Vitória", "Jundiaí")] * 50
    last = "Sé".encode("cp1252" if encoding == "utf-8" else encoding)
    manifest = bronze.land("\n".join(["nome", *names, ""]).encode(encoding) + last + b"\n")
    assert bronze.values(manifest, "nome") == [*names, "Sé"]
