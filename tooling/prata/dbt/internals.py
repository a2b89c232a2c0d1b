"""All that prata uses of dbt beyond its documented interface. tests/engines/test_dbt_internals.py checks each use.

No other module imports dbt, but for the plugins of `prata.warehouse`. Imports are late, as dbt takes seconds to load.
The macros also rely on these, which dbt's Jinja reference does not promise:

- `graph` is one dict for all threads, and `model` one dict for all the macros of a node. Both can be written to.
- `store_raw_result` gives a materialization its result, and `render` turns a hook into SQL.
- `flags.EMPTY`, and `sample` in `invocation_args_dict`.
- The nodes of `graph` have the fields that they have in manifest.json, and a result's `timing` is in UTC.
- `adapter.execute`, and dbt-duckdb's `adapter.is_ducklake`.
"""

import gc
import importlib
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from prata.engines.base import QueryError, without_jvm_stack
from prata.engines.duckdb.file_lock import holder_of_file
from prata.project import Project
from prata.support.errors import DataError, RetryableError, UsageError


def import_dbt() -> None:
    """What every command of dbt's on DuckDB needs. For a process that runs nothing else: it changes global settings."""
    from mashumaro.config import BaseConfig

    BaseConfig.lazy_compilation = True  # Most of dbt's classes ask for it, and the others take a fifth of the time.
    gc.disable()
    import_for("duckdb")
    gc.freeze()
    gc.enable()


def import_for(adapter: str) -> None:
    for module in ("dbt.cli.main", "dbt.task.build", f"dbt.adapters.{adapter}"):
        importlib.import_module(module)


def invoke(arguments: Sequence[str], on_start: Callable[[str], None] | None = None) -> Any:
    """Runs a command. The runner is public; its events, its result and the kinds of its errors are not."""
    from dbt.cli.main import dbtRunner
    from dbt.exceptions import ParsingError
    from dbt_common.exceptions import CompilationError, DbtConfigError, DbtValidationError

    def on_event(event: Any) -> None:
        if on_start and event.info.name == "LogStartLine" and event.data.node_info.resource_type != "test":
            on_start(event.data.node_info.node_name)

    outcome = dbtRunner(callbacks=[on_event]).invoke(list(arguments))
    error = outcome.exception
    if error is None:
        return outcome.result
    if not isinstance(error, Exception):
        raise error
    if holder_of_file(error):
        raise RetryableError(f"Another program took the warehouse just now; run again. {error}")
    if isinstance(error, CompilationError | DbtConfigError | DbtValidationError | ParsingError):
        raise UsageError(f"dbt cannot read the project: {error}")
    raise DataError(f"dbt stopped: {error}\nIts log, dbt.log, is in logs/ or in the `log-path` that you set.")


def node_results(build: Any) -> Iterator[dict[str, Any]]:
    """Of what `invoke` returns for `dbt build`."""
    for result in build.results:
        yield {
            "name": result.node.name,
            "kind": str(result.node.resource_type),
            "status": str(result.status),
            "message": without_jvm_stack(result.message or ""),
            "file": result.node.original_file_path,
            "tags": tuple(result.node.tags),
            "parents": tuple(parent.rpartition(".")[2] for parent in result.node.depends_on_nodes),
        }


@contextmanager
def connected_adapter(project: Project) -> Iterator[Any]:
    """An adapter that knows the project's macros, and none of its models."""
    from dbt.adapters.factory import adapter_management, get_adapter, register_adapter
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
    arguments = Namespace(**folders, profile=project.profile_name, target=project.target, threads=1, vars={})
    with adapter_management():
        set_invocation_context(os.environ)
        set_from_args(arguments, None)
        cleanup_event_logger()
        try:
            config = RuntimeConfig.from_args(arguments)
            register_adapter(config, get_mp_context())
            adapter: Any = get_adapter(config)
            adapter.set_macro_context_generator(generate_runtime_macro_context)
            macros = ManifestLoader.load_macros(config, adapter.connections.set_query_header).macros
            # env_var() needs a full manifest.
            adapter.set_macro_resolver(Manifest(macros=macros, metadata=config.get_metadata()))
        except DbtRuntimeError as error:
            raise UsageError(f"dbt cannot read the project: {error}") from None
        with adapter.connection_named("prata"):
            yield adapter


def call_macro(adapter: Any, macro: str, arguments: Mapping[str, object]) -> Any:
    from dbt_common.exceptions import DbtRuntimeError

    try:
        return adapter.execute_macro(macro, kwargs=arguments)
    except DbtRuntimeError as error:
        raise QueryError(without_jvm_stack(str(error.msg))) from None
    except Exception as error:
        if type(error).__module__.startswith("pyspark."):  # dbt-spark lets some through as they are.
            raise QueryError(without_jvm_stack(str(error))) from None
        raise


def close_duckdb() -> None:
    """dbt-duckdb would hold the file until the process ends."""
    if connections := sys.modules.get("dbt.adapters.duckdb.connections"):
        connections.DuckDBConnectionManager.close_all_connections()


def close_log() -> None:
    """dbt would hold that too, and Windows can neither replace nor remove a file that is open."""
    for handler in logging.getLogger("file_log").handlers:
        handler.close()


def jinja_environment() -> Any:
    """The class whose `parse` and `compile` dbt calls for each macro."""
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    return MacroFuzzEnvironment
