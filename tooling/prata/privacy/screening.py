"""Holds Bronze to the record of erasures. A new request, a delivery, a restored backup and a killed run are one case:
a batch that has not been checked, as it now is, against the requests as they now are."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from prata.bronze import store
from prata.bronze.erasures import Erasures
from prata.bronze.manifest import Manifest
from prata.bronze.results import IngestProblem, IngestResult
from prata.contract.model import Entity, is_pii
from prata.generate.rules import macro_rules
from prata.privacy.retention import expire_records, standing_limits
from prata.project import Project
from prata.support.errors import ExitStatus, PrataError

if TYPE_CHECKING:
    from prata.privacy.search import Session

_SCREENED_FILE = ".screened.json"


def screen(project: Project, entities: Iterable[Entity]) -> dict[str, list[IngestProblem]]:
    """Problems by entity. One with a status must not be built; a warning names a batch that cannot be searched."""
    concerned = [entity for entity in entities if entity.subjects or entity.retention]
    if not concerned or project.target_settings.bronze_read_only:
        return {}
    problems: dict[str, list[IngestProblem]] = {}
    with ExitStack() as stack:
        session, erasures = None, Erasures(project)
        for entity in concerned:
            try:
                if not any(_Checks(project, entity, erasures).stale.values()):
                    continue
                if session is None:
                    from prata.privacy.search import open_session

                    session = stack.enter_context(open_session(project))
                    _ = session.folder  # Its lock comes before any entity's.
                with store.locked(project, entity):
                    damage = _screen(session, entity, erasures := Erasures(project))
                problems[entity.id] = [IngestProblem(text, ExitStatus.DONE) for text in damage]
            except PrataError as error:
                problems[entity.id] = [IngestProblem(str(error), error.status)]
    return {name: found for name, found in problems.items() if found}


def with_problems(
    results: Sequence[IngestResult], problems: Mapping[str, Sequence[IngestProblem]]
) -> tuple[IngestResult, ...]:
    merged = {result.entity: result for result in results}
    for name, found in problems.items():
        result = merged.get(name, IngestResult(name))
        merged[name] = replace(result, problems=tuple(dict.fromkeys((*result.problems, *found))))
    return tuple(merged.values())


def _screen(session: "Session", entity: Entity, erasures: Erasures) -> list[str]:
    from prata.privacy.people import erase_people
    from prata.privacy.rewriting import Rewriting, decisions_on_nothing
    from prata.privacy.search import Search

    project = session.project
    damage: dict[str, str] = {}
    checks = _Checks(project, entity, erasures)
    for kind, stale in checks.stale.items():
        last_covered = max(erasures.blocks(entity.subjects, entity.bronze_folder).values(), default="")
        if not stale or (kind == "erasure" and min(stale) > last_covered):
            continue
        key = erasures.key(f"{entity.id} has had people erased, so checking its batches") if kind == "erasure" else None
        project.progress(f"{entity.id}: searching Bronze for what {'was erased' if key else 'has expired'}")
        manifests = store.read_manifests(project, entity)
        if cuts := decisions_on_nothing(project, entity, manifests, stale):
            Rewriting(Search(session, entity), entity, manifests, None).carry_out(cuts, takes_whole_keys=False)
            manifests = store.read_manifests(project, entity)
        search = Search(session, entity)
        among = {
            *stale,
            *(item.parent_batch_id or "" for item in manifests if item.kind != "data" and item.batch_id in stale),
        }
        if key:
            erase_people(search, entity, manifests, erasures, key, among, _settled(manifests, among))
        else:
            expire_records(search, entity, manifests, erasures, among, _settled(manifests, among))
        damage |= {name: text for name, text in search.damage.items() if name in among}
    checks.save(erasures)
    return [
        f"A batch of {entity.id} cannot be searched for what is erased or expired: {text} Once it is discarded, delete"
        " its folder."
        for text in damage.values()
    ]


def _settled(manifests: Sequence[Manifest], among: Collection[str]) -> Mapping[str, Mapping[str, str]]:
    """A file that grows brings its corrected and discarded records again as they came, and their decisions are gone."""
    batches, settled = {item.batch_id: item for item in manifests}, {}
    for item in manifests:
        parent = batches.get(item.parent_batch_id or "")
        if item.batch_id in among and item.keeps_decisions and parent:
            has_same_rows = item.growth or item.record_count == parent.record_count
            own = item.erased.get("settled", {})
            rows = {row: fate for row, fate in parent.erased.get("settled", {}).items() if row not in own}
            if rows and has_same_rows:
                settled[item.batch_id] = rows
    return settled


class _Checks:
    """The note of which batches were checked, as what files, under what terms. Losing it costs only a search."""

    def __init__(self, project: Project, entity: Entity, erasures: Erasures) -> None:
        self._project, self._entity = project, entity
        self.stale: dict[str, set[str]] = {}
        """For erasure and for expiry, where there are requests: the batches and decisions to check."""
        if not (all_terms := _terms(entity, erasures)):
            return
        note = {}
        with suppress(OSError, TypeError, ValueError):
            note = dict(json.loads(store.read_note(project, entity, _SCREENED_FILE) or b"{}"))
        signatures = self._signatures()
        for kind, terms in all_terms.items():
            checked = note.get("batches", {}) if note.get(kind) == terms else {}
            self.stale[kind] = {name for name, signature in signatures.items() if checked.get(name) != signature}

    def save(self, erasures: Erasures) -> None:
        note = _terms(self._entity, erasures) | {"batches": self._signatures()}
        store.write_note(self._project, self._entity, _SCREENED_FILE, json.dumps(note).encode())

    def _signatures(self) -> dict[str, str]:
        files = defaultdict(list)
        for file in store.stored_files(self._project, self._entity):
            files[file.batch_id].append(file)
        return {name: _digest(listed) for name, listed in files.items()}


def _terms(entity: Entity, erasures: Erasures) -> dict[str, str]:
    """All that decides what a search finds."""
    requests, expiry, terms = erasures.about(entity.subjects), standing_limits(entity, erasures), {}
    if not (requests or expiry):
        return {}
    rules = macro_rules(entity)
    if requests:
        listed = [*requests, *(entry for entry in erasures.findings(entity.bronze_folder) if entry.keys)]
        subjects = {column.name: column.subject for column in entity.columns if column.subject}
        read = [column for column in rules["columns"] if column["name"] in subjects or column.get("key")]
        personal = [column.name for column in entity.columns if is_pii(column.tags) and entity.on_erase == "blank"]
        terms["erasure"] = _digest([[entry.id for entry in listed], subjects, read, rules.get("reading"), personal])
    if expiry:
        terms["expiry"] = _digest([expiry[0].id, expiry[1]])
    return terms


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
