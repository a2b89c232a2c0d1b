"""Loads dbt's results and graph into `meta`: from `control.dbt_runs`, and from dbt's files where those are newer."""

import graphlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.assets import read_owners, store_manifest
from prata.quality.manifest import ENTITY_KIND, DbtManifest
from prata.quality.meta import digest, ensure_meta, has_meta
from prata.quality.privacy import without_values
from prata.quality.renames import follow_renames
from prata.quality.results import Result, State, read_results, store_results
from prata.support import clock

BUILD_CONTROL = "dbt build"
_RUNS = "control.dbt_runs"
# `compile` and `docs generate` write run results too, in which every test is a "success".
_COMMANDS_THAT_RUN = frozenset({"build", "run", "test", "seed", "snapshot", "retry"})
_TRIAL = "trial"
_INCOMPLETE = {
    "partial success": "some of its microbatches failed",
    _TRIAL: "built with --empty or --sample, so it may lack rows",
}
_STATES: dict[str, State] = {"pass": "pass", "warn": "warn", "fail": "fail"}

Outcome = Mapping[str, Any]


def load_dbt_artifacts(project: Project, warehouse: Warehouse) -> None:
    ensure_meta(project, warehouse)
    follow_renames(warehouse)
    last_recorded = _load_recorded_runs(warehouse) if _RUNS in warehouse.tables() else None
    _load_files(project, warehouse, last_recorded)


def _load_recorded_runs(warehouse: Warehouse) -> datetime | None:
    """Returns when the newest ended. Its row stays, to say so next time."""
    recorded = warehouse.query(
        f"select invocation_id, ended_at, case when loaded.invocacion is null then results end from {_RUNS} runs"
        " left join (select distinct invocacion from meta.artefactos) loaded on loaded.invocacion = runs.invocation_id"
        " order by ended_at"
    ).rows
    if new := {invocation: json.loads(run) for invocation, _, run in recorded if run}:
        graphs = warehouse.query(f"select graph from {_RUNS} where graph is not null order by ended_at desc limit 1")
        manifest = DbtManifest(json.loads(graphs.rows[0][0]))
        with warehouse.transaction():
            store_manifest(warehouse, manifest)
            for run in new.values():
                _store_run(warehouse, manifest, _as_it_counts(run, manifest))
            warehouse.insert("meta.artefactos", [_loaded(invocation, None) for invocation in new])
            if done := [invocation for invocation, _, _ in recorded[:-1]]:
                warehouse.query(f"delete from {_RUNS} where invocation_id in ({', '.join('?' * len(done))})", done)
    return recorded[-1][1] if recorded else None


def _loaded(invocation: str | None, fingerprint: str | None) -> dict[str, object]:
    return {"invocacion": invocation, "huella": fingerprint, "cargado_en": clock.now()}


def _load_files(project: Project, warehouse: Warehouse, last_recorded: datetime | None) -> None:
    """For what no hook saw: `dbt parse`, a run that was cut short, a project without the hook.

    Files that are absent, half-written, loaded already or from another target add nothing.
    """
    folder = project.dbt_output("target")
    manifest_bytes, run_bytes = _read(folder / "manifest.json"), _read(folder / "run_results.json")
    fingerprint = hashlib.sha256(manifest_bytes + run_bytes).hexdigest()
    if not manifest_bytes or _is_loaded(warehouse, "huella", fingerprint):
        return
    manifest = _parse_manifest(manifest_bytes, project)
    if manifest is None:
        return
    # An older graph would retire the results of tests that it does not know.
    is_outdated = last_recorded and _in_utc(manifest.metadata["generated_at"]) <= last_recorded
    run = None if is_outdated else _parse_run(run_bytes, manifest, project)
    invocation = run["metadata"]["invocation_id"] if run else None
    with warehouse.transaction():
        if not is_outdated:
            store_manifest(warehouse, manifest)
            is_known = invocation and _is_loaded(warehouse, "invocacion", invocation)
            _store_run(warehouse, manifest, None if is_known else run)
        # Only the latest fingerprint stands: an earlier manifest that comes back must be read again.
        warehouse.query("update meta.artefactos set huella = null where huella is not null")
        warehouse.insert("meta.artefactos", [_loaded(invocation, fingerprint)])


def entities_with_current_green_tests(warehouse: Warehouse) -> set[str]:
    """Those whose dbt tests have all passed since their last load."""
    if not has_meta(warehouse) or "control.entities" not in warehouse.tables():
        return set()
    found = warehouse.query(
        "select a.activo from meta.activos a"
        " join control.entities e on e.domain || '.' || e.entity = a.activo"
        " join meta.calidad c on c.activo = a.activo and c.herramienta = 'dbt'"
        f" where a.tipo = '{ENTITY_KIND}' and e.error_message is null"
        " group by a.activo"
        " having count(*) >= max(a.pruebas_dbt)"
        " and count(case when c.estado <> 'pass' or c.escaneado_en < e.loaded_at then 1 end) = 0"
    )
    return {name for (name,) in found.rows}


def _is_loaded(warehouse: Warehouse, column: str, value: str) -> bool:
    return bool(warehouse.query(f"select 1 from meta.artefactos where {column} = ? limit 1", [value]).rows)


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _parse_manifest(content: bytes, project: Project) -> DbtManifest | None:
    try:
        manifest = DbtManifest(json.loads(content))
        manifest.ancestors()
    except (ValueError, KeyError, TypeError, graphlib.CycleError):
        project.progress("passing over dbt's manifest.json, which cannot be read; `dbt build` writes it again")
        return None
    same_engine = manifest.metadata.get("adapter_type") == project.connection.get("type")
    return manifest if same_engine and manifest.target in (None, project.target) else None


