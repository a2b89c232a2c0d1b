"""Runs Soda inside prata's own process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prata.contract.model import Entity, refuse_errors
from prata.generate.checks import GENERATED_CHECKS_FOLDER, check_files
from prata.project import Project
from prata.quality.lint import check_problems
from prata.quality.results import Result
from prata.quality.sodacl.context import ScanContext
from prata.quality.sodacl.files import project_path, read_text, users_check_files
from prata.quality.sodacl.internals import execute, new_scan, parse_sodacl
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
    scan, config = new_scan()
    for path, text in texts.items():
        for error in parse_sodacl(config, text, str(path)).errors:
            raise UsageError(f"{project_path(project.root, path)}:{error.line}: {error.message}")
    return ParsedProject(scan, frozenset(project_path(project.root, path) for path in texts))


def run_checks(parsed: ParsedProject, context: ScanContext) -> None:
    def is_covered(result: Result) -> bool:
        of_another_contract = result.origen.startswith(GENERATED_CHECKS_FOLDER) and result.origen not in parsed.files
        return context.scope is None or (result.activo in context.scope and not of_another_contract)

    run = execute(parsed.scan, {"type": "prata", "context": context})
    if run is None or run.checks is None:
        raise DataError(f"Soda could not start. Check the files under checks/.\n{parsed.scan.get_error_logs_text()}")
    run.store(is_covered)
