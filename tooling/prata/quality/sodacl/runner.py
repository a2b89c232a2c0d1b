"""Runs Soda inside prata's own process."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prata.contract.model import Entity, refuse_errors
from prata.generate.checks import GENERATED_CHECKS_FOLDER, SODA_DATA_SOURCE, check_files
from prata.project import Project
from prata.quality.lint import check_problems
from prata.quality.results import Result
from prata.quality.sodacl.context import ScanContext
from prata.quality.sodacl.files import project_path, read_text, users_check_files
from prata.quality.sodacl.parsing import parse_sodacl
from prata.support.errors import DataError, UsageError


@dataclass(frozen=True)
class ParsedProject:
    scan: Any
    files: frozenset[str]


def parse_project(project: Project, entities: Sequence[Entity]) -> ParsedProject:
    """Generated checks come from the contracts as they are now, whether or not `generate` has run."""
    refuse_errors(check_problems(project, entities))
    texts = {project.root / file: text for file, text in check_files(entities).items()}
    texts |= {path: read_text(path) for path in users_check_files(project.root)}
    scan = _new_scan()
    for path, text in texts.items():
        for error in parse_sodacl(scan._sodacl_cfg, text, str(path)).errors:
            raise UsageError(f"{project_path(project.root, path)}:{error.line}: {error.message}")
    return ParsedProject(scan, frozenset(project_path(project.root, path) for path in texts))


def run_checks(parsed: ParsedProject, context: ScanContext) -> None:
    def is_covered(result: Result) -> bool:
        of_another_contract = result.origen.startswith(GENERATED_CHECKS_FOLDER) and result.origen not in parsed.files
        return context.scope is None or (result.activo in context.scope and not of_another_contract)

    scan = parsed.scan
    scan._configuration.data_source_properties_by_name[SODA_DATA_SOURCE] = {"type": "prata", "context": context}
    scan._sodacl_cfg.get_or_create_data_source_scan_cfgs(SODA_DATA_SOURCE)
    with _silenced():
        scan.execute()
    run = next(iter(scan._data_source_scans), None)
    if run is None or run.checks is None:
        raise DataError(f"Soda could not start. Check the files under checks/.\n{scan.get_error_logs_text()}")
    run.store(is_covered)


def _new_scan() -> Any:
    from soda.common.config_helper import ConfigHelper

    # Soda decides on its usage statistics as it is imported.
    ConfigHelper.get_instance(str(Path(__file__).with_name("no_statistics.yml")))
    from soda.scan import Scan

    with _silenced():
        scan = Scan()
    scan.set_data_source_name(SODA_DATA_SOURCE)
    # The first is a report that nobody reads; the second is a linear search for each metric.
    scan.build_scan_results = dict
    known: dict[Any, Any] = {}
    scan._find_existing_metric = lambda metric: None if known.setdefault(metric, metric) is metric else known[metric]
    return scan


@contextmanager
def _silenced() -> Iterator[None]:
    logger = logging.getLogger("soda")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