def _parse_run(content: bytes, manifest: DbtManifest, project: Project) -> Outcome | None:
    try:
        run: Outcome = json.loads(content)
        arguments, outcomes, _ = run["args"], run["results"], run["metadata"]["invocation_id"]
    except (ValueError, KeyError, TypeError):
        return None
    if arguments.get("which") not in _COMMANDS_THAT_RUN:
        return None
    # The manifest may be of a later call, such as `dbt ls`, and dbt notes the target only where it was a flag.
    is_elsewhere = any(manifest.is_elsewhere(each["unique_id"], each.get("relation_name")) for each in outcomes)
    if is_elsewhere or arguments.get("target") not in (None, project.target):
        return None
    return _as_it_counts(run, manifest)


def _as_it_counts(run: Outcome, manifest: DbtManifest) -> Outcome:
    """`--empty` and `--sample` prove nothing, and leave users' own models without all their rows."""
    if not (run["args"].get("empty") or run["args"].get("sample")):
        return run
    nodes = {key: node for key, node in manifest.built.items() if node.get("resource_type") == "model"}
    own = {key for key, node in nodes.items() if not node["config"]["materialized"].startswith("prata_")}
    built = (each for each in run["results"] if each["unique_id"] in own and each["status"] == "success")
    return {**run, "results": [{**each, "status": _TRIAL} for each in built]}


def _store_run(warehouse: Warehouse, manifest: DbtManifest, run: Outcome | None) -> None:
    outcomes = {outcome["unique_id"]: outcome for outcome in run["results"]} if run else {}
    owners = read_owners(warehouse)
    previous = {result.control_id: result for result in read_results(warehouse)}
    fresh: list[Result] = []
    if run:
        warehouse.insert("meta.ejecuciones", list(_executions(manifest, run)))
        fresh = [*_test_results(manifest, run, owners, set(previous)), *_failed_builds(manifest, run, owners)]
    live = {digest(test.unique_id, test.table) for test in manifest.tests}
    live |= {digest(key) for key in manifest.built if outcomes.get(key, {}).get("status") != "success"}
    store_results(
        warehouse,
        [new for new in fresh if new.escaneado_en >= previous.get(new.control_id, new).escaneado_en],
        retire=lambda result: result.herramienta == "dbt" and result.control_id not in live,
    )


def _executions(manifest: DbtManifest, run: Outcome) -> Iterator[dict[str, object]]:
    for outcome in run["results"]:
        if outcome["unique_id"] in manifest.built:
            yield {
                "invocacion": run["metadata"]["invocation_id"],
                "comando": run["args"]["which"],
                "activo": manifest.tables[outcome["unique_id"]],
                "estado": outcome["status"],
                "iniciado_en": _moment(run, outcome, "started_at"),
                "terminado_en": _moment(run, outcome, "completed_at"),
                "segundos": float(outcome["execution_time"]),
                "mensaje": _error(outcome),
            }


def _test_results(
    manifest: DbtManifest, run: Outcome, owners: Mapping[str, str | None], known: set[str]
) -> Iterator[Result]:
    outcomes = {outcome["unique_id"]: outcome for outcome in run["results"]}
    for test in manifest.tests:
        outcome, control_id = outcomes.get(test.unique_id), digest(test.unique_id, test.table)
        skipped = outcome is not None and outcome["status"] == "skipped"
        # A skipped test's table was not built either, so what is known of it stands.
        if outcome is None or (skipped and control_id in known):
            continue
        failures = outcome.get("failures")
        yield Result(
            activo=test.table,
            columna=test.column,
            control=test.name,
            estado=_STATES.get(outcome["status"], "error"),
            herramienta="dbt",
            dimension=test.dimension,
            responsable=test.owner or owners.get(test.table),
            escaneado_en=_moment(run, outcome, "completed_at"),
            origen=test.file,
            control_id=control_id,
            fallos=failures,
            valor=None if failures is None else float(failures),
            detalle="skipped by dbt after a failure upstream" if skipped else _error(outcome),
        )


def _failed_builds(manifest: DbtManifest, run: Outcome, owners: Mapping[str, str | None]) -> Iterator[Result]:
    for outcome in run["results"]:
        key = outcome["unique_id"]
        if key in manifest.built and outcome["status"] in ("error", *_INCOMPLETE):
            yield Result(
                activo=manifest.tables[key],
                columna=None,
                control=BUILD_CONTROL,
                estado="error",
                herramienta="dbt",
                dimension="frescura",
                responsable=owners.get(manifest.tables[key]),
                escaneado_en=_moment(run, outcome, "completed_at"),
                origen=manifest.built[key]["original_file_path"],
                control_id=digest(key),
                detalle=_error(outcome),
            )


def _error(outcome: Outcome) -> str | None:
    return (
        without_values(outcome.get("message") or "")
        if outcome["status"] == "error"
        else _INCOMPLETE.get(outcome["status"])
    )


def _moment(run: Outcome, outcome: Outcome, edge: str) -> datetime:
    """dbt knows nothing of a stopped clock."""
    if clock.is_stopped():
        return clock.now()
    stamps = [step[edge] for step in outcome.get("timing", ()) if step["name"] == "execute" and step.get(edge)]
    return _in_utc(stamps[0] if stamps else run["metadata"]["generated_at"])


def _in_utc(stamp: str) -> datetime:
    return datetime.fromisoformat(stamp).astimezone(UTC).replace(tzinfo=None)
