"""Calls the project's macros in process and returns their results. It parses no model and writes no log or artifact."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prata.dbt.process import hosting_dbt
from prata.engines.base import QueryError, without_jvm_stack
from prata.project import Project
from prata.support.errors import UsageError


class Macros:
    """One dbt connection, so what a macro stages is there for the next call."""

    def __init__(self, adapter: Any) -> None:
        self._adapter = adapter

    def call(self, macro: str, /, **arguments: object) -> Any:
        from dbt_common.exceptions import DbtRuntimeError

        try:
            return self._adapter.execute_macro(macro, kwargs=arguments)
        except DbtRuntimeError as error:
            raise QueryError(without_jvm_stack(str(error.msg))) from None
        except Exception as error:
            if type(error).__module__.startswith("pyspark."):  # dbt-spark lets some through as they are.
                raise QueryError(without_jvm_stack(str(error))) from None
            raise

    def fetch(self, sql: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.call("prata_fetch", sql=sql)
        return rows


@contextmanager
def open_macros(project: Project) -> Iterator[Macros]:
    from dbt.adapters.factory import adapter_management

    with hosting_dbt(project), adapter_management():
        adapter = _load_adapter(project)
        with adapter.connection_named("prata"):
            macros = Macros(adapter)
            try:
                yield macros
            finally:
                macros.call("prata_drop_staged")


def _load_adapter(project: Project) -> Any:
    from dbt.adapters.factory import get_adapter, register_adapter
    from dbt.config.runtime import RuntimeConfig
    from dbt.context.providers import generate_runtime_macro_context
    from dbt.contracts.graph.manifest import Manifest
    from dbt.flags import set_from_args
    from dbt.mp_context import get_mp_context
    from dbt.parser.manifest import ManifestLoader
    from dbt_common.context import set_invocation_context
    from dbt_common.events.event_manager_client import cleanup_event_logger
    from dbt_common.exceptions import DbtRuntimeError

    folders = {"project_dir": str(project.root), "profiles_dir": str(project.profiles_dir)}
    arguments = Namespace(**folders, profile=None, target=project.target, threads=1, vars={})
    set_invocation_context(os.environ)
    set_from_args(arguments, None)
    cleanup_event_logger()
    try:
        config = RuntimeConfig.from_args(arguments)
        register_adapter(config, get_mp_context())
        adapter: Any = get_adapter(config)
        adapter.set_macro_context_generator(generate_runtime_macro_context)
        macros = ManifestLoader.load_macros(config, adapter.connections.set_query_header).macros
        adapter.set_macro_resolver(
            Manifest(macros=macros, metadata=config.get_metadata())
        )  # env_var() needs a full one.
    except DbtRuntimeError as error:
        raise UsageError(f"dbt cannot read the project: {error}") from None
    return adapter
