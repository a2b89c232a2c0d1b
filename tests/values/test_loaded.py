"""What only a load shows: order through the hour that comes twice, and a list under `source`."""

import csv
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest

from prata.generate.model_rules import _turns_back
from support.parity import build_models
from support.project import ScratchProject

pytestmark = pytest.mark.slow
MADRID, TICK = ZoneInfo("Europe/Madrid"), timedelta(microseconds=1)
ORDERED = {
    "timezone": "Europe/Madrid",
    "primary_key": ["id"],
    "data_types": {"id": "integer", "v": "string", "ts": "timestamp"},
    "deduplication": {"order_by": ["ts desc"]},
}
ENTITIES = {
    "latest": ORDERED,
    "earliest": ORDERED | {"deduplication": {"order_by": ["ts asc"]}},
    "history": ORDERED | {"write_strategy": "scd2", "delete_when": "v = 'gone'"},
    "versions": ORDERED | {"write_strategy": "versioned_append"},
}
RENAMED = {
    "primary_key": ["id"],
    "max_reject_percent": 100,
    "data_types": {"id": "integer", "valor": "decimal"},
    "columns": {"valor": {"source": ["valor", "Valor", "preco"]}},
}


def random_events():
    """As (batch, id, v, instant, text). Clocks go back at 01:00 UTC, from 03:00 to 02:00."""
    chance, events = random.Random(13), []
    moments = [datetime(2026, 10, 25, 1, tzinfo=UTC) + timedelta(minutes=15 * n) for n in range(-6, 7)]
    moments += [moments[6] - TICK, moments[6] + TICK, moments[0] - timedelta(9), moments[0] + timedelta(9)]
    for key in range(1, 200):
        for instant in chance.sample(moments, chance.randint(1, 7)):
            local = instant.astimezone(MADRID)
            texts = [instant.isoformat(), local.isoformat(), f"{instant:%d/%m/%Y %H:%M:%S.%f} UTC"]
            texts += [] if local.fold else [str(wall(instant))]
            events.append(
                (chance.randrange(3), key, chance.choice(["a", "b", "c", "gone"]), instant, chance.choice(texts))
            )
    return events


def wall(instant):
    return instant.astimezone(MADRID).replace(tzinfo=None)


EVENTS = random_events()
BY_KEY = {key: sorted((e[3], e[2]) for e in events) for key, events in groupby(EVENTS, lambda event: event[1])}
# One wall-clock time twice; one instant twice; and a time that the clock skipped, which keeps its place.
SPECIAL = ["-1;second;2026-10-25T01:30:00Z", "-1;first;2026-10-25T00:30:00Z"]
SPECIAL += ["-2;x;2026-10-25T01:30:00Z", "-2;y;2026-10-25T02:30:00+01:00"]
SPECIAL += ["-3;second;2026-03-29 03:15:00", "-3;first;2026-03-29 02:30:00"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("loaded"))
    project.contract(ENTITIES | {"renamed": RENAMED})
    project.prata("generate")
    records = ['"valor": 1.234', '"Valor": "1.234"', '"valor": "N/A", "preco": 3', '"valor": "4", "preco": " 4 "']
    records += [
        '"valor": "5", "preco": "50"',
        '"valor": "", "preco": "six"',
        '"valor": "7", "Valor": "70"',
        '"valor": null',
    ]
    project.deliver("renamed", *(f'{{"id": {n}, {text}}}' for n, text in enumerate(records, 1)), name="1.jsonl")
    for batches in ([0, 1], [2]):
        for name in ENTITIES:
            for batch in batches:
                lines = [f"{key};{v};{text}" for n, key, v, _, text in EVENTS if n == batch]
                project.deliver(name, "id;v;ts", *lines, *(SPECIAL if batch == 0 else []))
        project.prata("ingest")
        build_models(project, *(f"fin__{name}" for name in [*ENTITIES, "renamed"]))
        if batches == [0, 1]:
            correct(project)
    return project


