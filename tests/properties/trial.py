"""Takes many entities through their schedules side by side, with one `dbt build` for each run."""

from collections import Counter

from prata import api
from prata.dbt.build import dbt_build
from prata.engines.connect import open_warehouse
from prata.operate.verify import verify_entities
from properties.files import entity_keys
from properties.states import DOMAIN, actual_state, differences
from properties.subject import Subject
from reference.rows import grouped, inheriting
from support.project import ScratchProject


class Trial:
    """`drawn` has each entity's name, schedule and stories."""

    def __init__(self, root, drawn):
        self.scratch = ScratchProject.init(root)
        self.subjects = [Subject(self.scratch, *each) for each in drawn]
        self.failures = {}
        """By entity, what first went wrong. It takes no part in later runs."""
        self.seen = Counter()
        self.comparisons = 0
        self._entities = self._generate()

    def run(self):
        for run in range(len(self.subjects[0].schedule.runs)):
            self.step(run)
        self._verify()
        return self

    def step(self, run):
        for subject in self._sound():
            subject.decide(run, self._entities[subject.name])
            subject.edit_contract()
        self._entities = self._generate()
        for subject in self._sound():
            subject.deliver_and_request(self._entities[subject.name])
            subject.foresee_build()
        self._compare(dbt_build(self.scratch.project))

    def _sound(self):
        return [subject for subject in self.subjects if subject.name not in self.failures]

    def _generate(self):
        self.scratch.contract({subject.name: entity_keys(subject.contract) for subject in self.subjects})
        api.generate(self.scratch.project)
        return {entity.name: entity for entity in api.selected_entities(self.scratch.project)}

    def _compare(self, nodes):
        with open_warehouse(self.scratch.project, read_only=True) as warehouse:
            for subject in self._sound():
                found = differences(subject.expected, actual_state(warehouse, subject.name))
                self._report(subject, _unforeseen_nodes(subject, nodes) + found)
                self.seen.update(_situations(subject))
                self.comparisons += 1

    def _verify(self):
        """The model knows nothing of hashes or of the shadow table. A rebuild does."""
        loaded = [subject for subject in self._sound() if not subject.is_stopped]
        verified = verify_entities(self.scratch.project, [self._entities[subject.name] for subject in loaded])
        for subject, verification in zip(loaded, verified, strict=True):
            self._report(subject, [f"verify: {difference}" for difference in verification.differences])

    def _report(self, subject, found):
        if found:
            self.failures[subject.name] = "\n".join([f"in {self.scratch.root}", *subject.diary, *found])

    def tally(self):
        return sum((subject.done for subject in self.subjects), self.seen)


def _unforeseen_nodes(subject, nodes):
    """Only the guard may fail a model, and only a blocking batch a test."""
    model = f"{DOMAIN}__{subject.name}"
    failed = {node.name: node.message for node in nodes if node.failed and model in node.tags}
    if subject.is_stopped:
        is_as_foreseen = list(failed) == [model] and "--rule-change" in failed[model]
    else:
        is_blocked = any(verdict.is_blocking for verdict in subject.verdicts)
        is_as_foreseen = list(failed) == ([f"prata_no_held_batch__{model}"] if is_blocked else [])
    return [] if is_as_foreseen else [f"dbt failed on: {failed or 'nothing'}"]


def _gaps(rows):
    return sum(value is None for row in rows for value in row.values.values())


def _situations(subject):
    """What the state that was just compared had in it."""
    found = {rule for _, _, *rules in subject.expected["open quarantine"] for rule in rules}
    contract = subject.loaded_contract
    valid = [row for each in subject.verdicts if each.is_live and each.is_accepted for row in each.rows if row.competes]
    for name, groups in {
        "inherited value": [valid],
        "inherited in its batch": grouped(valid, lambda r: r.batch),
    }.items():
        if any(_gaps(inheriting(contract, rows)) < _gaps(rows) for rows in groups):
            found.add(name)
    for verdict in subject.verdicts:
        twins = [each for each in subject.verdicts if each.is_live and each.batch.as_of == verdict.batch.as_of]
        is_part = subject.contract.is_full and verdict.is_live and len({each.batch.file for each in twins}) > 1
        situations = {
            "replaced batch": verdict.is_replaced,
            "snapshot in parts": is_part and verdict.is_accepted,
            "held part": is_part and not verdict.is_accepted,
            "superseded hold": verdict.is_live and not verdict.is_accepted and not verdict.is_blocking,
            "tombstone": verdict.is_accepted and any(row.is_tombstone for row in verdict.rows),
            "carried column": verdict.is_accepted and any(row.values.get("extra") for row in verdict.rows),
        }
        found |= {name for name, holds in situations.items() if holds}
    return found
