"""Soda's data source `type: prata`: the warehouse of the project's dbt target, with its history kept in `meta`."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from soda.execution.data_source import DataSource

from prata.engines.base import QueryError
from prata.generate.checks import GENERATED_CHECKS_FOLDER
from prata.quality.alerts import raise_alerts
from prata.quality.missing import note_gaps
from prata.quality.privacy import without_values
from prata.quality.sodacl.context import ScanContext, open_context
from prata.quality.sodacl.dialect import AGGREGATES, DIALECTS, Dialect, is_same_type
from prata.quality.sodacl.execution import CheckRun
from prata.quality.sodacl.files import project_path
from prata.quality.sodacl.internals import files_of
from prata.quality.webhook import send_alerts


class _Cursor:
    """As much of a DB-API connection and cursor as Soda uses."""

    def __init__(self, context: ScanContext) -> None:
        self._context = context
        self._rows: list[tuple[Any, ...]] = []
        self.description: list[tuple[str, str]] = []

    def cursor(self) -> "_Cursor":
        return _Cursor(self._context)

    def execute(self, sql: str) -> None:
        context = self._context
        try:
            if re.search(r"\bbronze\W?\.", sql, re.IGNORECASE):
                context.warehouse.attach_bronze(context.project, context.inventory.contracted, sql)
            table = context.warehouse.query(sql)
        except QueryError as error:
            raise QueryError(without_values(str(error))) from None
        self._rows, self.description = list(table.rows), [(name, "") for name in table.columns]

    def fetchone(self) -> tuple[Any, ...] | None:
        return self._rows.pop(0) if self._rows else None

    def fetchmany(self, size: int) -> list[tuple[Any, ...]]:
        rows, self._rows = self._rows[:size], self._rows[size:]
        return rows

    def close(self) -> None:
        self._rows = []


class PrataDataSource(DataSource):  # type: ignore[misc]
    TYPE = "prata"
    _context: ScanContext
    _dialect: Dialect

    def connect(self) -> None:
        """Waits for `create_data_source_scan`, which knows the check files and so the project."""

    def safe_connection_data(self) -> list[str]:
        return [self.TYPE]

    def create_data_source_scan(self, scan: Any, data_source_scan_cfg: Any) -> CheckRun:
        opened = ExitStack()
        lent = self.data_source_properties.get("context")  # `prata scan` has the warehouse open already.
        self._context = lent or opened.enter_context(open_context(files_of(scan)))
        self._dialect = DIALECTS[self._context.warehouse.engine]
        self.connection = _Cursor(self._context)
        run = self.data_source_scan = CheckRun(scan, data_source_scan_cfg, self, self._context)
        all_parsed = not scan.has_error_logs()

        def finish() -> None:
            with opened:
                if not lent and run.checks is not None:
                    self._store(run, files_of(scan) if all_parsed else ())

        run.end_with(finish)
        return run

    def _store(self, run: CheckRun, files: Sequence[str]) -> None:
        """A plain scan speaks only for the files that it was given, and for those that are gone."""
        root, warehouse = self._context.project.root, self._context.warehouse
        scanned = {project_path(root, file) for file in files}

        def is_gone(file: str) -> bool:
            return not file.startswith(GENERATED_CHECKS_FOLDER) and not (root / file).exists()

        run.store(lambda result: result.origen in scanned or is_gone(result.origen))
        self.logs.info("The results are in the warehouse's schema `meta`.")
        gaps = note_gaps(self._context.project, warehouse, self._context.inventory.contracted)
        language = self._context.project.language
        raise_alerts(warehouse, self._context.inventory, {}, self._context.now, gaps, language)
        if unsent := send_alerts(warehouse, language):
            self.logs.warning(unsent)

    def rollback(self) -> None:
        """No transaction is open while Soda reads."""

    def qualified_table_name(self, table_name: str) -> str:
        parts = self._context.inventory.resolve(table_name).split(".")
        return ".".join(map(self._context.warehouse.quote, parts))

    def sql_get_table_columns(self, table_name: str, **_: Any) -> str:
        return f"describe {self.qualified_table_name(table_name)}"

    def get_table_names(self, include_tables: Sequence[str], exclude_tables: Sequence[str], **_: Any) -> list[str]:
        """For `for each dataset`: the assets whose `schema.table`, or bare name, is LIKE a pattern."""

        def matches(table: str, patterns: Sequence[str]) -> bool:
            expressions = (re.escape(pattern).replace("%", ".*").replace("_", ".") for pattern in patterns)
            return any(re.fullmatch(rf"(.*\.)?{each}", table, re.IGNORECASE) for each in expressions)

        assets = sorted(self._context.inventory.owners)
        return [table for table in assets if matches(table, include_tables) and not matches(table, exclude_tables)]

    def get_max_aggregation_fields(self) -> int:
        return 250

    def get_metric_sql_aggregation_expression(self, metric_name: str, metric_args: Any, expr: str) -> Any:
        if metric_name == "percentile":
            fraction = metric_args[1] if metric_args and len(metric_args) > 1 else 0.5
            return f"{self._dialect.percentile}({expr}, {fraction})"
        if metric_name in AGGREGATES:
            return f"{metric_name}({expr})"
        return super().get_metric_sql_aggregation_expression(metric_name, metric_args, expr)

    def is_same_type_in_schema_check(self, expected_type: str, actual_type: str) -> bool:
        return is_same_type(expected_type, actual_type)

    def expr_regexp_like(self, expr: str, regex_pattern: str) -> str:
        return f"{self._dialect.matches}(cast({expr} as string), '{regex_pattern}')"

    def escape_string(self, value: str) -> str:
        return self._dialect.escape(value)

    def escape_regex(self, value: str) -> str:
        return self._dialect.escape(value)

    def cast_text_to_number(self, column_name: str, validity_format: str) -> str:
        digits = f"regexp_replace({column_name}, '[^-0-9.,]', ''{self._dialect.replace_all_flag})"
        return f"cast(nullif(replace({digits}, ',', '.'), '') as double)"
