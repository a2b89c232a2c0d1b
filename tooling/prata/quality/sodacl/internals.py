"""Every import of Soda, private name and patch. tests/quality/test_soda_internals.py fails when one of them changes."""

import functools
import inspect
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from soda.common.config_helper import ConfigHelper
from soda.common.undefined_instance import undefined
from soda.execution.check_outcome import CheckOutcome as CheckOutcome
from soda.execution.data_source_scan import DataSourceScan
from soda.execution.query.aggregation_query import AggregationQuery
from soda.execution.query.user_defined_failed_rows_query import UserDefinedFailedRowsQuery
from soda.sampler.default_sampler import DefaultSampler
from soda.sodacl.metric_check_cfg import MetricCheckCfg
from soda.sodacl.sodacl_cfg import SodaCLCfg
from soda.sodacl.sodacl_parser import SodaCLParser

from prata.generate.checks import SODA_DATA_SOURCE
from prata.quality.meta import digest
from prata.quality.sodacl.fast_yaml import load_plain
from prata.quality.sodacl.parsed import Parsed, ParsedCheck, ParseError
from prata.support import clock

# Soda works this signature out seventeen times for each check.
MetricCheckCfg.__init__.__signature__ = inspect.signature(MetricCheckCfg.__init__)


def empty_config() -> Any:
    """For parsing with no scan to run."""
    return SodaCLCfg(SimpleNamespace(_variables={"NOW": clock.now().isoformat()}))


def parse_sodacl(config: Any, text: str, file: str) -> Parsed:
    """Adds the checks to Soda's `config`. Nothing is logged or raised."""
    parser = _Parser(config, file)
    try:
        parser.parse_sodacl_yaml_str(text)
    except Exception:  # Soda takes the shape of its input on trust.
        parser.error("this does not have the shape of SodaCL. Start a section with `checks for schema.table:`.")
    return parser.parsed


class _Parser(SodaCLParser):  # type: ignore[misc]
    """It is its own log, as Soda logs most errors with no place."""

    location: Any

    def __init__(self, config: Any, file: str) -> None:
        super().__init__(sodacl_cfg=config, logs=self, file_path=file, data_source_name=SODA_DATA_SOURCE)
        self.parsed = Parsed()
        self._check: str | None = None

    def error(self, message: str, *_: Any, location: Any = None, exception: Any = None, **__: Any) -> None:
        mark = getattr(exception, "problem_mark", None)
        line = mark.line + 1 if mark else (location or self.location).line or 1
        cause = f": {exception.problem}" if getattr(exception, "problem", None) else ""
        if all(error.line != line for error in self.parsed.errors):
            self.parsed.errors.append(ParseError(line, message + cause, self._check))

    def warning(self, message: str, **details: Any) -> None:
        if "Skipping" in message or "Invalid" in message:
            self.error(message, **details)

    def info(self, message: str, **_: Any) -> None:
        if "will be ignored" in message:
            self.error("a check's settings stand level with the check, and would be ignored. Indent them further.")

    def log_message_present(self, _: str) -> bool:
        return False

    def _parse_yaml_str(self, text: str) -> Any:
        content = load_plain(text)
        if content is None:
            content = super()._parse_yaml_str(text)
        self.path_stack.set_antlr_collection_in_file_path_element(content)
        if content:
            self.parsed.headers = {str(header): content.lc.key(header)[0] + 1 for header in content}
        return content

    def _SodaCLParser__parse_check_configuration(self, item: Any) -> Any:
        if isinstance(item, dict) and item and not isinstance(next(iter(item.values())), dict):
            self.error(f"`{next(iter(item))}:` needs settings under it, indented further. Add them or drop the colon.")
            return None, None
        return super()._SodaCLParser__parse_check_configuration(item)

    def _SodaCLParser__parse_table_check_str(self, header: str, check: str, settings: Any) -> Any:
        return self._one_check(super()._SodaCLParser__parse_table_check_str, header, check, settings)

    def _SodaCLParser__parse_data_source_check_str(self, header: str, check: str, settings: Any) -> Any:
        return self._one_check(super()._SodaCLParser__parse_data_source_check_str, header, check, settings)

    def _one_check(self, parse: Any, header: str, check: str, settings: Any) -> Any:
        """One broken check must not hide the problems of the next."""
        location, depth, outer = self.location, len(self.path_stack.path_elements), self._check
        self._check = str(check)
        try:
            config = parse(header, check, settings)
        except Exception as error:
            config = None
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else "a value of the wrong kind"
            self.error(f"Soda cannot read the settings of `{check}` ({cause}). Check each of them.", location=location)
        del self.path_stack.path_elements[depth:]
        self.location, self._check = location, outer
        if config is not None and outer is None:
            table = re.fullmatch(r"checks for (.+?)(?: \[.*\])?", header)
            self.parsed.checks.append(ParsedCheck(location.line or 1, table[1] if table else None, config))
        return config


