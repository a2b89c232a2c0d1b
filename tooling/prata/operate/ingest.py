"""`prata ingest` on its own: no scan follows, so it takes its news of what could not land to `meta` itself."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from prata.bronze.ingest import ingest_entities
from prata.bronze.results import IngestResult
from prata.bronze.unlanded import read_unlanded
from prata.contract.model import Entity
from prata.contract.renames import LOCK_FILE, lock_text
from prata.privacy.screening import screen, with_problems
from prata.project import Project
from prata.support import clock
from prata.support.errors import PrataError
from prata.support.whole_files import replacing


def ingest_alone(project: Project, entities: Sequence[Entity], selected: Sequence[Entity]) -> tuple[IngestResult, ...]:
    """`entities` is all of them. The warehouse is opened only if there is news, and is never waited for."""
    if lock := lock_text(project.root, entities):  # What lands now must be found again.
        with replacing(project.root / LOCK_FILE) as draft:
            draft.write_text(lock, encoding="utf-8", newline="\n")
    before = [read_unlanded(project, entity) for entity in selected]
    earlier = screen(project, selected)
    results = with_problems(ingest_entities(project, selected), earlier)
    results = with_problems(results, screen(project, selected))
    _make_file_before_dbt(project)
    if before != [read_unlanded(project, entity) for entity in selected]:
        try:
            tell_meta(replace(project, lock_timeout=0), entities)
        except (PrataError, OSError):
            project.progress("the warehouse cannot be written now, so verdicts and alerts wait for the next scan")
    return results


def _make_file_before_dbt(project: Project) -> None:
    """Without prata's plugin in the target, plain dbt would make a file that older DuckDBs cannot open."""
    with suppress(PrataError, OSError):  # Landing needs no warehouse.
        if project.connection.get("type") == "duckdb" and "prata." not in str(project.connection.get("plugins")):
            from prata.engines.duckdb.database import database_path, open_file

            if not database_path(project).exists():
                open_file(replace(project, lock_timeout=0), read_only=False).close()


def tell_meta(project: Project, entities: Sequence[Entity], has_run_lock: bool = False) -> None:
    from prata.engines.connect import open_warehouse
    from prata.operate.lock import run_lock
    from prata.quality.alerts import raise_alerts
    from prata.quality.inventory import Inventory
    from prata.quality.meta import ensure_meta, has_meta
    from prata.quality.missing import note_gaps
    from prata.quality.webhook import send_alerts

    with open_warehouse(project, read_only=True) as warehouse:
        if not has_meta(warehouse):
            return
    with nullcontext() if has_run_lock else run_lock(project), open_warehouse(project) as warehouse:
        ensure_meta(project, warehouse)
        gaps = note_gaps(project, warehouse, entities)
        raise_alerts(warehouse, Inventory(project, warehouse, entities), {}, clock.now(), gaps, project.language)
        if unsent := send_alerts(warehouse, project.language):
            project.progress(unsent)
