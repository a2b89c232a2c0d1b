import random
from datetime import date
from decimal import Decimal

import pytest

from support.value_reader import EN_US, NO_LOCALE, PT_BR, Error, Typed

AMBIGUOUS = Error("ambiguous_value")
KINDS = {
    "decimal": {
        "two_readings": "1.234",
        "values": {"pt": Decimal(1234), "en": Decimal("1.234")},
        "pt": ["12,5", "1.234,56", "1.234.567", "0,125", "1 234,567", " R$ 1,50\u200b", "12,5 Bs.", "(,2)", "1234,567"],
        "en": ["12.5", "1,234.56", "1,234,567", "0.125", "1 234.567", " $1.50\u200b", "12.5 Bs.", "(.2)", "1234.567"],
        "neither": ["15", "1,234", "9.999", "1 234", "1.23,45", "x,50", "x.50", "N/A", None, Typed("12.5"), "S/. 100"],
    },
    "date": {
        "two_readings": "03/04/2026",
        "values": {"pt": date(2026, 4, 3), "en": date(2026, 3, 4)},
        "pt": ["25/12/2026", "13.1.2026", "29/02/2024", "31-01-2026 8:05 PM", " 2\u200b5/12/2026", "19/01/0001"],
        "en": ["12/25/2026", "1.13.2026", "02/29/2024", "01-31-2026 8:05 PM", " 12/2\u200b5/2026", "01/19/0001"],
        "neither": [
            *[
                "2026-12-25",
                "20261225",
                "25 dez 2026",
                "Dec 25, 2026",
                "05/05/2026",
                "01/02/2026",
                "25/12/26",
                "12/25/26",
            ],
            *[
                "31/02/2026",
                "02/29/2026",
                "04/31/2026",
                "13/13/2026",
                "25/12/2026 25:00",
                "12/25/2026 x",
                "25/00/2026",
                None,
            ],
        ],
    },
}
READINGS = pytest.mark.parametrize(("locale", "reading"), [("pt", PT_BR), ("en", EN_US), (None, NO_LOCALE)])


@READINGS
@pytest.mark.parametrize("kind", KINDS)
def test_each_batch_is_settled_by_its_own_evidence(reader, kind, locale, reading):
    rng = random.Random(7)
    known = KINDS[kind]
    batches, expected = [], []
    for _ in range(600):
        count = {"pt": rng.choice([0, 0, 1, 2]), "en": rng.choice([0, 0, 1, 2]), "neither": rng.randint(0, 3)}
        batches.append(
            [known["two_readings"], *(cell for side, k in count.items() for cell in rng.choices(known[side], k=k))]
        )
        if locale:
            winner = locale if count[locale] >= count["en" if locale == "pt" else "pt"] else None
        else:
            winner = None if bool(count["pt"]) == bool(count["en"]) else "pt" if count["pt"] else "en"
        expected.append(known["values"].get(winner, AMBIGUOUS))
    read = [batch[0] for batch in reader.batches({"type": kind}, batches, reading)]
    assert [case for case in zip(batches, read, expected, strict=True) if case[1] != case[2]] == []


@READINGS
@pytest.mark.parametrize("kind", ["integer", "decimal", "double", "date", "timestamp"])
def test_shortcuts_agree_with_the_whole_grammar_and_nothing_raises(reader, kind, locale, reading):
    """A zero-width space changes no reading, but keeps a cell off every shortcut."""
    rng = random.Random(8)
    if kind in ("date", "timestamp"):
        seeds = [
            "25/12/2026",
            "02/29/2024 23:59:59",
            "03/04/2026",
            "2026-07-31T10:20:30.5-03:00",
            "2026-02-28 20:00:00",
        ]
        seeds += ["1-2-2026 08:05", "13.12.2026", "20260228", "2026-02-28 20:00"]
    else:
        seeds = [
            "1.234",
            "1,234",
            "-1.234,50",
            "12,345.67",
            "0.125",
            "-0",
            "99999999999999",
            "999999999999999999",
            "1e3",
        ]
        seeds += ["R$ 1.234,5", "$ -1,234"]

    def mutant():
        letters = list(rng.choice(seeds))
        for _ in range(rng.randint(0, 2)):
            place = rng.randrange(len(letters) + 1)
            letters[place : place + rng.randint(0, 1)] = rng.choice(["", *"001234569", *".,-/: Z\n"])
        return rng.choice([str] * 5 + [Typed])("".join(letters))

    batches = [[mutant() for _ in range(4)] for _ in range(2500)]
    hidden = [[type(cell)("\u200b" + cell) for cell in batch] for batch in batches]
    read = reader.batches({"type": kind}, batches + hidden, reading)
    assert [case for case in zip(batches, read, read[len(batches) :], strict=False) if case[1] != case[2]] == []


def test_null_markers_are_not_evidence_and_transformed_text_is(reader):
    assert reader.batches({"type": "decimal", "null_values": ["-99.9"]}, [["1.234", "-99.9"]]) == [[1234, None]]
    column = {"type": "decimal", "transform": "replace(value, ' kg', '')"}
    assert reader.batches(column, [["1.234 kg", "2.5 kg"], ["1.234 kg", Typed("2.5")]]) == [
        [AMBIGUOUS, 2.5],
        [1234, 2.5],
    ]


def test_each_column_has_its_own_evidence(reader):
    reader.connection.execute(
        "create or replace view cells as select *, 'b' as _origin, false as typed_0, false as typed_1, false as typed_2"
        " from (values (1, '1.234', 'x', '1.234'), (2, '1,5', 'y', '1.5')) as t(n, raw_0, raw_1, raw_2)"
    )
    columns = [{"name": "a", "type": "double"}, {"name": "b"}, {"name": "c", "type": "double"}]
    assert reader.rows(columns, NO_LOCALE, "value_0, value_1, value_2") == [(1234, "x", 1.234), (1.5, "y", 1.5)]


def test_columns_with_one_reading_need_no_evidence(reader):
    columns = [{"name": "a"}, {"name": "b", "type": "boolean"}, {"name": "c", "type": "date", "formats": ["%Y"]}]
    assert reader.call("prata_evidence_sql", columns=columns, reading=PT_BR, rows="cells") is None
