import random
import unicodedata

import pytest

from support.value_reader import Error, Typed

TEXT = {"type": "string"}
CORRUPT, NOT_ALLOWED = Error("corrupt_string"), Error("invalid_value")


def garbled(text, encoding):
    """UTF-8 read as `encoding`. Windows passes the five bytes that cp1252 lacks through as controls."""
    return "".join(bytes([byte]).decode(encoding, "ignore") or chr(byte) for byte in text.encode())


def test_text_is_trimmed_composed_and_visible(reader):
    cases = {
        "  Ana  ": "Ana",
        "\tBia\u00a0": "Bia",
        "\u3000\u2003x\u202f\u2028\r\n": "x",
        "\ufeff \u200b x \u200d \x85": "x",
        "00870": "00870",
        "Jose\u0301": "José",
        "Jose\u200b\u0301": "José",
        "\u212b": "Å",
        "ze\u200bro\x07": "zero",
        "a\x00b\x1dc\x1ed\x1fe\x7ff\x9fg\xadh\u2060i\u200e": "abcdefghi",
        " a\tb\nc\r\nd  e\u00a0f ": "a\tb\nc\r\nd  e f",
        "a\u202fb\u2007c\u2003d": "a b c\u2003d",
        "10Â\u00a0kg Ã\u00a0 vista": "10 kg à vista",
        'd\'Ávila; "x" \\ {{ y }} 100%': 'd\'Ávila; "x" \\ {{ y }} 100%',
        "東京 Ελλάδα 😀": "東京 Ελλάδα 😀",
        "S\ufffdo Paulo": CORRUPT,
        "Sï¿½o Paulo": CORRUPT,
    }
    assert reader.read(TEXT, cases) == cases


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1"])
def test_doubly_encoded_text_is_repaired(reader, encoding):
    letters = [f"a{chr(code)}b" for code in range(0xA1, 0x180) if code != 0xAD]
    words = ["São João", "AÇÃO", "ÁGUA", "AVÔ", "JOSÉ", "voilà", "à", "É", "Nº 5", "PEÑA", "“sim” – d’água…", "€ 5"]
    words += ["Wrocław", "Škoda", "Nîmes", "KÖLN", "100% + ação %C3"]
    cases = {garbled(text, encoding): text for text in letters + words}
    cases[garbled("\ufeffé", encoding)] = "é"
    cases["\u00a0São " + garbled("João", encoding) + " – 東 “x”\u200b"] = "São João – 東 “x”"
    assert reader.read(TEXT, cases) == cases


def test_sound_text_is_not_taken_for_doubly_encoded(reader):
    sound = ["NÃO", "SÃO JOÃO", "ÂNGELA", "“IRMÃ”", "a «LÃ» e a “FÃ”", "AMANHÃ…", "TUPÃ®", "MAÇÃ™", "IRMÃ\u00a0DULCE"]
    sound += ["IRMÃ—MÃE", "IRMÃ’S BAR", "10 Å²", "Ã", "â€", "1º andar – Â"]
    cases = {text: text.replace("\u00a0", " ") for text in sound} | {"IRMÃ\u00a0": "IRMÃ"}
    assert reader.read(TEXT, cases) == cases


def test_any_text_comes_out_clean(reader):
    rng = random.Random(1)
    pieces = [*"aZ ÃÂâïÅ€‚“”£©»¿%+\t\n\x00\x1f\x81\x9d\xa0\xad\u0301\u0327\u200b\u2003\ufeff東😀", "%C3", "%C2"]
    cells = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(20000)]
    for text in reader.batches(TEXT, [cells])[0]:
        if text not in (None, CORRUPT):
            assert text == unicodedata.normalize("NFC", text.strip()) != ""
            assert not {unicodedata.category(letter) for letter in text if letter not in "\t\n"} & {"Cc"}


def test_null_markers_of_text(reader):
    cases = dict.fromkeys([None, "", "   ", "\u200b", "NULL", " null ", "\\N"])
    cases |= {text: text for text in ["NA", "N/A", "NaN", "None", "Null", "0000-00-00", "\\n"]}
    assert reader.read(TEXT, cases) == cases


@pytest.mark.parametrize("kind", ["integer", "decimal", "double", "boolean", "date", "timestamp"])
def test_null_markers_and_corrupt_text_in_other_types(reader, kind):
    markers = [None, "", "NULL", "null", "\\N", "NA", "na", "N/A", "n/d", "#N/A", "#n/D", "NaN", Typed("nan"), "NONE"]
    cases = dict.fromkeys([*markers, "0000-00-00", "0000-00-00 00:00:00", "0000-00-00 00:00:00.000000"])
    cases["1\ufffd"] = CORRUPT
    assert reader.read({"type": kind}, cases) == cases


def test_own_null_values_replace_both_lists(reader):
    cases = {"-": None, " it's ": None, "": None, "NULL": "NULL", "IT'S": "IT'S"}
    assert reader.read({**TEXT, "null_values": ["-", "it's"]}, cases) == cases
    assert reader.read({**TEXT, "null_values": []}, ["NULL", ""]) == {"NULL": "NULL", "": None}
    cases = {"-9999": None, " -9999": None, Typed("-9999.0"): None, "-999": -999, "N/A": Error("invalid_type")}
    assert reader.read({"type": "integer", "null_values": ["-9999"]}, cases) == cases
    assert reader.read({"type": "date", "null_values": ["01/01/1900"]}, ["01/01/1900"]) == {"01/01/1900": None}


def test_case_comes_after_null_markers_and_before_rules(reader):
    cases = {"  ativo ": "ATIVO", "não ativo": "NÃO ATIVO", "nÃ£o ativo": "NÃO ATIVO", "": None, "Null": NOT_ALLOWED}
    assert reader.read({**TEXT, "case": "upper", "valid_values": ["ATIVO", "NÃO ATIVO"]}, cases) == cases
    assert reader.read({**TEXT, "case": "lower"}, ["ÁGUA", "Null"]) == {"ÁGUA": "água", "Null": "null"}


def test_booleans(reader):
    cases = {}
    for truth, words in [
        (True, "true t 1 yes y sim s sí si verdadeiro verdadero"),
        (False, "false f 0 no n não nao falso"),
    ]:
        cases |= {form: truth for word in words.split() for form in (word, word.upper(), word.title(), f" {word}\t")}
    cases |= {"NÃ£o": False, "na\u0303o": False, Typed("1.0"): True, Typed("0.0"): False}
    cases |= dict.fromkeys(["talvez", "2", "-1", "on", "ye", "01", "1.00", Typed("0.5")], Error("invalid_type"))
    assert reader.read({"type": "boolean"}, cases) == cases
