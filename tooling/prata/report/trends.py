"""Which plots a table gets: its volume and quality, by delivery and by scan."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from prata.control.tables import Row
from prata.report.plots import Days, Scale, Series, Tick, bars, dots, line
from prata.report.queries import ReportData
from prata.report.wording import count, percent, short
from prata.support import clock
from prata.support.language import phrase, plural

STRIP_DAYS = 30


@dataclass(frozen=True)
class Plot:
    title: str
    latest: str
    summary: str
    """For whoever cannot see it."""
    days: int
    x_ticks: Sequence[Tick]
    y_labels: Sequence[str]
    paths: Mapping[str, str]
    """By style, from back to front."""
    legend: Mapping[str, str] = field(default_factory=dict)
    dots: Sequence[tuple[float, int]] = ()


@dataclass(frozen=True)
class Strip:
    """The last days at a glance: a low mark where all checks passed, a tall one where some did not."""

    passed: str
    failed: str
    summary: str


@dataclass(frozen=True)
class Trends:
    plots: Sequence[Plot]
    strip: Strip


def draw_trends(name: str, data: ReportData) -> Trends:
    today = clock.now().date()
    minimum = data.states.get(name, {}).get("min_quality_score")
    return Trends(
        [
            *_by_delivery(data.deliveries[name], minimum, today),
            *_by_scan(data.sizes[name], data.check_days[name], today),
        ],
        _strip(data.check_days[name], today),
    )


def _by_delivery(deliveries: Sequence[Row], minimum: float | None, today: date) -> Iterator[Plot]:
    if not (records := _series(deliveries, "records")):
        return
    days = Days.around(records, today)
    legend = {"whole": phrase("valid"), "bad": phrase("quarantined")}
    yield _bar_plot(phrase("Records delivered"), records, _series(deliveries, "quarantined"), legend, days, today)
    if scores := _series(deliveries, "score"):
        yield _score_plot(scores, minimum, days, today)


def _by_scan(size_rows: Sequence[Row], check_rows: Sequence[Row], today: date) -> Iterator[Plot]:
    sizes, checks = _series(size_rows, "filas"), _series(check_rows, "checks")
    if sizes:
        yield _bar_plot(phrase("Rows in the table"), sizes, {}, {}, Days.around(sizes, today), today)
    if checks:
        legend = {"whole": phrase("passed"), "bad": phrase("did not pass")}
        yield _bar_plot(
            phrase("Checks run"), checks, _series(check_rows, "failing"), legend, Days.around(checks, today), today
        )


def _bar_plot(title: str, whole: Series, bad: Series, legend: Mapping[str, str], days: Days, today: date) -> Plot:
    scale = Scale.from_zero(max(whole.values()))
    lowest, highest = (count(int(end(whole.values()))) for end in (min, max))
    return Plot(
        title,
        count(int(whole[max(whole)])),
        _summary(title, whole, lowest, highest),
        days.length,
        days.ticks(today),
        [short(mark) for mark in scale.marks],
        {"whole": bars(whole, days, scale), "bad": bars(bad, days, scale)},
        legend,
    )


def _score_plot(scores: Series, minimum: float | None, days: Days, today: date) -> Plot:
    lowest, highest = min(scores.values()), max(scores.values())
    scale = Scale.up_to_hundred(min(lowest, minimum or 100))
    title = phrase("Quality score")
    return Plot(
        title,
        percent(scores[max(scores)]),
        _summary(title, scores, percent(lowest), percent(highest)),
        days.length,
        days.ticks(today),
        [percent(mark) for mark in scale.marks],
        {"limit": f"M0 {scale.height(minimum)}H{days.length}" if minimum else "", "line": line(scores, days, scale)},
        {"line": phrase("valid records")} | ({"limit": phrase("minimum {share}%", share=minimum)} if minimum else {}),
        dots(scores, days, scale),
    )


def _summary(title: str, series: Series, lowest: str, highest: str) -> str:
    return phrase(
        "{title}, {first} to {last}: between {lowest} and {highest}",
        title=title,
        first=min(series),
        last=max(series),
        lowest=lowest,
        highest=highest,
    )


def _strip(check_rows: Sequence[Row], today: date) -> Strip:
    days, scale = Days(today - timedelta(days=STRIP_DAYS - 1), STRIP_DAYS), Scale(0, 100)
    recent = [row for row in check_rows if days.first <= row["dia"] <= today]
    passed = {row["dia"]: 45 for row in recent if not row["failing"]}
    failed = {row["dia"]: 100 for row in recent if row["failing"]}
    summary = phrase(
        "Checked on {checked} of the last {days} days, with incidents on {failed}",
        checked=len(recent),
        days=STRIP_DAYS,
        failed=plural("{n} day", "{n} days", len(failed)),
    )
    return Strip(bars(passed, days, scale), bars(failed, days, scale), summary)


def _series(rows: Sequence[Row], column: str) -> dict[date, float]:
    return {row["dia"]: float(row[column]) for row in rows if row[column] is not None}
