"""What to tell the author of SodaCL that is wrong, or that is valid and does not do what it seems to."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from prata.contract.suggest import suggestion
from prata.quality.results import DIMENSIONS
from prata.quality.sodacl.dialect import AGGREGATES
from prata.quality.sodacl.parsed import Parsed, ParseError, has_freshness_threshold

Finding = tuple[int, str, Literal["error", "warning"]]

_METRICS = (
    *("row_count", "missing_count", "missing_percent", "invalid_count", "invalid_percent", "valid_count"),
    *("duplicate_count", "duplicate_percent", "min", "max", "avg", "sum", "min_length", "max_length", "avg_length"),
    *("freshness", *AGGREGATES),
)
_CHANGE_IN_DAYS = re.compile(
    r"change (avg|min|max) (?:last )?(\d+) ?d (percent )?for (.+?)(?: <=? \+?([\d.]+) ?(%)?)?$"
)
_RESERVED_COLUMN = re.compile(
    r"(?<=[(,]) ?(d|h|m|for|and|between|not|in|warn|fail|pass|change|last|percent|filter|"
    r"default|with|must|values)(?=[,)])"
)
_IGNORED_SECTIONS = ("profile columns", "discover ", "sample ", "automated monitoring")
_NEEDS_SODA_SCIENTIFIC = ("Anomaly", "Distribution")


def findings(parsed: Parsed) -> Iterator[Finding]:
    for error in parsed.errors:
        yield error.line, _explained(error), "error"
    for header, line in parsed.headers.items():
        if header.startswith(_IGNORED_SECTIONS):
            yield (
                line,
                f"`{header}` needs Soda Cloud and is ignored. `prata scan` fills meta.perfil instead.",
                "warning",
            )
        elif header.startswith("for each column"):
            yield line, "Soda Core cannot run `for each column`. Write a check for each column.", "error"
    has_column_settings = any(header.startswith("configurations for") for header in parsed.headers)
    for check in parsed.checks:
        for message in _errors(check.config):
            yield check.line, f"`{check.config.source_line}` {message}", "error"
        for message in _warnings(check.config, has_column_settings):
            yield check.line, f"`{check.config.source_line}` {message}", "warning"


def attributes(config: Any) -> dict[str, Any]:
    found = (config.source_configurations or {}).get("attributes")
    return dict(found) if isinstance(found, dict) else {}


def _explained(error: ParseError) -> str:
    check = error.check
    if error.message.startswith("YAML syntax error"):
        return f"{error.message}. Check the indentation, the quotes and that no key stands twice."
    if error.message.startswith("Invalid section header"):
        return f"{error.message}. Write `checks for schema.table:`."
    if check is None or not error.message.startswith("Invalid check "):
        return error.message
    if found := _CHANGE_IN_DAYS.match(check):
        aggregate, days, percent, metric, limit, sign = found.groups()
        kind = " percent" if percent or sign else ""
        bounds = f" between -{limit} and {limit}" if limit else ""
        return f"`{check}` is not valid SodaCL. Write `change {aggregate} last {days}{kind} for {metric}{bounds}`."
    if (quoted := _RESERVED_COLUMN.sub(r'"\1"', check)) != check:
        return f"`{check}` is not valid SodaCL: the column's name is one of its words. Write `{quoted}`."
    cause = error.message.partition(f'"{check}": ')[2].partition(" expecting {")[0]
    return f"`{check}` is not valid SodaCL ({cause}). Write it like `missing_count(email) = 0`, with single spaces."


def _errors(config: Any) -> Iterator[str]:
    kind, metric = type(config).__name__, getattr(config, "metric_name", None)
    if not isinstance((config.source_configurations or {}).get("attributes", {}), dict):
        yield "has `attributes` that are not a map. Write `attributes: {owner: Finance}`."
    if not isinstance(attributes(config).get("blocking", True), bool):
        yield "has a `blocking` that is neither true nor false. Write `blocking: false`, without quotes."
    if kind.startswith(_NEEDS_SODA_SCIENTIFIC):
        yield "needs Soda's scientific package. Use `change avg last 7 percent for …` instead."
    elif kind == "FreshnessCheckCfg" and not has_freshness_threshold(config):
        yield "could never fail. Give the age as `< 2d` or `warn: when > 1d12h`, in d, h and m."
    elif metric and not (config.metric_query or config.metric_expression):
        if metric not in _METRICS:
            yield f"has no such metric. {suggestion(metric, _METRICS, f'Define it under `{metric} query:`.')}"
        elif metric != "row_count" and not config.metric_args:
            yield f"names no column. Write `{metric}(column)`."


def _warnings(config: Any, has_column_settings: bool) -> Iterator[str]:
    settings = config.source_configurations or {}
    metric, change = getattr(config, "metric_name", ""), getattr(config, "change_over_time_cfg", None)
    thresholds = [each for level in ("fail", "warn") if (each := getattr(config, f"{level}_threshold_cfg", None))]
    written = [config.source_line, *(str(settings.get(level, "")) for level in ("fail", "warn"))]
    says_percent = any(re.search(r"\d ?%", text) for text in written)
    limit = found[1] if (found := re.search(r"([\d.]+) ?%?\s*$", " ".join(written))) else "25"
    if change:
        head, _, rest = config.source_line.partition(" for ")
        measured = re.sub(r" (?:[<>=!]|between |not ).*", "", rest)
        better = f"`{head.removesuffix(' percent')} percent for {measured} between -{limit} and {limit}`"
        if says_percent and not change.percent and not metric.endswith("_percent"):
            yield f"ignores the `%`: it compares the difference itself. Write {better}."
        elif change.percent and thresholds and all(each.lt is None and each.lte is None for each in thresholds):
            yield f"passes any drop, even to nothing. Write {better}."
    elif says_percent and metric.endswith("_count"):
        counterpart = metric.replace("_count", "_percent")
        yield "ignores the `%`: it compares a count." + (f" Use `{counterpart}`." if counterpart in _METRICS else "")
    if metric in ("invalid_count", "invalid_percent") and not (config.missing_and_valid_cfg or has_column_settings):
        yield "is always zero: nothing says what is valid. Add `valid values`, `valid format` or `valid regex`."
    if "dimension" in (declared := attributes(config)) and declared["dimension"] not in DIMENSIONS:
        yield f"has an unknown dimension. {suggestion(str(declared['dimension']), DIMENSIONS)}"
