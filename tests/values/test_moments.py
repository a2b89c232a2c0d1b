import random
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from support.value_reader import EN_US, NO_LOCALE, PT_BR, Error, Typed

DATE, TIMESTAMP = {"type": "date"}, {"type": "timestamp"}
INVALID, AMBIGUOUS = Error("invalid_date"), Error("ambiguous_value")
MONTHS = [
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "January February March April May June July August September October November December",
]
at = datetime.fromisoformat


@pytest.mark.parametrize("reading", [PT_BR, EN_US, NO_LOCALE], ids=["pt_BR", "en_US", "none"])
def test_dates_with_one_reading(reader, reading):
    tenth = [
        "2026-07-10",
        "2026-7-10",
        "2026/07/10",
        "2026.07.10",
        "20260710",
        "2026-jul-10",
        "10JUL2026",
        "10/jul./2026",
    ]
    tenth += [
        "10 de julho de 2026",
        "10 de Julio del 2026",
        "10-jul-2026",
        "July 10, 2026",
        "Jul. 10th 2026",
        "julio 10 de 2026",
    ]
    tenth += [
        "sexta-feira, 10 de julho de 2026",
        "Fri, 10 Jul 2026 23:59:59 GMT",
        "10th of July, 2026",
        "10\u00a0jul\u00a02026",
    ]
    tenth += [
        "2026-07-10 00:00:00",
        "2026-07-10T23:30:00-11:00",
        "2026-07-10T00:30:00Z",
        Typed("2026-07-10T01:00:00+09:00"),
    ]
    cases = dict.fromkeys(tenth, date(2026, 7, 10))
    cases |= dict.fromkeys(["25/12/2026", "12/25/2026", "25.12.2026", "12-25-2026 8:05 PM"], date(2026, 12, 25))
    cases |= dict.fromkeys(["03/03/2026", "3.3.2026", "mar 3 mar 2026", "3 de marÃ§o de 2026"], date(2026, 3, 3))
    cases |= dict.fromkeys(["1º de setembro de 2026", "1 setiembre 2026", "Sept 1, 2026"], date(2026, 9, 1))
    cases |= {
        "29/02/2024": date(2024, 2, 29),
        "1582-10-10": date(1582, 10, 10),
        "0001-01-01": date.min,
        "31/12/9999": date.max,
    }
    wrong = [
        "31/02/2026",
        "29/02/1900",
        "13/13/2026",
        "00/07/2026",
        "2026-13-01",
        "2026-25-12",
        "0000-01-01",
        "01/02/0000",
    ]
    wrong += [
        "10000-01-01",
        "infinity",
        "epoch",
        "today",
        "2026",
        "2026-07",
        "julho de 2026",
        "10/07",
        "10/07/202",
        "45000",
    ]
    wrong += [
        "10/07-2026",
        "10072026",
        "10 junk 2026",
        "2026-07-10 junk",
        "2026-07-10 25:00",
        "2026-07-10 (BC)",
        "99/99/99",
    ]
    wrong += ["2026|7|10|||||||fixed", Typed("true"), Typed("46213.0")]
    cases |= dict.fromkeys(wrong, INVALID)
    cases |= dict.fromkeys(["10/07/26", "25/12/26", "26-07-10", "10-ago-26", "July 10, 26", "1/1/26 10:00"], AMBIGUOUS)
    assert reader.read(DATE, cases, reading) == cases


def test_every_month_name_and_its_abbreviation(reader):
    cases = {
        form.format(name): date(2026, number, 5)
        for names in MONTHS
        for number, full in enumerate(names.split(), 1)
        for name in (full, full.upper(), full[:3])
        for form in ("5 de {} de 2026", "05-{}-2026", "{} 5, 2026")
    }
    assert reader.read(DATE, cases, NO_LOCALE) == cases


