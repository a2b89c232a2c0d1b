"""Cells in forms that a column's keys state, and what each must give on every engine, in São Paulo under pt_BR."""

from datetime import date, datetime
from decimal import Decimal

from support.value_reader import Error, Typed

at = datetime.fromisoformat
NO_DECIMAL, NO_DATE, AMBIGUOUS = Error("invalid_decimal"), Error("invalid_date"), Error("ambiguous_value")
SIGNS = {"C": "+", "D": "-", "Déb.": "-", "(-)": "-"}


def _numbers(read, refused=(), ambiguous=()):
    numbers = {cell: Decimal(value) for cell, value in read.items()}
    return numbers | dict.fromkeys(refused, NO_DECIMAL) | dict.fromkeys(ambiguous, AMBIGUOUS)


def _moments(read, refused=()):
    return {cell: at(value) for cell, value in read.items()} | dict.fromkeys(refused, NO_DATE)


# By column: its type, its keys, and its cells.
STATED = {
    "expoente": (
        "decimal",
        {},
        _numbers(
            {
                "1,5E-03": "0.0015",
                "2E-4": "0.0002",
                "1,2505E+03": "1250.5",
                "-1.250e3": "-1250",
                "0,00E+00": "0",
                Typed("1e3"): "1000",
            },
            ["1,23457E+13", "1E+03", "1,25E+03", "1,5E-04", "1E", "1,0E+999"],
        ),
    ),
    "centavos": (
        "decimal",
        {"implied_decimals": 2, "signs": SIGNS},
        _numbers(
            {"0000001250": "12.5", "5": "0.05", "-007": "-0.07", "1250-": "-12.5", "001251D": "-12.51", " 0 ": "0"}
            | {Typed("1252"): "12.52", Typed("1253.0"): "12.53", Typed("1.2e3"): "12"},
            ["12,50", "1.250", "1250,00", "12 50", "1e3", "9" * 17, Typed("12.5")],
        ),
    ),
    "milesimos": ("double", {"implied_decimals": 3}, {"1100": 1.1, "-7": -0.007, "1,1": Error("invalid_type")}),
    "taxa": (
        "decimal",
        {"percent": True},
        _numbers(
            {
                "12,5%": "0.125",
                "3 %": "0.03",
                "150%": "1.5",
                "-0,25\u00a0%": "-0.0025",
                "(5%)": "-0.05",
                "1.200%": "12",
                "0": "0",
            }
            | {"12.75%": "0.1275", Typed("0.125"): "0.125", Typed("-1"): "-1"},
            ["%", "5%%", "R$ 5%", "0,125%"],
            ["12,5", "0,125", Typed("12.5")],
        ),
    ),
    "fracao": ("double", {"percent": True}, {"1,1%": 0.011, "1e2%": 1.0, "7": AMBIGUOUS}),
    "saldo": (
        "decimal",
        {"signs": SIGNS},
        _numbers(
            {
                "1.234,56 D": "-1234.56",
                "10,00C": "10",
                "D10": "-10",
                "d R$ 1,50": "-1.5",
                "2 DÉB.": "-2",
                "(-) 3": "-3",
                "4": "4",
            }
            | {"5 USD": "5", "5 USD D": "-5", "-6": "-6", "1.234D": "-1234"},
            ["-1 D", "(1) D", "1- C", "D 1 C", "1 DD", "D", "1 X"],
        ),
    ),
    "planilha": (
        "timestamp",
        {"format": ["excel", "%d/%m/%Y %H:%M"]},
        _moments(
            {
                "46213": "2026-07-10",
                "46213,5": "2026-07-10 12:00",
                "46213.5104166667": "2026-07-10 12:15",
                "1": "1900-01-01",
            }
            | {"59": "1900-02-28", "61": "1900-03-01", "2958465": "9999-12-31", "31/12/2026 24:00": "2027-01-01"}
            | {Typed("2026-07-10"): "2026-07-10", Typed("4.6213e4"): "2026-07-10"},
            ["60", "60,5", "0", "0,5", "-1", "2958466", "46.213", "9" * 40, "31/12/2026 24:01"],
        ),
    ),
    "segundos": (
        "timestamp",
        {"format": ["epoch_s"]},
        _moments(
            {
                "1783695600": "2026-07-10 12:00",
                "1783695600.123456": "2026-07-10 12:00:00.123456",
                "-0,5": "1969-12-31 20:59:59.5",
            },
            ["1783695600000", "x"],
        ),
    ),
    "milis": (
        "timestamp",
        {"format": ["epoch_ms"]},
        _moments(
            {"1783695600001": "2026-07-10 12:00:00.001", Typed("1.7836956e+12"): "2026-07-10 12:00"}, ["1,78370E+12"]
        ),
    ),
    "micros": (
        "timestamp",
        {"format": ["epoch_us"]},
        _moments(
            {"1783695600000001": "2026-07-10 12:00:00.000001", "253402300799999999": "9999-12-31 20:59:59.999999"},
            ["9" * 19],
        ),
    ),
    "dias": (
        "date",
        {"format": ["epoch_days"]},
        {"20644": date(2026, 7, 10), "-719162": date(1, 1, 1), "-719163": NO_DATE},
    ),
    "dia_local": ("date", {"format": ["epoch_s"]}, {"1783641600": date(2026, 7, 9)}),
    "meia_noite": (
        "timestamp",
        {},
        _moments(
            {
                "2026-07-10T24:00:00": "2026-07-11",
                "28/02/2026 24:00": "2026-03-01",
                "2026-07-10 24:00:00.000Z": "2026-07-10 21:00",
            },
            [
                "2026-07-10T24:30:00",
                "2026-07-10 24:00:00.1",
                "2026-07-10 24:00 PM",
                "2026-02-30 24:00",
                "9999-12-31 24:00",
            ],
        ),
    ),
    "dia_inteiro": ("date", {}, {"2026-07-10T24:00:00": date(2026, 7, 10)}),
    "espaco": (
        "string",
        {"valid_values": ["São\u00a0Paulo"]},
        {"SÃ£oÂ\u00a0Paulo": "São Paulo", "São Paulo": "São Paulo"},
    ),
}
