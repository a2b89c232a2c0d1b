from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow
import pytest

from support.contract_texts import FIRST_LINE, parse, with_keys
from support.stated_cells import AMBIGUOUS, SIGNS, STATED
from support.value_reader import NO_LOCALE, PT_BR


@pytest.mark.parametrize("name", STATED)
def test_a_stated_form(reader, name):
    kind, keys, cases = STATED[name]
    column = {"type": kind, "formats": keys.get("format"), **keys}
    assert reader.read(column, cases) == cases


@pytest.mark.parametrize(
    ("keys", "mark", "value"), [({"percent": True}, "%", "0.01234"), ({"signs": SIGNS}, " D", "-1.234")]
)
def test_a_marked_number_is_evidence(reader, keys, mark, value):
    column = {"type": "decimal", "precision": 18, "scale": 6, **keys}
    batches = [[f"1.234{mark}", f"2.5{mark}"], [f"1.234{mark}"]]
    assert [batch[0] for batch in reader.batches(column, batches, NO_LOCALE)] == [Decimal(value), AMBIGUOUS]
    assert reader.batches(column, batches[:1], PT_BR)[0][0] == AMBIGUOUS


@pytest.mark.parametrize(
    ("zone", "change", "end", "formats"),
    [
        ("America/Sao_Paulo", "2018-02-18 02:00Z", "2018-02-18 00:00", None),
        ("Australia/Lord_Howe", "2026-04-04 15:00Z", "2026-04-05 02:00", ["%Y-%m-%dT%H:%M:%S%z"]),
        ("America/St_Johns", "2010-11-07 02:31Z", "2010-11-07 00:01", ["epoch_s"]),
    ],
)
def test_the_second_pass_of_an_hour_is_marked_with_its_end(reader, zone, change, end, formats):
    instants = [datetime.fromisoformat(change).astimezone(UTC) + timedelta(seconds=n) for n in range(-4000, 4000, 50)]
    texts = [str(int(each.timestamp())) if formats == ["epoch_s"] else each.isoformat() for each in instants]
    cells = {"n": range(len(texts)), "_origin": [0] * len(texts), "raw_0": texts, "typed_0": [False] * len(texts)}
    reader.connection.from_arrow(pyarrow.table(cells)).create_view("cells")
    column = {"name": "x", "type": "timestamp", "formats": formats, "repeated_hour": True}
    expected = [(datetime.fromisoformat(end) if each.astimezone(ZoneInfo(zone)).fold else None,) for each in instants]
    assert reader.rows([column], PT_BR | {"timezone": zone}, "repeated_hour_0") == expected
    assert len(set(expected)) == 2


@pytest.mark.parametrize(
    ("column", "says"),
    [
        ("n: {percent: true}", "is for decimals and doubles"),
        ("n: {implied_decimals: 2}", "is for decimals and doubles"),
        ("dia: {signs: {D: '-'}}", "is for integers"),
        ("v: {percent: true, implied_decimals: 2}", "`implied_decimals: 4`"),
        ("v: {implied_decimals: 100}", "counts digits"),
        ("v: {implied_decimals: 6}", "Widen it"),
        ("v: {signs: {D: minus}}", "one of +, -"),
        ("v: {signs: {1: '-'}}", "cannot be told from the number"),
        ("v: {signs: {D: '-', d: '+'}}", "any case"),
        ("v: {format: excel}", "is for dates"),
        ("dia: {format: epoch}", "epoch_ms"),
        ("dia: {format: [epoch_s, epoch_ms]}", "Keep the one"),
        ("dia: {format: [epoch_s, '%Y%m%d']}", "Put `epoch_s` last"),
    ],
)
def test_a_wrong_combination_is_reported_at_its_line(column, says):
    (problem,) = parse(with_keys(f"data_types: {{n: integer, v: decimal, dia: date}}\ncolumns:\n  {column}")).problems
    assert says in problem.message
    assert problem.place.line == FIRST_LINE + 2