def test_times_of_day(reader):
    clocks = {"": "00:00", " 8:05": "08:05", "T23:59:59": "23:59:59", ", 08:05": "08:05", " às 10h30": "10:30"}
    clocks |= {
        " 08:05:01,5": "08:05:01.5",
        " 23:59:59.9999999": "23:59:59.999999",
        " 08:05:01.000001": "08:05:01.000001",
    }
    clocks |= {
        " 12:00 AM": "00:00",
        " 12:00 PM": "12:00",
        " 1:05:09pm": "13:05:09",
        " 3 PM": "15:00",
        " 11:59\u202fPM": "23:59",
    }
    clocks |= {" 12:30 a.m.": "00:30", " 08:05:00 p.\u00a0m.": "20:05", " at 8:05 P.M.": "20:05"}
    wrong = [
        " 24:00:01",
        " 25:00:00",
        " 10:60",
        " 23:59:60",
        " 13:00 PM",
        " 0:30 PM",
        " 10",
        " 10:5",
        "T",
        " 10:00 BRT",
    ]
    wrong += [" 10:00:00+25:00", " 10:00:00+03:60", " 10:00:00."]
    cases = {}
    for day in ("2026-07-10", "10/07/2026", "July 10, 2026"):
        cases |= {day + text: at(f"2026-07-10 {clock}") for text, clock in clocks.items()}
        cases |= {day + text: INVALID for text in wrong}
    cases |= dict.fromkeys(["20260710T080501", "20260710080501"], at("2026-07-10 08:05:01"))
    assert reader.read(TIMESTAMP, cases) == cases


def test_offsets_are_converted_and_wall_clock_times_are_not(reader):
    same = [
        "02:30:00Z",
        "02:30z",
        "02:30:00 UTC",
        "02:30:00+00",
        "08:00:00+0530",
        "08:00:00 +05:30",
        "05:30 GMT+3",
        "2:30 AM +00:00",
    ]
    cases = {f"2026-07-11 {clock}": at("2026-07-10 23:30") for clock in same}
    cases |= {
        Typed("2026-07-10T23:30:00-04:00"): at("2026-07-11 00:30"),
        Typed("2026-07-10 23:30:00"): at("2026-07-10 23:30"),
        "2018-11-04T02:59:59Z": at("2018-11-03 23:59:59"),
        "2018-11-04T03:00:00Z": at("2018-11-04 01:00"),
        "2019-02-17T01:30:00Z": at("2019-02-16 23:30"),
        "2019-02-17T02:30:00Z": at("2019-02-16 23:30"),
        "2018-11-04 00:30:00": at("2018-11-04 00:30"),
        "1900-01-01 00:00:00-03:06:28": at("1900-01-01 00:00"),
        "1500-03-01T12:00:00Z": at("1500-03-01 08:53:32"),
        "9999-12-31T23:59:59.999999-03:00": datetime.max,
        "9999-12-31T23:00:00-05:00": INVALID,
        "0001-01-01T00:00:00Z": INVALID,
        "2026-02-30T00:00:00Z": INVALID,
    }
    assert reader.read(TIMESTAMP, cases) == cases
    assert reader.batches(TIMESTAMP, [["0001-01-01T00:00:00Z"]], NO_LOCALE) == [[datetime.min]]


