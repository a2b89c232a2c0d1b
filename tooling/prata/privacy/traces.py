"""Logs, dbt's artifacts and the report. An engine's error, or SQL that was compiled from a query, may quote data."""

import json
import shutil
from pathlib import Path

from prata.project import Project
from prata.support.whole_files import replacing

_LOGS = ("dbt.log*", "query_log.sql", "spark.log")
_ARTIFACTS = ("run_results.json", "sources.json", "catalog.json", "static_index.html")


def remove_traces(project: Project) -> None:
    """Only files that dbt or prata name, since `log-path` and `target-path` may lead to a folder that is shared."""
    target = project.dbt_output("target")
    # A scheduler gives each call a folder of its own inside it.
    outputs = [target, *(path.parent for path in target.glob("*/manifest.json"))]
    for folder in (project.dbt_output("log"), project.root / "logs", *outputs):
        for log in (path for pattern in _LOGS for path in folder.glob(pattern)):
            log.write_bytes(b"")  # dbt and Spark may have it open.
    for folder in outputs:
        for name in _ARTIFACTS:
            (folder / name).unlink(missing_ok=True)
        for package in _strip_manifest(folder / "manifest.json") | {str(project.dbt_project.get("name"))}:
            for sql in (folder / "compiled" / package, folder / "run" / package):
                if sql.exists():
                    shutil.rmtree(sql)
    (project.root / "report.html").unlink(missing_ok=True)


def _strip_manifest(path: Path) -> set[str]:
    """Leaves it as `dbt parse` would, since schedulers read their tasks from it. Returns its packages."""
    try:
        manifest = json.loads(path.read_bytes())
        nodes = manifest["nodes"].values()
    except FileNotFoundError:
        return set()
    except (ValueError, KeyError):  # Half written.
        path.unlink()
        return set()
    for node in nodes:
        if node.pop("compiled_code", None) is not None:
            node |= {"compiled": False, "extra_ctes": [], "extra_ctes_injected": False}
    with replacing(path) as draft:
        draft.write_text(json.dumps(manifest), "utf-8")
    return {node["package_name"] for node in nodes}
