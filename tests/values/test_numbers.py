import random
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest

from support.value_reader import EN_US, NO_LOCALE, PT_BR, Error, Typed

NOT_A_DECIMAL, WRONG_TYPE = Error("invalid_decimal"), Error("invalid_type")
EXACT = Context(prec=200, rounding=ROUND_HALF_UP)
READINGS = pytest.mark.parametrize("reading", [PT_BR, EN_US, NO_LOCALE], ids=["pt_BR", "en_US", "none"])


def decimal(precision, scale, **rules):
    return {"type": "decimal", "precision": precision, "scale": scale, **rules}


@READINGS
def test_numbers_with_one_reading(reader, reading):
    forms = {
        "1234.56": ["1.234,56", "1,234.56", "1 234,56", "1\u00a0234.56", "1\u202f234,56", "1\u2009234,56", "+1234,56"],
        "12.5": ["12,5", "12.5", "012,50", "12,500000", "R$ 12,50", "R$12,5", "US$ 12.50", "$12.5", "12,50 €", "€12,5"],
        "100": ["S/ 100", "S/. 100", "S/.100", "U$S 100", "100 Bs.", "£100", "R$\u00a0100", "R$     100,00", "USD 100"],
        "-15.2": ["-15,20", "15,20-", "(15,20)", "( 15.2 )", "−15,2", "-R$ 15,20", "R$ -15,20", "R$ 15,20-", "- 15,2"],
        "-7": ["(R$ 7)", "R$ (7)", "7 €-", "-7 €", "â‚¬ -7"],
        "0.2": [",2", ".2", "0,200"],
        "0.125": ["0.125", "0,125"],
        "1234.567": ["1234.567", "1234,567", "1 234,567", "1.234,567", "1,234.567"],
        "1234567": ["1.234.567", "1,234,567", "1 234 567"],
        "0": ["-0", "(0,00)"],
    }
    cases = {text: Decimal(number) for number, texts in forms.items() for text in texts}
    wrong = ["1.23,45", "1,23,456", "1234.567,8", "1.234 567", "1,234.567,8", "12 34", "1\n234", "1\t234", "0.123.456"]
    wrong += [
        "-",
        "R$",
        ".",
        "5,",
        "--5",
        "-5-",
        "(-5)",
        "(5",
        "+5-",
        "R$ 5 €",
        "5$5",
        "5%",
        "5 kg",
        "٣",
        "1e3",
        "0x1F",
    ]
    wrong += ["inf", "-Infinity", "1_000", "12,34567", "0,00001", "100000000000000", "9" * 400]
    cases |= dict.fromkeys(wrong, NOT_A_DECIMAL)
    assert reader.read({"type": "decimal"}, cases, reading) == cases


def test_integers(reader):
    cases = {"42": 42, " -7 ": -7, "+7": 7, "007": 7, "7.0": 7, "7,00": 7, "1.234.567": 1234567, "(5)": -5}
    cases |= {"9223372036854775807": 2**63 - 1, "-9.223.372.036.854.775.808": -(2**63), "0" * 60 + "1": 1}
    wrong = ["1.5", "1,5", "1e3", "0x1F", "1_000", "dez", "9223372036854775808", "-9223372036854775809", "9" * 50]
    cases |= dict.fromkeys([*wrong, "1,0000000000000000000000000000000000000000001"], WRONG_TYPE)
    assert reader.read({"type": "integer"}, cases) == cases


def test_integers_with_two_readings(reader):
    def read(reading):
        return reader.batches({"type": "integer"}, [["1.000", "1,000", "1.234", "1,234"]], reading)[0]

    assert read(PT_BR) == [1000, 1, 1234, WRONG_TYPE]
    assert read(EN_US) == [1, 1000, WRONG_TYPE, 1234]
    assert read(NO_LOCALE) == [Error("ambiguous_value")] * 4


def test_doubles(reader):
    cases = {"1,5": 1.5, "R$ 1.234,5": 1234.5, "1.234": 1234.0, "0.1": 0.1, "-23,550520": -23.55052, "0e999": 0.0}
    cases |= {
        "1e3": 1000.0,
        "1,5E-7": 1.5e-7,
        "1.234e3": 1234.0,
        "5e-324": 5e-324,
        "1,7976931348623157e308": 1.7976931348623157e308,
    }
    cases |= dict.fromkeys(
        ["inf", "-Infinity", Typed("-inf"), "1e309", "1e-400", "9" * 400, "e3", "1e", "1d"], WRONG_TYPE
    )
    assert reader.read({"type": "double"}, cases) == cases
    assert [str(zero) for zero in reader.read({"type": "double"}, ["-0", "(0,0)", Typed("-0.0")]).values()] == [
        "0.0"
    ] * 3