def new_scan() -> tuple[Any, Any]:
    """A scan, and the config that its checks are to be parsed into."""
    # Soda decides on its usage statistics as it is imported.
    ConfigHelper.get_instance(str(Path(__file__).with_name("no_statistics.yml")))
    from soda.scan import Scan

    with _silenced():
        scan = Scan()
    scan.set_data_source_name(SODA_DATA_SOURCE)
    scan.build_scan_results = dict  # A report that nobody reads, and slow to build.
    return scan, scan._sodacl_cfg


def execute(scan: Any, properties: Mapping[str, Any]) -> Any:
    """Returns what the data source made in `create_data_source_scan`, if Soda got so far."""
    scan._configuration.data_source_properties_by_name[SODA_DATA_SOURCE] = properties
    scan._sodacl_cfg.get_or_create_data_source_scan_cfgs(SODA_DATA_SOURCE)
    with _silenced():
        scan.execute()
    return next(iter(scan._data_source_scans), None)


def files_of(scan: Any) -> list[str]:
    return sorted(scan._file_paths)


@contextmanager
def _silenced() -> Iterator[None]:
    logger = logging.getLogger("soda")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


class SourceScan(DataSourceScan):  # type: ignore[misc]
    """Soda's part in a run on the warehouse. A subclass gives `execute_queries`."""

    def __init__(self, scan: Any, config: Any, data_source: Any, now: datetime) -> None:
        super().__init__(scan, config, data_source)
        # The name is part of each metric's identity, and both ways in share one history.
        scan._scan_definition_name = "prata"
        if scan._variables["NOW"] == scan._scan_start_timestamp.isoformat():
            scan._variables["NOW"] = now.replace(tzinfo=UTC).isoformat()

    def resolve_metric(self, metric: Any) -> Any:
        """Soda would give two hand-written metrics of one name the same value, whatever their SQL."""
        if sql := getattr(metric, "aggregation", None) or getattr(metric, "query", None):
            metric.identity += digest(str(sql))
        return super().resolve_metric(metric)

    def run(self, *_: Any) -> None:
        """Soda's profiles and samples are for its cloud, and would fetch personal values."""

    @property
    def all_checks(self) -> Any:
        """Soda's own list, of every data source. A `group by` check adds one to it for each group."""
        return self.scan._checks

    def end_with(self, on_end: Callable[[], None]) -> None:
        """Soda's last call is the one to its cloud."""
        configuration = self.scan._configuration
        configuration.soda_cloud = _LocalCloud(self.scan, on_end)
        configuration.sampler = DefaultSampler()
        configuration.sampler.logs = self.data_source.logs


def judge_through(check: Any, judge: Callable[[Any, Callable[..., None], Mapping[str, Any]], None]) -> None:
    """`judge` is given the check, Soda's own way to evaluate it, and its metrics."""
    evaluate = check.evaluate
    check.evaluate = lambda metrics, _: judge(check, evaluate, metrics)
    if type(check).__name__ == "UserDefinedFailedRowsExpressionCheck":
        check.get_failed_rows_sql = lambda: "select 1 as no_sample"


