"""For `plan`: lands the files that changed `file` settings send round again, in a throwaway Bronze."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from prata.bronze import store
from prata.bronze.files import land_files
from prata.bronze.manifest import Manifest
from prata.bronze.results import IngestProblem, Outcome
from prata.contract.model import Entity, FileSource
from prata.project import Project
from prata.settings import TargetSettings
from prata.support.errors import PrataError


@dataclass(frozen=True)
class Trial:
    bronze_root: str | None = None
    """None if nothing would be read again."""
    files: tuple[str, ...] = ()
    stands_for: Mapping[str, str] = field(default_factory=dict)
    """For each batch and decision of the trial, the real one whose place it takes."""
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class _TrialProject(Project):
    folder: Path = Path()

    @property
    def bronze_root(self) -> Path:
        return self.folder

    @property
    def target_settings(self) -> TargetSettings:
        return TargetSettings()


@contextmanager
def reading_again(project: Project, entity: Entity) -> Iterator[Trial]:
    source, real = entity.source, store.read_manifests(project, entity)
    if not isinstance(source, FileSource) or not _has_other_settings(real, source):
        yield Trial()
        return
    with tempfile.TemporaryDirectory(prefix="prata-plan-") as folder:
        aside = _TrialProject(project.root, project.settings, project.chosen_target, folder=Path(folder))
        store.lend_batches(project, entity, aside)
        outcomes: list[Outcome] = []
        try:
            outcomes.extend(land_files(aside, entity, source, store.new_load_id(), only_again=True))
        except PrataError as error:
            outcomes.append(IngestProblem(str(error)))
        files = tuple(item.source_file for item in outcomes if isinstance(item, Manifest))
        problems = tuple(item.message for item in outcomes if isinstance(item, IngestProblem) and item.status)
        stands_for = _stands_for(real, store.read_manifests(aside, entity))
        yield Trial(Path(folder).as_posix() if files else None, files, stands_for, problems)


def _has_other_settings(manifests: Sequence[Manifest], source: FileSource) -> bool:
    settings, data = source.settings.stored, [item for item in manifests if item.kind == "data"]
    replaced = {item.parent_batch_id for item in data}
    return any(item.file_settings != settings and item.batch_id not in replaced for item in data)


def _stands_for(real: Sequence[Manifest], with_trial: Sequence[Manifest]) -> dict[str, str]:
    known = {item.batch_id for item in real}
    new = [item for item in with_trial if item.batch_id not in known]
    batches = {item.batch_id: item.parent_batch_id or "" for item in new if item.kind == "data"}
    decisions = {(item.parent_batch_id, item.copy_of or item.batch_id): item.batch_id for item in real}
    copies = ((item, (batches.get(item.parent_batch_id or ""), item.copy_of or "")) for item in new)
    return batches | {item.batch_id: decisions[key] for item, key in copies if key in decisions}