def test_rounding_is_half_away_from_zero_and_never_overflows(reader):
    cases = {"1,2351": "1.24", "-1,2349": "-1.23", "0,005": "0.01", "-0,005": "-0.01", "9999,9949": "9999.99"}
    cases = {text: Decimal(number) for text, number in cases.items()}
    cases |= dict.fromkeys(["10000,00", "9999,995", "-09999,9951", Typed("9.999995e3")], NOT_A_DECIMAL)
    assert reader.read(decimal(6, 2, round=True), cases) == cases
    cases = {"2,5": 3, "-2,5": -3, "2,4999": 2, "9223372036854775807,4": 2**63 - 1, "9223372036854775807,5": WRONG_TYPE}
    assert reader.read({"type": "integer", "round": True}, cases) == cases


@READINGS
def test_typed_numbers_have_one_reading(reader, reading):
    cases = {
        "1.234": "1.234",
        "1e3": "1000",
        "-1.5E-3": "-0.0015",
        "12345e-4": "1.2345",
        "0.00001e+5": "1",
        "0e-99": "0",
    }
    cases = {Typed(text): Decimal(number) for text, number in cases.items()}
    wrong = ["0.30000000000000004", "1e-5", "1e14", "1e999", "inf", "true", "2026-07-10"]
    cases |= dict.fromkeys(map(Typed, wrong), NOT_A_DECIMAL)
    assert reader.read({"type": "decimal"}, cases, reading) == cases
    cases = {Typed("1.000"): 1, Typed("1e+16"): 10**16, Typed("1.5e1"): 15, Typed("1.234"): WRONG_TYPE}
    assert reader.read({"type": "integer"}, cases, reading) == cases
    assert reader.batches({"type": "double"}, [[Typed("1.234"), Typed("1e-07")]], reading) == [[1.234, 1e-7]]


def written(rng, number, mark):
    """One of the many ways to write a number under a convention."""
    if rng.random() < 0.2:
        return Typed(rng.choice([f"{number:f}", f"{number:e}"]))
    group = rng.choice(["", "", "." if mark == "," else ",", " ", "\u00a0"])
    text = f"{number.copy_abs():,f}".translate({ord(","): group, ord("."): mark})
    text = rng.choice(["{}"] * 4 + ["R$ {}", "{} €", "US${}"]).format(text)
    text = rng.choice(["-{}", "-{}", "{}-", "({})"] if number < 0 else ["{}", "{}", "+{}"]).format(text)
    return rng.choice(["{}", "{}", " {}\u200b"]).format(text)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize(("precision", "scale"), [(1, 0), (2, 2), (4, 3), (9, 2), (18, 4), (38, 0), (38, 10), (38, 38)])
def test_a_written_number_reads_back_exactly(reader, precision, scale, rounds):
    rng = random.Random(precision * 100 + scale)
    reading = PT_BR if (precision + rounds) % 2 else EN_US
    cells, expected = [], []
    for _ in range(1500):
        digits = rng.choice(["0123456789", "9", "99995", "049"])
        whole = "".join(rng.choices(digits, k=rng.randint(0, precision - scale + 1)))
        fraction = "".join(rng.choices(digits, k=rng.randint(0, scale + rng.choice([0, 1, 45]))))
        number = Decimal(f"{rng.choice('+-')}0{whole}.{fraction}{rng.choice(['', '', '000'])}")
        fitted = number.quantize(Decimal(1).scaleb(-scale), context=EXACT)
        fits = fitted.copy_abs() < 10 ** (precision - scale) and (rounds or fitted == number)
        cells.append(written(rng, number, reading["decimal_mark"]))
        expected.append(fitted if fits else NOT_A_DECIMAL)
    read = reader.batches(decimal(precision, scale, round=rounds), [cells], reading)[0]
    assert [case for case in zip(cells, read, expected, strict=True) if case[1] != case[2]] == []


def test_a_written_double_reads_back_exactly(reader):
    rng = random.Random(3)
    numbers = [rng.uniform(-1, 1) * 10.0 ** rng.randint(-25, 40) for _ in range(2000)]
    cells = [written(rng, Decimal(repr(number)), ",") for number in numbers]
    assert reader.batches({"type": "double"}, [cells]) == [numbers]
