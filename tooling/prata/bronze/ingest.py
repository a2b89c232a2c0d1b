"""Lands what is new in Bronze."""

from collections.abc import Iterable, Iterator

from prata.bronze.files import land_files
from prata.bronze.manifest import Manifest
from prata.bronze.results import IngestProblem, IngestResult, Outcome, Skipped
from prata.bronze.store import new_load_id
from prata.contract.model import Entity, FileSource
from prata.project import Project
from prata.support.errors import ExitStatus, PrataError


def ingest_entities(project: Project, entities: Iterable[Entity]) -> tuple[IngestResult, ...]:
    """One file's or entity's trouble is a problem in its result, and stops no other."""
    load_id = new_load_id()
    results = []
    for entity in entities:
        outcomes = list(_outcomes(project, entity, load_id))
        results.append(
            IngestResult(
                entity.id,
                tuple(item for item in outcomes if isinstance(item, Manifest)),
                tuple(item for item in outcomes if isinstance(item, Skipped)),
                tuple(item for item in outcomes if isinstance(item, IngestProblem)),
            )
        )
    return tuple(results)


def _outcomes(project: Project, entity: Entity, load_id: str) -> Iterator[Outcome]:
    if project.target_settings.bronze_read_only:
        yield IngestProblem(f"Target `{project.target}` only reads Bronze, so nothing is landed.", ExitStatus.DONE)
        return
    try:
        if isinstance(entity.source, FileSource):
            yield from land_files(project, entity, entity.source, load_id)
        else:
            from prata.bronze.databases.extract import land_extract

            yield land_extract(project, entity, entity.source, load_id)
    except PrataError as error:
        yield IngestProblem(str(error), error.status)
    except OSError as error:
        yield IngestProblem(f"{entity.id}: {error.filename}: {error.strerror}. Mend that and run again.")
