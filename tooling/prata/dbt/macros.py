"""Calls the project's macros in process and returns their results. It parses no model and writes no log or artifact."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prata.dbt import internals
from prata.dbt.process import hosting_dbt
from prata.project import Project


class Macros:
    """One dbt connection, so what a macro stages is there for the next call."""

    def __init__(self, adapter: Any) -> None:
        self._adapter = adapter

    def call(self, macro: str, /, **arguments: object) -> Any:
        return internals.call_macro(self._adapter, macro, arguments)

    def fetch(self, sql: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.call("prata_fetch", sql=sql)
        return rows


@contextmanager
def open_macros(project: Project) -> Iterator[Macros]:
    with hosting_dbt(project), internals.connected_adapter(project) as adapter:
        macros = Macros(adapter)
        try:
            yield macros
        finally:
            macros.call("prata_drop_staged")