@pytest.mark.parametrize(
    ("formats", "cases"),
    [
        (
            ["%m/%d/%y"],
            {
                "03/04/26": "2026-03-04",
                "3/4/69": "1969-03-04",
                "12/31/68": "2068-12-31",
                "2026-03-04": None,
                "03/04/2026": None,
            },
        ),
        (
            ["%d%m%Y"],
            {
                "10072026": "2026-07-10",
                Typed("11072026"): "2026-07-11",
                "1112026": None,
                "31022026": None,
                "01010000": None,
            },
        ),
        (["%d/%m/%Y", "%m/%d/%Y"], {"03/04/2026": "2026-04-03", "12/25/2026": "2026-12-25", "25-12-2026": None}),
        (["%d%m%y", "%y%m%d"], {"280226": "2026-02-28", "310226": "2031-02-26"}),
        (
            ["%Y-%j"],
            {"2024-366": "2024-12-31", "2026-32": "2026-02-01", "2026-366": None, "2026-000": None, "1-1": None},
        ),
        (["%b/%Y", "%B de %Y"], {"fev/2026": "2026-02-01", "Março de 2026": "2026-03-01", "xyz/2026": None}),
        (["%Y"], {"2026": "2026-01-01", "26": None, Typed("2026-03-04T10:00:00Z"): "2026-03-04 07:00"}),
        (
            ["%d.%m.%Y %I:%M %p"],
            {"10.07.2026 12:05 a.m.": "2026-07-10 00:05", "10x07x2026 12:05 AM": None, "10.07.2026": None},
        ),
        (["%Y-%m-%dT%H:%M:%S.%f%z"], {"2026-07-11T02:30:00.1234567+00:00": "2026-07-10 23:30:00.123456"}),
        (["%Y-%m-%dT%H:%M:%SZ"], {"2026-07-11T02:30:00Z": "2026-07-10 23:30"}),
        (["(%Y|%m) '%d' \\ 100%% $1 %Hh"], {"(2026|07) '10' \\ 100% $1 8h": "2026-07-10 08:00"}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_stated_formats_are_all_that_is_read(reader, formats, cases):
    expected = {text: at(moment) if moment else INVALID for text, moment in cases.items()}
    assert reader.read({**TIMESTAMP, "formats": formats}, cases) == expected


def random_moment(rng):
    year = rng.choice([rng.randint(2, 9998), rng.randint(1990, 2035)])
    return datetime(year, 1, 1) + timedelta(days=rng.randrange(366), seconds=rng.randrange(86400))


@pytest.mark.parametrize("reading", [PT_BR, EN_US], ids=["pt_BR", "en_US"])
def test_a_written_moment_reads_back(reader, reading):
    rng = random.Random(5)
    cells, days, moments = [], [], []
    for _ in range(4000):
        shown = moment = random_moment(rng)
        offset = ""
        if rng.random() < 0.3 and 1990 <= moment.year <= 2035:
            instant = moment.replace(tzinfo=UTC)
            shown = instant.astimezone(timezone(timedelta(minutes=15 * rng.randint(-48, 56))))
            moment = instant.astimezone(ZoneInfo(reading["timezone"])).replace(tzinfo=None)
            offset = rng.choice([f"{shown:%z}", shown.isoformat()[-6:]])
        month = rng.choice(MONTHS).split()[shown.month - 1]
        local = "%d/%m/Y" if reading is PT_BR else "%m/%d/Y"
        day = rng.choice(["Y-%m-%d", "Y%m%d", local, local, local.replace("/", "."), f"%d {month} Y", f"{month} %d, Y"])
        clock = rng.choice([" %H:%M:%S", " %H:%M:%S", "T%H:%M:%S.000", " %I:%M:%S %p"])
        text = shown.strftime(day.replace("Y", f"{shown.year:04}") + clock) + offset
        cells.append(rng.choice(["{}", "{}", "\t{} "]).format(text))
        days.append(shown.date())
        moments.append(moment)
    assert reader.batches(TIMESTAMP, [cells], reading) == [moments]
    assert reader.batches(DATE, [cells], reading) == [days]


@pytest.mark.parametrize("layout", ["%d/%m/%Y %H:%M:%S", "%Y%m%d%H%M%S", "%S.%M.%H %j-%Y"])
def test_a_moment_in_a_stated_format_reads_back(reader, layout):
    rng = random.Random(6)
    moments = [random_moment(rng) for _ in range(1000)]
    cells = [moment.strftime(layout.replace("%Y", f"{moment.year:04}")) for moment in moments]
    assert reader.batches({**TIMESTAMP, "formats": [layout]}, [cells]) == [moments]
    assert reader.batches({**DATE, "formats": [layout]}, [cells]) == [[moment.date() for moment in moments]]
