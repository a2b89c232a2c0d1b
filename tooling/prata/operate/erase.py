"""`prata erase` and `prata expire`: record the request, hold Bronze to it, then build as any run does."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

from prata.bronze import store
from prata.bronze.erasures import FOR_GOOD, Entry, Erasures, Key
from prata.bronze.results import worst_status
from prata.contract.model import Entity
from prata.contract.suggest import suggestion
from prata.engines.connect import open_warehouse
from prata.operate.leftovers import find_leftovers
from prata.operate.lock import run_lock
from prata.operate.run import RunResult, build_and_scan, prepare_files
from prata.privacy import retention
from prata.privacy.people import find_people
from prata.privacy.readings import former_columns
from prata.privacy.register import first_findings
from prata.privacy.search import Search, Session, open_session
from prata.project import Project
from prata.support import clock
from prata.support.errors import ExitStatus, UsageError


@dataclass(frozen=True)
class Erased:
    table: str
    records: int
    """Of Bronze: every version, duplicate and quarantined record."""
    files: tuple[str, ...] = ()
    """The source files that held them. A `*` stands for a value in a name."""


@dataclass(frozen=True)
class ErasureResult:
    erasure_id: str | None
    """None for a dry run."""
    tables: tuple[Erased, ...] = ()
    not_reached: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """What keeps the request from being whole. Each run tries again."""
    run: RunResult | None = None
    exit_status: ExitStatus = ExitStatus.DONE


def erase(
    project: Project, entities: Sequence[Entity], subject: str, values: Sequence[str], reason: str, dry_run: bool
) -> ErasureResult:
    concerned, values = _of_subject(entities, subject), _checked(values, None if dry_run else reason)
    if dry_run:
        return _look_for(project, concerned, subject, values)
    with run_lock(project):
        erasures = Erasures(project)
        key = erasures.key("`prata erase`")
        regenerated = prepare_files(project, entities)
        with open_session(project) as session:
            hashes, unread = _hashes(session, concerned, subject, key, values)
        request = erasures.add(
            kind="erasure",
            subject=subject,
            reason=reason,
            key_check=key.fingerprint,
            value_count=len(values),
            values=sorted(hashes),
        )
        return _carry_out(project, entities, concerned, request, regenerated, unread)


def lift(
    project: Project, entities: Sequence[Entity], subject: str, values: Sequence[str], reason: str
) -> ErasureResult:
    """Later deliveries may bring the person. What has landed so far stays erased, in a restored backup too."""
    concerned, values = _of_subject(entities, subject), _checked(values, reason or "lifted")
    with run_lock(project):
        erasures = Erasures(project)
        key = erasures.key("`prata erase --lift`")
        regenerated = prepare_files(project, entities)
        with open_session(project) as session:
            hashes, _ = _hashes(session, concerned, subject, key, values)
        blocks = erasures.blocks([subject], "")
        if not (blocked := sorted(value for value in hashes if blocks.get(value) == FOR_GOOD)):
            raise UsageError(f"No such {subject} is blocked, so there is nothing to lift. Check the value.")
        until = {each.bronze_folder: max(store.batch_ids(project, each), default="") for each in concerned}
        request = erasures.add(
            kind="lift", subject=subject, reason=reason or None, value_count=len(values), values=blocked, until=until
        )
        return _carry_out(project, entities, concerned, request, regenerated)


def expire(project: Project, entities: Sequence[Entity], selected: Sequence[Entity], dry_run: bool) -> ErasureResult:
    ages = {entity.id: entity.retention for entity in selected if entity.retention}
    concerned, erasures = [entity for entity in selected if entity.id in ages], Erasures(project)
    if not concerned:
        return ErasureResult(None)
    if dry_run:
        tables, problems = [], list[str]()
        with open_session(project, is_dry_run=True) as session:
            for entity in concerned:
                search, limits = Search(session, entity), retention.limits(entity, ages[entity.id], clock.now())
                tables.append(Erased(entity.id, retention.find_expired(search, entity, erasures, limits).records))
                problems += search.damage.values()
        return ErasureResult(None, tuple(tables), problems=tuple(problems))
    with run_lock(project):
        erasures = Erasures(project)
        keys = [
            erasures.key(f"The key of {each.id} is personal, so its retention")
            for each in concerned
            if retention.needs_key(each)
        ]
        regenerated = prepare_files(project, entities)
        request = erasures.add(
            kind="expiry",
            reason="retention",
            key_check=keys[0].fingerprint if keys else None,
            retention={entity.bronze_folder: asdict(ages[entity.id]) for entity in concerned},
        )
        return _carry_out(project, entities, concerned, request, regenerated)


def _carry_out(
    project: Project,
    entities: Sequence[Entity],
    concerned: Sequence[Entity],
    request: Entry,
    regenerated: bool,
    notes: Sequence[str] = (),
) -> ErasureResult:
    run = build_and_scan(project, entities, concerned, regenerated=regenerated)
    found = {entry.folder: entry for entry in first_findings(Erasures(project), request)}
    tables = [
        Erased(entity.id, entry.records, tuple(entry.files)) if entry else Erased(entity.id, 0)
        for entity in concerned
        for entry in [found.get(entity.bronze_folder)]
    ]
    problems = {
        problem.message: problem.status or ExitStatus.NEEDS_A_PERSON
        for each in run.ingested
        for problem in each.problems
    }
    # A batch that was held before is no failure of this call.
    built = {entity.model_name: entity.id for entity in concerned}
    for node in (node for node in run.nodes if node.name in built and node.status != "success"):
        text = f"{built[node.name]} was not loaded, so it may still hold the records. `prata status` says why."
        problems[text] = ExitStatus.NEEDS_A_PERSON
    problems |= dict.fromkeys(run.purged.unfinished if run.purged else (), ExitStatus.RETRY)
    beyond = [*notes, *(run.purged.not_reached if run.purged else ())]
    if request.kind != "lift":
        beyond += _out_of_reach(project, entities, tables)
    return ErasureResult(
        request.id, tuple(tables), tuple(beyond), tuple(problems), run, worst_status([*problems.values()])
    )


def _out_of_reach(project: Project, entities: Sequence[Entity], tables: Sequence[Erased]) -> list[str]:
    files = sorted({name for table in tables for name in table.files})
    others = [name for name in project.profile["outputs"] if name != project.target]
    unread = [entity.id for entity in entities if not entity.rules]
    sentences = [
        f"The source files and queries: {', '.join(files)}. Delete such a file, or only the person's lines: any other"
        " edit makes it a new delivery."
        if files
        else "The source files and databases.",
        "Exports: what `prata quarantine export` and `prata query` wrote, and copies of the report.",
        "Backups of Bronze and of the warehouse. A restored batch is erased again by the next run.",
    ]
    if others:
        sentences.append(
            f"Other targets ({', '.join(others)}). One that shares this Bronze follows at its next `prata run`;"
            " for any other, give this command with --target."
        )
    if unread:
        sentences.append(f"Entities that stop at Bronze, as they have no columns to search: {', '.join(unread)}.")
    return sentences + _leftovers(project, entities)


def _leftovers(project: Project, entities: Sequence[Entity]) -> list[str]:
    """The old names of entities that a contract has are reached."""
    with open_warehouse(project, read_only=True) as warehouse:
        found = find_leftovers(project, warehouse, entities)
    names = {entity.id for entity in entities}
    return [f"What no contract describes: {each}" for each in found if each.renamed_to not in names]


def _look_for(project: Project, concerned: Sequence[Entity], subject: str, values: Sequence[str]) -> ErasureResult:
    """Nothing is stored, so any key will do."""
    key, tables, problems = Key(b"dry run"), [], list[str]()
    with open_session(project, is_dry_run=True) as session:
        hashes, unread = _hashes(session, concerned, subject, key, values)
        for entity in concerned:
            search, manifests = Search(session, entity), store.read_manifests(project, entity)
            traces = find_people(search, entity, manifests, key, dict.fromkeys(hashes, FOR_GOOD))
            files = sorted({name for names in traces.files.values() for name in names})
            tables.append(Erased(entity.id, traces.causes.total(), tuple(files)))
            problems += search.damage.values()
    return ErasureResult(None, tuple(tables), tuple(unread), tuple(problems))


def _hashes(
    session: Session, entities: Sequence[Entity], subject: str, key: Key, values: Sequence[str]
) -> tuple[Collection[str], list[str]]:
    """The values as every column of the subject reads them, and a sentence on those that none can read."""
    erasures = Erasures(session.project)
    found = [
        row
        for entity in entities
        for row in session.hashes(entity, [subject], key.secret, values, former_columns(entity, erasures))
    ]
    places: Mapping[bool, set[int]] = {flag: {row[0] for row in found if row[2] or not flag} for flag in (False, True)}
    if empty := [place + 1 for place in range(len(values)) if place not in places[False]]:
        raise UsageError(f"Value {empty[0]} stands for null in the columns of `{subject}`, so it is nobody. Remove it.")
    unread = ", ".join(str(place + 1) for place in range(len(values)) if place not in places[True])
    sentence = (
        f"Other spellings of value {unread}: it is no valid {subject}, and was matched only as written. Check it."
    )
    return {row[1] for row in found}, [sentence] if unread else []


def _of_subject(entities: Sequence[Entity], subject: str) -> list[Entity]:
    if concerned := [entity for entity in entities if subject in entity.subjects]:
        return concerned
    # What was typed may be the value, so it is not repeated.
    known = sorted({name for entity in entities for name in entity.subjects})
    fix = f"The contracts have: {', '.join(known)}." if known else "Give a column one, as in `subject: cpf`."
    raise UsageError(f"No column has that `subject`. {suggestion(subject, known, fix)}")


def _checked(values: Sequence[str], reason: str | None) -> list[str]:
    given = list(dict.fromkeys(value.strip() for value in values if value.strip()))
    if not given:
        raise UsageError("There is no value to look for. Give one, or --from FILE with one on each line.")
    if reason is not None and not reason.strip():
        raise UsageError("--reason is missing. Say why: it stays on the record.")
    bare = "".join(filter(str.isalnum, reason or "")).casefold()
    if any(len(text := "".join(filter(str.isalnum, value))) > 5 and text.casefold() in bare for value in given):
        raise UsageError("--reason holds the value, and stays on the record. Name the request instead.")
    return given
