"""Debezium's events, as they land. The encodings are those of its documentation for PostgreSQL."""

import base64
import gzip
import json

import pytest

UNAVAILABLE = "__debezium_unavailable_value"
AT = "2026-07-10 15:00:00+00:00"
DECIMAL = "org.apache.kafka.connect.data.Decimal"


def event(op, after=None, before=None, **source):
    return {"before": before, "after": after, "op": op, "ts_ms": 1, "source": source or {"ts_ms": 1783695600000}}


def lines(*events):
    return "".join(f"{json.dumps(each)}\n" for each in events)


@pytest.fixture
def events(bronze):
    return bronze.configure(file={"format": "debezium"})


def landed_value(events, value, field=None):
    state = {"type": "struct", "field": "after", "fields": [(field or {}) | {"field": "v"}]}
    schema = field and {"type": "struct", "fields": [state]}
    manifest = events.land(lines({"schema": schema, "payload": event("c", {"v": value})}), "1.json")
    return events.values(manifest, "v")[0], "|v|" in events.values(manifest, "_metadata_typed")[0]


EVENTS = [
    event("r", {"id": 1, "nome": "Ana"}),
    {"schema": None, "payload": event("u", {"id": 1, "nome": None}, {"id": 1, "nome": "Ana"})},
    event("d", before={"id": 1}),
    None,
    {"schema": None, "payload": None},
    {"ts_ms": 5},
    {"op": "m", "message": {"prefix": "a", "content": "Yg=="}},
    {"status": "BEGIN", "id": "571:53195829", "event_count": None, "data_collections": None},
]


@pytest.mark.parametrize(
    "content",
    [
        lines(*EVENTS),
        "\ufeff" + lines(*EVENTS).replace("\n", "\r\n"),
        json.dumps(EVENTS),
        "\n".join(json.dumps(each, indent=2) for each in EVENTS),
        gzip.compress(lines(*EVENTS).encode()),
    ],
    ids=["lines", "windows", "array", "indented", "gzip"],
)
def test_a_row_for_each_change_with_null_apart_from_absent(events, content):
    manifest = events.land(content, "1.json")
    assert events.rows(manifest) == [
        ["cdc_op", "cdc_at", "id", "nome"],
        ["r", AT, "1", "Ana"],
        ["u", AT, "1", ""],
        ["d", AT, "1", None],
    ]
    assert manifest.passed_over == {"kafka_tombstones": 2, "notices": 3}


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("io.debezium.time.Date", 20644, "2026-07-10"),
        ("org.apache.kafka.connect.data.Date", -1, "1969-12-31"),
        ("io.debezium.time.Time", 3_723_004, "01:02:03.004000"),
        ("io.debezium.time.MicroTime", 86_400_000_000, "24:00:00"),
        ("io.debezium.time.NanoTime", 1_000_000_007, "00:00:01.000000007"),
        ("io.debezium.time.Timestamp", -1, "1969-12-31 23:59:59.999000"),
        ("io.debezium.time.MicroTimestamp", 1529507596945104, "2018-06-20 15:13:16.945104"),
        ("io.debezium.time.NanoTimestamp", 1529507596945104123, "2018-06-20 15:13:16.945104123"),
        ("io.debezium.time.ZonedTimestamp", "2018-06-20T13:13:16.945104Z", "2018-06-20 13:13:16.945104+00:00"),
        ("io.debezium.time.IsoDate", "2018-06-20Z", "2018-06-20"),
        ("io.debezium.time.IsoTimestamp", "2018-06-20T15:13:16Z", "2018-06-20 15:13:16"),
        (DECIMAL, "AeJA", "1234.56"),
        (DECIMAL, "/w==", "-0.01"),
        (DECIMAL, "AA==", "0.00"),
        (DECIMAL, base64.b64encode((10**37 + 1).to_bytes(16)).decode(), "1" + "0" * 35 + ".01"),
        (DECIMAL, 12.5, "12.5"),
        ("io.debezium.data.VariableScaleDecimal", {"scale": 3, "value": "BNI="}, "1.234"),
    ],
)
def test_the_schema_decodes_a_value(events, name, value, text):
    assert landed_value(events, value, {"name": name, "parameters": {"scale": "2"}}) == (text, True)


@pytest.mark.parametrize(
    ("field", "value", "text"),
    [
        (None, 20644, "20644"),
        (None, "AeJA", "AeJA"),
        (None, {"scale": 3, "value": "BNI="}, '{"scale":3,"value":"BNI="}'),
        ({"type": "array", "items": {"name": "io.debezium.time.Date"}}, [0, None], '["1970-01-01",null]'),
        ({"name": "io.debezium.time.Date"}, 20260710, "20260710 (io.debezium.time.Date)"),
        ({"name": DECIMAL}, "1234", f"1234 ({DECIMAL})"),
    ],
)
def test_nothing_is_guessed(events, field, value, text):
    assert landed_value(events, value, field)[0] == text


@pytest.mark.parametrize(
    "value",
    [
        UNAVAILABLE,
        "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",
        UNAVAILABLE.encode().hex(),
        [UNAVAILABLE],
        list(UNAVAILABLE.encode()),
        {UNAVAILABLE: UNAVAILABLE},
    ],
)
def test_every_form_of_the_placeholder_lands_as_one(events, value):
    assert landed_value(events, value, {"name": DECIMAL, "parameters": {"scale": "2"}})[0] == UNAVAILABLE


def test_the_time_is_the_sources_at_its_finest(events):
    content = lines(event("c", {"id": 1}, ts_ms=1783695600000, ts_us=1783695600000007), event("c", {"id": 2}, db="a"))
    assert events.values(events.land(content), "cdc_at") == ["2026-07-10 15:00:00.000007+00:00", ""]


def test_what_is_no_event_is_malformed(events):
    strays = ['{"op": "c", "after": {"id"', '{"op": "x", "after": {}}', '{"op": "u", "after": "{}"}', "[1]"]
    strays.append('{"op": "c", "after": {"id": 1, "id": 2}}')
    assert events.rows(events.land(lines(event("c", {"id": 1})) + "\n".join(strays)))[2:] == strays


def test_flattened_events_are_refused(events):
    assert "`file.format: jsonl`" in events.refusal(lines({"id": 1, "__op": "c"}))


@pytest.mark.parametrize("op", "cudt")
def test_events_of_two_tables_are_refused(events, op):
    content = lines(event("c", {"id": 1}, table="clientes"), None, event(op, {"id": 1}, {"id": 1}, table="pedidos"))
    assert "line 3 is an event of the table 'pedidos', and those before it are of 'clientes'" in events.refusal(content)


def test_the_shards_of_a_table_may_share_a_file(events):
    sources = [{"db": "a", "table": "clientes"}, {"db": "b", "table": "clientes"}, {"table": None}]
    assert events.land(lines(*(event("c", {"id": 1}, **source) for source in sources))).record_count == 3


def test_a_file_of_tombstones_is_an_empty_batch(events):
    manifest = events.land("null\nnull\n")
    assert (manifest.record_count, manifest.columns) == (0, ())
