"""Lands what is new in Bronze."""

from collections.abc import Iterable, Iterator

from prata.bronze.files import land_files
from prata.bronze.manifest import Manifest
from prata.bronze.results import IngestProblem, IngestResult, Outcome, Skipped
from prata.bronze.store import new_load_id
from prata.bronze.unlanded import record_unlanded
from prata.contract.model import Entity, FileSource
from prata.locking import Busy
from prata.project import Project
from prata.support.errors import ExitStatus, PrataError


def ingest_entities(project: Project, entities: Iterable[Entity]) -> tuple[IngestResult, ...]:
    """One file's or entity's trouble is a problem in its result, and stops no other."""
    load_id = new_load_id()
    results = []
    for entity in entities:
        if project.target_settings.bronze_read_only:
            warning = f"Target `{project.target}` only reads Bronze, so nothing is landed."
            results.append(_result(entity, [IngestProblem(warning, ExitStatus.DONE)]))
        else:
            results.append(_ingest(project, entity, load_id))
    return tuple(results)


def _ingest(project: Project, entity: Entity, load_id: str) -> IngestResult:
    try:
        result = _result(entity, list(_outcomes(project, entity, load_id)))
    except Busy as error:  # The run that has the lock will record what became of the deliveries.
        return _result(entity, [IngestProblem(str(error), error.status)])
    except Exception as error:
        crash = IngestProblem(f"`prata ingest {entity.id}` met an unforeseen {type(error).__name__}.")
        record_unlanded(project, entity, _result(entity, [crash]))
        raise
    record_unlanded(project, entity, result)
    return result


def _result(entity: Entity, outcomes: list[Outcome]) -> IngestResult:
    return IngestResult(
        entity.id,
        tuple(item for item in outcomes if isinstance(item, Manifest)),
        tuple(item for item in outcomes if isinstance(item, Skipped)),
        tuple(item for item in outcomes if isinstance(item, IngestProblem)),
    )


def _outcomes(project: Project, entity: Entity, load_id: str) -> Iterator[Outcome]:
    try:
        if isinstance(entity.source, FileSource):
            yield from land_files(project, entity, entity.source, load_id)
        else:
            from prata.bronze.databases.extract import land_extract

            yield land_extract(project, entity, entity.source, load_id)
    except Busy:
        raise
    except PrataError as error:
        yield IngestProblem(str(error), error.status)
    except OSError as error:
        yield IngestProblem(f"{entity.id}: {error.filename}: {error.strerror}. Mend that and run again.")
