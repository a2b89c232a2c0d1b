"""dbt's own commands, in process."""

import functools
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prata.dbt import head_start, internals
from prata.dbt.process import hosting_dbt
from prata.engines.base import Warehouse
from prata.project import Project, dbt_variable
from prata.support.errors import PrataError, UsageError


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
        return self.status in ("error", "fail", "runtime error", "partial success")


def dbt_build(
    project: Project,
    select: Sequence[str] = (),
    exclude: Sequence[str] = (),
    show_log: bool = False,
    full_refresh: bool = False,
    meanwhile: Iterable[None] = (),
) -> tuple[NodeResult, ...]:
    """dbt's log goes to logs/dbt.log, and to the terminal only when asked for.

    If dbt has a process of its own, this one takes the steps of `meanwhile` for as long as it waits.
    """
    if dbt_variable("SAMPLE") or (dbt_variable("EMPTY") or "0").lower() not in ("0", "false", "f", "no", "n", "off"):
        raise UsageError("With DBT_EMPTY or DBT_SAMPLE (or DBT_ENGINE_…) set, dbt would load nothing. Unset it.")
    arguments = ["build", "--write-json", "--log-level", "info" if show_log else "none", "--log-level-file", "debug"]
    if full_refresh:
        arguments.append("--full-refresh")
    if select:
        arguments += ["--select", *select]
    if exclude:
        # Without "empty", excluding a model would also exclude the tests that users wrote for it.
        arguments += ["--exclude", *exclude, "--indirect-selection", "empty"]
    return head_start.call(_build, project, arguments, show_log, meanwhile=meanwhile)


def parse_ahead() -> None:
    """After the generated files have changed: dbt keeps what it has parsed for the build."""
    head_start.prepare(_parse)


@contextmanager
def importing_ahead(warehouse: Warehouse) -> Iterator[None]:
    """Spark's first statements take seconds, in which Python only waits. The build meets any fault again."""
    with ThreadPoolExecutor(1) as thread:
        if warehouse.engine == "spark":
            thread.submit(internals.import_for, "spark")
        yield


def _parse(project: Project) -> None:
    with suppress(PrataError, OSError):  # The build meets the same fault, and reports it.
        _invoke(
            project, ["parse", "--no-write-json", "--log-level", "none", "--log-level-file", "none"], connects=False
        )


def _build(project: Project, arguments: Sequence[str], show_log: bool) -> tuple[NodeResult, ...]:
    run = _invoke(project, arguments, None if show_log else lambda name: project.progress(f"building {name}"))
    return tuple(NodeResult(**fields) for fields in internals.node_results(run))


def parsed_manifest(project: Project) -> Any:
    """dbt's manifest.json, of the project as it is now. dbt's artifacts go to a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = ["--target-path", scratch, "--log-path", scratch]
        _invoke(project, ["parse", "--log-level", "none", "--write-json", *folders])
        return json.loads(Path(scratch, "manifest.json").read_bytes())


def downstream_models(project: Project, models: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The users' models that depend on each of these, however far down."""
    manifest = parsed_manifest(project)
    nodes = {key: node for key, node in manifest["nodes"].items() if node["resource_type"] in ("model", "snapshot")}

    @functools.cache
    def below(key: str) -> frozenset[str]:
        children = [child for child in manifest["child_map"][key] if child in nodes]
        return frozenset(children).union(*map(below, children))

    own = {key: node["name"] for key, node in nodes.items() if "prata_internal" not in node["tags"]}
    return {
        node["name"]: tuple(sorted(own[child] for child in below(key) if child in own))
        for key, node in nodes.items()
        if node["name"] in models
    }


def _invoke(
    project: Project, arguments: Sequence[str], on_start: Callable[[str], None] | None = None, connects: bool = True
) -> Any:
    folders = ["--project-dir", str(project.root), "--profiles-dir", str(project.profiles_dir)]
    with hosting_dbt(project, connects):
        return internals.invoke(
            [*arguments, *folders, "--profile", project.profile_name, "--target", project.target], on_start
        )
