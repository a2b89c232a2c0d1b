"""`dbt build`, in process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prata.errors import DataError, RetryableError, UsageError
from prata.project import Project
from prata.warehouse.dbt_process import hosting_dbt


@dataclass(frozen=True)
class NodeResult:
    name: str
    kind: str
    """dbt's resource type: model, test, seed…"""
    status: str
    message: str
    file: str
    tags: tuple[str, ...]

    @property
    def failed(self) -> bool:
        return self.status in ("error", "fail", "runtime error")


def dbt_build(
    project: Project, select: Sequence[str] = (), exclude: Sequence[str] = (), show_log: bool = False
) -> tuple[NodeResult, ...]:
    """dbt's log goes to logs/dbt.log, and to the terminal only when asked for."""
    from dbt.cli.main import dbtRunner

    def report_progress(event: Any) -> None:
        if event.info.name == "LogStartLine" and event.data.node_info.resource_type != "test":
            project.progress(f"building {event.data.node_info.node_name}")

    arguments = ["build", "--project-dir", str(project.root), "--profiles-dir", str(project.profiles_dir)]
    arguments += ["--target", project.target, "--log-level", "info" if show_log else "none"]
    arguments += ["--log-level-file", "debug"]
    if select:
        arguments += ["--select", *select]
    if exclude:
        # Without "empty", excluding a model would also exclude the tests that users wrote for it.
        arguments += ["--exclude", *exclude, "--indirect-selection", "empty"]
    with hosting_dbt(project):
        outcome = dbtRunner(callbacks=[] if show_log else [report_progress]).invoke(arguments)
    if outcome.exception:
        raise _explained(outcome.exception)
    run: Any = outcome.result
    return tuple(
        NodeResult(
            result.node.name,
            str(result.node.resource_type),
            str(result.status),
            result.message or "",
            result.node.original_file_path,
            tuple(result.node.tags),
        )
        for result in run.results
    )


def _explained(error: BaseException) -> BaseException:
    from dbt.exceptions import ParsingError
    from dbt_common.exceptions import CompilationError, DbtConfigError, DbtValidationError

    if not isinstance(error, Exception):
        return error
    if "Could not set lock" in str(error):
        return RetryableError(f"Another program took the warehouse just now; run again. {error}")
    if isinstance(error, CompilationError | DbtConfigError | DbtValidationError | ParsingError):
        return UsageError(f"dbt cannot read the project: {error}")
    return DataError(f"dbt stopped: {error}\nIts log is in logs/dbt.log.")
