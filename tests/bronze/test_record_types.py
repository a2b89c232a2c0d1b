"""Fixed-width files, and files with several kinds of line."""

import io
import random
import zipfile

import pytest

from prata.bronze.readers import text
from support.layouts import configured

FIXED = "{format: fixed, columns: {codigo: 1-3, nome: 4-11, valor: 12-18, sinal: 19}}"
SPED = """
records: item
record_types:
  abertura: {match: {1: "0000"}, columns: {empresa: 2}}
  nota: {match: {1: C100}, columns: {numero: 2}}
  obs: {match: {1: C110}, columns: {texto: 2}}
  item: {match: {1: C170}, columns: {item: 2, nome: 3}}
"""
SPED_TEXT = '|0000|São José|\r\n|C100|10|\r\n|C110|já|\r\n|C170|1|"TV 32|\r\n|C190|5|\r\n'
SPED_TEXT += "|C100|11|\r\n|C170|1|Pão|\r\n|9999|8|\r\n"
SPED_ROWS = [["São José", "10", "já", "1", '"TV 32'], ["São José", "11", None, "1", "Pão"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_places_count_characters_and_blanks_may_be_lost(bronze, encoding, end):
    lines = ["001São João0012345C", "", "002Ana     0000050", "003Zé €", "\x1a"]
    manifest = configured(bronze, FIXED).land(end.join(lines).encode(encoding), "1.txt")
    assert bronze.rows(manifest) == [
        ["codigo", "nome", "valor", "sinal"],
        ["001", "São João", "0012345", "C"],
        ["002", "Ana", "0000050", ""],
        ["003", "Zé €", "", ""],
    ]
    assert bronze.values(manifest, "_metadata_source_line") == [1, 3, 4]


def test_lost_blanks_change_no_hash(bronze):
    first, second = (configured(bronze, FIXED).land(line, f"{len(line)}.txt") for line in ("001Ana   \n", "001Ana\n"))
    hashes = "_metadata_source_record_hash"
    assert bronze.values(first, hashes) == bronze.values(second, hashes)


def test_a_line_that_ends_inside_a_number_is_malformed_but_text_may_end_in_digits(bronze):
    configured(bronze, FIXED, types="{codigo: string, nome: string, valor: decimal}")
    cut = ["001Ana     00123", "002Ana       12", "003Ana     1234", "00"]
    manifest = bronze.land("\n".join(["004123", "005Apto 12", *cut]), "1.txt")
    assert bronze.rows(manifest)[1:] == [["004", "123", "", ""], ["005", "Apto 12", "", ""], *cut]


def test_skipped_and_unlisted_lines_are_counted_once(bronze):
    kinds = "{d: {match: {1: D}, columns: {a: 2}}, t: {match: {1: T}, columns: {n: 2}}}"
    configured(bronze, f"{{format: fixed, skip_lines: '#', records: d, record_types: {kinds}}}")
    manifest = bronze.land("#x\nH\nDa\nX\nT1\n", "1.txt")
    assert bronze.rows(manifest) == [["a", "n"], ["a", "1"]]
    assert manifest.passed_over == {"skip_lines": 1, "unlisted_types": 2}


def expected_rows(lines, kinds, own):
    rows, latest, waiting = [], {}, {kind: [] for kind in kinds[own + 1 :]}
    for kind, value in lines:
        if kind in kinds[:own]:
            latest = {other: latest[other] for other in kinds[: kinds.index(kind)] if other in latest} | {kind: value}
        elif kind == kinds[own]:
            rows.append(latest | {kind: value})
            for since in waiting.values():
                since.append(rows[-1])
        elif kind in waiting:
            for row in waiting[kind]:
                row[kind] = value
            waiting[kind] = []
    return [[row.get(kind) for kind in kinds] for row in rows]


@pytest.mark.parametrize("form", ["{}{}", "{};{}", "|{}|{}|"])
@pytest.mark.parametrize("own", [0, 3, 5])
def test_parents_and_trailers_reach_the_right_rows_across_blocks(bronze, monkeypatch, form, own):
    monkeypatch.setattr(text, "BLOCK_BYTES", 40)
    rng, kinds, is_fixed = random.Random(own), "abcdef", form == "{}{}"
    lines = [(rng.choice(kinds + "x" + kinds[own] * 4), f"{number:03}") for number in range(120)]
    types = ", ".join(
        f"{kind}: {{match: {{1: {kind}}}, columns: {{{kind}: {'2-4' if is_fixed else 2}}}}}" for kind in kinds
    )
    configured(bronze, f"{{{'format: fixed, ' * is_fixed}records: {kinds[own]}, record_types: {{{types}}}}}")
    manifest = bronze.land("".join(form.format(*line) + "\n" for line in lines), "1.txt")
    assert bronze.rows(manifest)[1:] == expected_rows(lines, kinds, own)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize(
    "signature", [b"", b"SBRCAAEPDR" + random.Random(1).randbytes(3000) + b"\n|C170|9|x|\n"], ids=len
)
def test_sped_is_enclosed_and_its_signature_is_no_record(bronze, encoding, signature):
    manifest = configured(bronze, SPED).land(SPED_TEXT.encode(encoding) + signature, "1.txt")
    assert bronze.rows(manifest)[1:] == SPED_ROWS
    assert manifest.passed_over == {"unlisted_types": 2}


def test_a_broken_line_is_malformed_and_so_are_the_rows_under_it(bronze):
    sound = "|C170|1|a|\n" * 3
    manifest = configured(bronze, SPED).land(
        f"|C100|1|\n{sound}|C170|2|b|c|\n|C170|3|\n|C170|4|Pã\n|C100|2\n|C170|5|e|\n"
    )
    assert bronze.rows(manifest)[4:] == ["|C170|2|b|c|", "|C170|3|", "|C170|4|Pã", "|C170|5|e|"]


def test_equal_lines_under_different_parents_are_different_records(bronze):
    manifest = configured(bronze, SPED).land("|C100|1|\n|C170|1|a|\n|C100|2|\n|C170|1|a|\n")
    assert len(set(bronze.values(manifest, "_metadata_source_record_hash"))) == 2


def test_lines_that_are_not_enclosed_have_quotes(bronze):
    manifest = configured(bronze, SPED).land('C100;7\n"C170";1;"a;\nb"\n')
    assert bronze.rows(manifest)[1:] == [[None, "7", None, "1", "a;\nb"]]


def test_the_type_with_more_places_wins(bronze):
    kinds = "{any: {match: {}, columns: {a: 2}}, t: {match: {1: T}, columns: {n: 2}}}"
    manifest = configured(bronze, f"{{format: fixed, records: any, record_types: {kinds}}}").land("xa\nyb\nT2\n")
    assert bronze.rows(manifest)[1:] == [["a", "2"], ["b", "2"]]


def test_a_file_with_no_rows_lands_unless_nothing_in_it_fits(bronze):
    assert configured(bronze, SPED).land("|0000|x|\n|9999|2|\n").record_count == 0
    assert "none of its lines matches" in bronze.refusal("id;v\n1;2\n", "2.csv")


def test_an_error_page_is_not_cut_into_fields(bronze):
    assert "but HTML" in configured(bronze, FIXED).refusal("<html>\n<body>Erro 500</body></html>", "1.ret")


def test_fixed_records_with_no_line_ends_are_refused(bronze):
    assert "no line ends" in configured(bronze, FIXED).refusal("001Ana     0000050C" * 40)


def test_a_line_that_was_joined_or_pushed_along_is_malformed(bronze):
    whole = "001Ana     0000050C"
    bad = [whole * 2, "002JoÃ£o    0000050C", "003Jose\u0301    0000050C"]
    manifest = configured(bronze, FIXED).land("\n".join([*[whole] * 4, "\f" + whole, whole + "obs", *bad, ""]), "1.txt")
    assert bronze.rows(manifest)[1:] == [*[["001", "Ana", "0000050", "C"]] * 6, *bad]


@pytest.mark.parametrize("before", ["", SPED_TEXT])
def test_sped_cut_between_lines_is_refused(bronze, before):
    assert "|9999|" in configured(bronze, SPED).refusal(before + SPED_TEXT.partition("|9999|")[0])


def test_a_zip_keeps_tables_that_are_named_like_a_licence(bronze):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("a.txt", "licencas.txt", "licencia.csv", "LICENSE", "Licença.txt"):
            archive.writestr(name, "001Ana     0000050C\n")
    assert configured(bronze, FIXED).land(packed.getvalue(), "1.zip").record_count == 3