def correct(project):
    """Keeps the first of two rival values, mends a value under the second header, and leaves one record as it is."""
    path = project.root / "open.csv"
    project.prata("quarantine", "export", "fin.renamed", "--out", path)
    text = path.read_text(encoding="utf-8-sig")
    project.exported = {row["id"]: row for row in csv.DictReader(text.splitlines(), delimiter=";")}
    path.write_text(text.replace("5 | 50", "5").replace("six", "6"), encoding="utf-8")
    project.prata("reprocess", "fin.renamed", "--quarantine", path, "--reason", "checked", "--request-only")


@pytest.mark.parametrize(("name", "place", "special"), [("latest", -1, "second"), ("earliest", 0, "first")])
def test_the_winner_is_by_the_instant(project, name, place, special):
    expected = {(key, events[place][1], wall(events[place][0])) for key, events in BY_KEY.items()}
    assert set(project.rows(f"select id, v, ts from fin.{name} where id > 0")) == expected
    assert project.rows(f"select id, v from fin.{name} where id < 0 order by 1") == [(-3, special), (-1, special)]


@pytest.mark.parametrize("name", ["history", "versions"])
def test_history_is_in_order_and_never_goes_backwards(project, name):
    expected = []
    for key, events in BY_KEY.items():
        content = (lambda event: event[1]) if name == "history" else (lambda event: (event[1], wall(event[0])))
        changes = [next(alike) for _, alike in groupby(events, content)]
        starts = []
        for instant, _ in changes:
            starts.append(max(wall(instant), starts[-1] + TICK) if starts else wall(instant))
        spans = zip(changes, starts, [*starts[1:], None], strict=True)
        expected += [
            (key, v, wall(at), start, end) for (at, v), start, end in spans if (name, v) != ("history", "gone")
        ]
    columns = "id, v, ts, _metadata_valid_from, _metadata_valid_to"
    assert project.rows(f"select {columns} from fin.{name} where id > 0 order by 1, 4") == expected
    assert (
        project.rows(f"select v from fin.{name} where id < 0 order by id, _metadata_valid_from")
        == [("first",), ("second",)] * 2
    )


def test_only_records_of_one_instant_tie(project):
    ties = "select distinct source_row_number from quarantine.records where regra_violada = 'unresolvable_duplicate'"
    before = sum(event[0] == 0 for event in EVENTS)
    assert sorted(project.rows(ties)) == [(before + 3,), (before + 4,)]


def test_the_loads_equal_a_rebuild(project):
    assert project.prata("verify", "fin.history", "fin.versions").text.count("equals a rebuild") == 2


def test_explain_tells_the_two_passes_apart(project):
    text = " ".join(project.prata("explain", "fin.latest", "--", "-1").text.split())
    assert "ts (2026-10-25 02:30:00 after the clocks went back against 2026-10-25 02:30:00)" in text


def test_a_zone_whose_clocks_never_go_back_needs_no_mark():
    zones = ["UTC", "America/La_Paz", "Asia/Tokyo", "America/Sao_Paulo", "Australia/Lord_Howe"]
    assert [zone for zone in zones if _turns_back(zone)] == ["America/Sao_Paulo", "Australia/Lord_Howe"]


def test_each_record_takes_the_header_that_it_has_a_value_for(project):
    values = dict(project.rows("select id, valor from fin.renamed"))
    assert values == {1: Decimal("1.234"), 2: 1234, 3: 3, 4: 4, 5: 5, 6: 6, 8: None}


def test_two_different_values_are_quarantined_and_exported_side_by_side(project):
    assert {n: row["valor"] for n, row in project.exported.items()} == {"5": "5 | 50", "6": "six", "7": "7 | 70"}
    assert "valor came twice, with different values" in project.exported["7"]["regra_violada"]
    assert project.rows(
        "select source_row_number, regra_violada, contains(erro_detectado, 'columns.valor.source')"
        " from quarantine.records where entity = 'renamed' and status = 'SILVER_TECH_QUARANTINED'"
    ) == [(7, "conflicting_values", True)]
