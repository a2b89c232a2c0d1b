"""Erasure from an entity's Bronze: which records, names and headers hold a person on the list."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from prata.bronze import store
from prata.bronze.erasures import FOR_GOOD, SEALED, Erasures, Key, Seals
from prata.bronze.manifest import Manifest, reduced_header
from prata.contract.model import Entity, is_pii
from prata.privacy.readings import readings
from prata.privacy.rewriting import Cut, Rewriting
from prata.privacy.search import Search, subject_columns
from prata.project import Project

_WORDS = [
    re.compile(pattern)
    for pattern in (r"[^/;,|\t]+", r"[^/]+(?=\.\w+$)", r"[^/_\s=;,|]+?(?=[/_\s=;,|]|\.\w+$|$)", r"\d[\d.-]*\d", r"\w+")
]
_SHORTEST_IN_A_NAME = 4  # Or a file's number would be taken for a customer's.


@dataclass(frozen=True)
class Traces:
    cuts: Mapping[str, Cut]
    keys: Collection[tuple[str, str]]
    """The new ones, each with the value that led to it."""
    files: Mapping[str | None, Collection[str]]
    """For each value's hash, the source files that held it, as they may be shown."""

    @property
    def causes(self) -> Counter[str | None]:
        return sum((cut.causes for cut in self.cuts.values()), Counter())


def find_people(
    search: Search,
    entity: Entity,
    manifests: Sequence[Manifest],
    key: Key,
    blocks: Mapping[str, str],
    known_keys: Collection[tuple[str, str]] = (),
    among: Collection[str] | None = None,
    settled: Mapping[str, Mapping[str, str]] | None = None,
) -> Traces:
    """Values are looked for `among` some batches. A key that is new to the list is looked for in all."""
    session, batches = search.session, search.batches(among)
    arguments = {"subjects": subject_columns(entity, entity.subjects), "secret": key.secret}
    listed = session.listed("values.json", [{"hash": value, "until": until} for value, until in blocks.items()])
    cuts: dict[str, Cut] = {}
    new_keys: set[tuple[str, str]] = set()
    if batches:
        found = search.call("prata_find_values", batches=batches, path=listed, **arguments)
        new_keys = {(row["key"], row["cause"]) for row in found} - set(known_keys)
        pairs = (pair for pair in (*known_keys, *new_keys) if pair[1] in blocks)
        if keys := [{"hash": found_key, "cause": cause, "until": blocks[cause]} for found_key, cause in pairs]:
            scope, path = search.batches() if new_keys else batches, session.listed("keys.json", keys)
            search.call("prata_find_keys", batches=scope, secret=key.secret, path=path)
        for name, each in search.found(settled or {}).items():
            cuts[name] = Cut.of(each, entity, blanks=entity.on_erase == "blank")
            cuts[name].settled = (settled or {}).get(name, {})
    strays = defaultdict(list)
    for row in search.call("prata_find_in_strays", path=listed, **arguments):
        strays[row["batch_id"]].append(int(row["number"]))
    cuts |= {name: Cut.of_rows(numbers) for name, numbers in strays.items()}
    searched = {batch["batch_id"] for batch in batches} | cuts.keys()
    data = [item for item in manifests if item.kind == "data" and item.batch_id in searched]
    return Traces(cuts, new_keys, _find_in_manifests(search, entity, data, key, blocks, cuts))


def _find_in_manifests(
    search: Search, entity: Entity, data: Sequence[Manifest], key: Key, blocks: Mapping[str, str], cuts: dict[str, Cut]
) -> dict[str | None, set[str]]:
    """Marks the `cuts` whose file's name holds a value, or whose header is a record. Returns the files by value."""
    texts: list[tuple[Manifest, bool, str]] = []
    for item in data:
        if item.batch_id in cuts and not item.source_file.startswith(SEALED):
            words = {word for word in _words(item.source_file) if len(word) >= _SHORTEST_IN_A_NAME}
            texts += [(item, False, word) for word in {*words, *item.path_values.values()}]
        if search.layout(item.batch_id)["faults"]:
            texts += [(item, True, word) for column in item.columns for word in _words(column.header)]
    asked, former = [text for *_, text in texts], search.state["former_columns"]
    hashes = search.session.hashes(entity, entity.subjects, key.secret, asked, former) if texts else []
    hidden, causes = defaultdict(set), {name: set(cut.causes) for name, cut in cuts.items()}
    for place, cause, _ in hashes:
        item, is_header, text = texts[place]
        if item.batch_id <= blocks.get(cause, ""):
            cut = cuts.setdefault(item.batch_id, Cut.of_rows())
            cut.hides_header, cut.hides_name = cut.hides_header or is_header, cut.hides_name or not is_header
            hidden[item.batch_id].add(text)
            causes.setdefault(item.batch_id, set()).add(cause)

    personal = {header for column in entity.columns if is_pii(column.tags) for header in column.reduced_headers}
    files = defaultdict(set)
    for item in (item for item in data if item.batch_id in cuts and not item.source_file.startswith(SEALED)):
        cut, name = cuts[item.batch_id], item.source_file
        is_theirs = len(cut.gone) + len(cut.blanked) + item.erased.get("records", 0) >= item.record_count
        given = {text for column, text in item.path_values.items() if reduced_header(column) in personal and text}
        cut.hides_name |= is_theirs and bool(given)
        for text in sorted(hidden[item.batch_id] | given, key=len, reverse=True) if cut.hides_name else ():
            name = name.replace(text, "*")
        for found_by in causes[item.batch_id]:
            files[found_by].add(name)
    return files


def _words(text: str) -> set[str]:
    return {word for pattern in _WORDS for word in pattern.findall(text)}


def erase_people(
    search: Search,
    entity: Entity,
    manifests: Sequence[Manifest],
    erasures: Erasures,
    key: Key,
    among: Collection[str],
    settled: Mapping[str, Mapping[str, str]],
) -> None:
    folder = entity.bronze_folder
    blocks, findings = erasures.blocks(entity.subjects, folder), erasures.findings(folder)
    known_keys = {(pair[0], pair[1]) for finding in findings for pair in finding.keys}
    is_for_good = set(blocks.values()) == {FOR_GOOD}
    traces = find_people(search, entity, manifests, key, blocks, known_keys, among, settled if is_for_good else {})

    # The keys go on the list first: once the records are gone, nothing leads to them.
    requests = [entry for entry in erasures.about(entity.subjects) if entry.kind == "erasure"]
    latest = {value: request.id for request in requests for value in request.values}
    answered, counts = {finding.request for finding in findings}, traces.causes
    for request in requests:
        values = {value for value in request.values if latest[value] == request.id}
        keys = sorted(pair for pair in traces.keys if pair[1] in values)
        if keys or request.id not in answered:
            erasures.add(
                kind="finding",
                request=request.id,
                folder=folder,
                table=entity.id,
                records=sum(counts[value] for value in values),
                files=sorted({name for value in values for name in traces.files.get(value, ())}),
                keys=keys,
                readings=readings(entity),
            )
    Rewriting(search, entity, manifests, key).carry_out(traces.cuts, takes_whole_keys=is_for_good)
    _seal_notes(search.session.project, entity)


def _seal_notes(project: Project, entity: Entity) -> None:
    seals = Seals(project, entity, store.read_manifests(project, entity))
    if seals.stored:
        hashes = {entry: seals.as_stored(text) for entry, text in store.read_hashes(project, entity).items()}
        store.save_hashes(project, entity, seals.in_hashes(hashes))
        store.save_sightings(project, entity, seals.in_sightings(store.read_sightings(project, entity)))
