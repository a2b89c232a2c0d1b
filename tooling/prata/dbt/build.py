"""dbt's own commands, in process."""

import functools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from prata.dbt.process import hosting_dbt
from prata.engines.base import without_jvm_stack
from prata.project import Project
from prata.support.errors import DataError, RetryableError, UsageError


@dataclass(frozen=True)
class NodeResult:
    name: str
    kind: str
    """dbt's resource type: model, test, seed…"""
    status: str
    message: str
    file: str
    tags: tuple[str, ...]
    parents: tuple[str, ...]
    """The names of the nodes that it reads."""

    @property
    def failed(self) -> bool:
        return self.status in ("error", "fail", "runtime error")


def dbt_build(
    project: Project, select: Sequence[str] = (), exclude: Sequence[str] = (), show_log: bool = False
) -> tuple[NodeResult, ...]:
    """dbt's log goes to logs/dbt.log, and to the terminal only when asked for."""

    def report_progress(event: Any) -> None:
        if event.info.name == "LogStartLine" and event.data.node_info.resource_type != "test":
            project.progress(f"building {event.data.node_info.node_name}")

    arguments = ["build", "--log-level", "info" if show_log else "none", "--log-level-file", "debug"]
    if select:
        arguments += ["--select", *select]
    if exclude:
        # Without "empty", excluding a model would also exclude the tests that users wrote for it.
        arguments += ["--exclude", *exclude, "--indirect-selection", "empty"]
    run = _invoke(project, arguments, [] if show_log else [report_progress])
    return tuple(
        NodeResult(
            result.node.name,
            str(result.node.resource_type),
            str(result.status),
            without_jvm_stack(result.message or ""),
            result.node.original_file_path,
            tuple(result.node.tags),
            tuple(parent.rpartition(".")[2] for parent in result.node.depends_on_nodes),
        )
        for result in run.results
    )


def downstream_models(project: Project, models: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The users' models that depend on each of these, however far down. dbt's artifacts go to a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        manifest = _invoke(project, ["parse", "--log-level", "none", "--target-path", scratch, "--log-path", scratch])
    manifest.build_parent_and_child_maps()
    nodes = {key: node for key, node in manifest.nodes.items() if str(node.resource_type) in ("model", "snapshot")}

    @functools.cache
    def below(key: str) -> frozenset[str]:
        children = [child for child in manifest.child_map[key] if child in nodes]
        return frozenset(children).union(*map(below, children))

    return {
        node.name: tuple(sorted(nodes[child].name for child in below(key) if "prata_internal" not in nodes[child].tags))
        for key, node in nodes.items()
        if node.name in models
    }


def _invoke(project: Project, arguments: Sequence[str], callbacks: Sequence[Callable[[Any], None]] = ()) -> Any:
    from dbt.cli.main import dbtRunner

    place = [
        "--project-dir",
        str(project.root),
        "--profiles-dir",
        str(project.profiles_dir),
        "--target",
        project.target,
    ]
    with hosting_dbt(project):
        outcome = dbtRunner(callbacks=list(callbacks)).invoke([*arguments, *place])
    if outcome.exception:
        raise _explained(outcome.exception)
    return outcome.result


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