def withhold_value(check: Any) -> None:
    check.get_log_diagnostic_lines = lambda: ["the value is withheld: it may be personal"]
    check.get_cloud_diagnostics_dict = dict


def _is_not_about_sending(record: logging.LogRecord) -> bool:
    """Soda would say that it is sending the results to its cloud, and it is not."""
    return not str(record.msg).endswith(("Sending results to Soda Cloud", "Soda Cloud Trace ID not available."))


class _Anything:
    def __contains__(self, _: object) -> bool:
        return True


class _LocalCloud:
    """What Soda asks of its cloud. History is handed to each check as it is judged, so none is given here."""

    def __init__(self, scan: Any, on_end: Callable[[], None]) -> None:
        self.soda_cloud_trace_ids: dict[str, str] = {}
        logging.getLogger("soda.scan").addFilter(_is_not_about_sending)
        self._scan, self._on_end = scan, on_end

    def is_samples_disabled(self) -> bool:
        return True

    def get_historic_data(self, _: Any) -> dict[str, Any]:
        return {}

    def get_check_attributes_schema(self) -> list[dict[str, Any]]:
        return self._any_attribute

    @functools.cached_property
    def _any_attribute(self) -> list[dict[str, Any]]:
        settings = (check.check_cfg.source_configurations or {} for check in self._scan._checks)
        names = {self._scan.jinja_resolve(name) for each in settings for name in each.get("attributes", {})}
        return [{"name": name, "type": "checkbox", "allowedValues": _Anything()} for name in names]

    def send_scan_results(self, _: Any) -> None:
        self._on_end()


def measured_metrics(check: Any) -> Iterator[Any]:
    """A percentage is not measured, but the two counts behind it are."""
    for metric in check.metrics.values():
        formula = getattr(metric, "derived_formula", None)
        yield from formula.metric_dependencies.values() if formula else [metric]


def measure(source_scan: Any, checks: Sequence[Any]) -> dict[str, str]:
    """Sets the value of the checks' metrics. Returns why each of the others has none, by its identity.

    A query that fails takes no other metric with it, and none fetches rows."""
    wanted = {metric.identity: metric for check in checks for metric in measured_metrics(check)}
    for metric in wanted.values():
        metric.samples_limit = 0
    partitions = [partition for table in source_scan.tables.values() for partition in table.partitions.values()]
    failures: dict[str, str] = {}
    for query in [*(query for partition in partitions for query in partition.collect_queries()), *source_scan.queries]:
        if isinstance(query, AggregationQuery):
            pairs = zip(query.select_expressions, query.metrics, strict=True)
            failures |= _aggregate(query.partition, [pair for pair in pairs if pair[1].identity in wanted])
        elif query.metric.identity in wanted and (cause := _run(query)):
            failures[query.metric.identity] = cause
    unmeasured = {name: "Soda cannot measure this metric" for name, each in wanted.items() if each.value is undefined}
    return unmeasured | failures


def _aggregate(partition: Any, pairs: Sequence[tuple[str, Any]]) -> dict[str, str]:
    """All in one pass over the table; halved for as long as it fails."""
    if not pairs:
        return {}
    query = AggregationQuery(partition, 0)
    for expression, metric in pairs:
        query.add_metric(expression, metric)
    cause = _run(query)
    if cause is None:
        return {}
    if half := len(pairs) // 2:
        return _aggregate(partition, pairs[:half]) | _aggregate(partition, pairs[half:])
    return {pairs[0][1].identity: cause}


def _run(query: Any) -> str | None:
    query.samples_limit = 0
    try:
        if isinstance(query, UserDefinedFailedRowsQuery):
            query.sql = f"select count(*) from (\n{query.sql.rstrip().rstrip(';')}\n) failed_rows"
            query.fetchone()
            query.metric.set_value(query.row[0])
        else:
            query.execute()
    except (TypeError, ValueError):  # Soda reads on after a failed query; and this error would quote the value.
        return str(query.exception or "the query does not give a number")
    if query.exception:
        return str(query.exception)
    if hasattr(query, "metric") and query.metric.value is undefined:
        query.metric.set_value(None)
    return None
