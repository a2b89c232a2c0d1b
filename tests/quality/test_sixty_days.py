"""The generated checks are quiet on healthy data, and catch what they are for."""

import random
from datetime import timedelta

import pytest

from prata.support import clock
from support.lake import START

DATED = {"data_types": {"id": "integer", "em": "timestamp"}}
ENTITIES = {
    "clientes": DATED | {"load_type": "full", "freshness": {"max_age": "30h"}},
    "filiais": DATED | {"load_type": "full", "freshness": {"max_age": "4d"}},
    "pedidos": DATED
    | {"freshness": {"column": "em", "max_age": "30h"}, "columns": {"id": {"references": "fin.clientes.id"}}},
}


def live_a_day(lake, day, dice, skip=(), clientes_factor=1.0, pedidos_factor=1.0, invalid_share=0.01):
    """Growth, noise, weekends, month ends, a first backfill, a late hour, and a small table on weekdays only."""
    lake.set_clock(START + timedelta(days=day, hours=dice.uniform(0, 6)))
    today = clock.now()
    weekend = today.weekday() >= 5
    season = 40 if day == 0 else 0.15 if weekend else 2 if today.day >= 29 else 1
    counts = {
        "clientes": 5000 * 1.004**day * dice.gauss(1, 0.02) * clientes_factor,
        "pedidos": 3000 * season * dice.lognormvariate(0, 0.15) * pedidos_factor,
    } | ({} if weekend else {"filiais": dice.choice((7, 8, 9))})
    for name, count in counts.items():
        if name not in skip:
            share = 0 if name == "filiais" else invalid_share * dice.uniform(0.5, 1.5)
            invalid = sum(dice.random() < share for _ in range(int(count)))
            lake.load(name, f"select 1 as id, timestamp '{today}' as em", int(count), invalid)
    lake.set_clock(START + timedelta(days=day, hours=20))
    return {incident.control for incident in lake.scan().incidents}


@pytest.mark.slow
def test_sixty_normal_days_raise_nothing_and_each_fault_is_caught(lake):
    lake.contract(**ENTITIES)
    dice = random.Random(60)
    assert [day for day in range(60) if live_a_day(lake, day, dice)] == []
    assert lake.sql("select count(*) from meta.avisos") == [(0,)]
    assert lake.sql("select count(*) from meta.calidad where herramienta = 'soda'") == [(16,)]
    assert live_a_day(lake, 60, dice, clientes_factor=0.5) == {"Volume of fin.clientes"}
    assert live_a_day(lake, 61, dice) == set()
    missed = live_a_day(lake, 62, dice, skip=("clientes", "pedidos"))
    assert missed == {"Freshness of fin.clientes", "Freshness of fin.pedidos"}
    assert live_a_day(lake, 63, dice, pedidos_factor=0.02, invalid_share=0) == {"Volume of fin.pedidos"}
    assert live_a_day(lake, 64, dice) == set()
    lake.load("clientes", "select 1 as id, timestamp '2026-01-01' as em", count=6400, invalid=260)
    assert [each.control for each in lake.scan().incidents] == ["Quarantine jump of fin.clientes"]


def test_a_halved_snapshot_stays_an_incident_until_a_whole_one_comes(lake):
    lake.contract(t={"load_type": "full"})
    states = []
    for count in (100, 104, 50, None, 103):
        if count:
            lake.load(count=count)
        lake.scan()
        states.append(lake.results().get("Volume of fin.t"))
    assert states == [None, "pass", "warn", "warn", "pass"]


def test_the_quarantine_share_follows_the_contracts_score(lake):
    lake.contract(t={"min_quality_score": 99.9})
    for invalid, state in ((1, "pass"), (2, "warn")):
        lake.load(count=1000, invalid=invalid)
        lake.scan()
        assert lake.results()["Quarantine share of fin.t"] == state
