"""One entity under test: each event of its schedule is done to prata and to the model alike."""

from collections import Counter
from dataclasses import replace

from prata.bronze.ingest import ingest_entities
from prata.control import decisions, requests
from properties import files
from properties.scenarios import Act, ChangeRules, Deliver
from properties.states import expected_state
from reference.gate import judge
from reference.inputs import Batch

_REASON = "drawn at random"
_DECISIONS = ("settle rows", "accept", "discard batch")


class Subject:
    def __init__(self, scratch, name, schedule, stories):
        self.scratch, self.name, self.schedule, self.stories = scratch, name, schedule, stories
        self.contract = schedule.contract
        self.batches = []
        self.loaded_contract, self.verdicts, self.expected = None, [], None
        """As of the last build that the guard let through."""
        self.is_stopped = False
        self.done = Counter()
        self.diary = [str(self.contract)]
        self._events, self._if_stopped, self._files_sent, self._made_from = (), None, 0, {}

    def decide(self, run, entity):
        """Decisions are taken on what the last build showed, so they come first."""
        self._events = self.schedule.runs[run]
        self.diary.append(f"run {run}")
        for act in self._acts(lambda kind: kind in _DECISIONS and not self.is_stopped):
            if act.kind == "discard batch":
                self._discard_batch(entity, act.pick)
            elif act.kind == "settle rows" or not self._accept(entity, act.pick):
                self._settle_rows(entity, act.pick)

    def edit_contract(self):
        if self.is_stopped and self._if_stopped == "undo":
            self.contract = self.loaded_contract
            self._note("rule change undone")
        for event in self._events:
            if isinstance(event, ChangeRules) and not self.is_stopped:
                self.contract, self._if_stopped = event.contract, event.if_stopped
                self._note("rule change", self.contract)

    def deliver_and_request(self, entity):
        for event in self._events:
            if isinstance(event, Deliver):
                self._deliver(entity, event)
        if self.is_stopped and self._if_stopped == "override":
            requests.request_reprocess(self.scratch.project, entity, "rule_change", _REASON)
            self._note("guard overridden")
        for act in self._acts(lambda kind: kind not in _DECISIONS):
            self._request(entity, act)

    def foresee_build(self):
        verdicts = judge(self.contract, self.batches)
        accepted_before = [verdict.batch for verdict in self.verdicts if verdict.is_accepted]
        would_hold = any(each.is_live and not each.is_accepted and each.batch in accepted_before for each in verdicts)
        self.is_stopped = would_hold and self.contract != self.loaded_contract and not self.is_stopped
        if self.is_stopped:
            self._note("stopped by the guard")
        else:
            self.loaded_contract, self.verdicts = self.contract, verdicts
            self.expected = expected_state(self.contract, verdicts)

    def _acts(self, is_wanted):
        return [event for event in self._events if isinstance(event, Act) and is_wanted(event.kind)]

    def _note(self, what, *details):
        self.done[what] += 1
        self.diary.append(" ".join(map(str, ("  ", what, *details))))

    def _deliver(self, entity, delivery):
        made = list(files.file_records(delivery, [story[self._files_sent] for story in self.stories]))
        self._files_sent += 1
        records, name = [record for record, _, _ in made], delivery.file_name
        self.scratch.deliver(self.name, *files.csv_lines(delivery.header, records), name=name)
        (result,) = ingest_entities(self.scratch.project, [entity])
        assert not result.problems
        for manifest in result.landed:  # None, if the same bytes have landed before.
            self.batches.append(
                Batch(manifest.batch_id, name, manifest.as_of, manifest.ingestion_at, delivery.header, records)
            )
            self._made_from |= {(manifest.batch_id, each.number): (key, line, each.cells) for each, key, line in made}
            is_late = any(manifest.as_of < batch.as_of for batch in self.batches)
            kind = "resent file" if manifest.parent_batch_id else "late file" if is_late else "file in order"
            self._note(kind, manifest.batch_id, delivery)

    def _discard_batch(self, entity, pick):
        if batch := _picked([verdict.batch for verdict in self.verdicts if not verdict.batch.is_discarded], pick):
            decisions.discard_batch(self.scratch.project, entity, batch.id, _REASON)
            batch.is_discarded = True
            self._note("batch discarded", batch.id)

    def _accept(self, entity, pick):
        over_limit = [each for each in self.verdicts if each.is_live and each.reason == "reject_limit_exceeded"]
        if verdict := _picked(over_limit, pick):
            decisions.accept_batch(self.scratch.project, entity, verdict.batch.id, _REASON)
            verdict.batch.accepted_invalid_count = len(verdict.invalid)
            self._note("batch accepted", verdict.batch.id)
        return verdict

    def _settle_rows(self, entity, pick):
        """In all batches or in one, each open record gets the remedy that its story has for it."""
        troubled = [verdict for verdict in self.verdicts if verdict.is_live and verdict.invalid]
        if not troubled:
            return
        project, corrections, discards = self.scratch.project, [], []
        rows = {(row["batch_id"], row["source_row_number"]): row for row in decisions.read_quarantine(project, entity)}
        for verdict in troubled if pick % 2 else [_picked(troubled, pick // 2)]:
            for record in (row.record for row in verdict.invalid):
                place = verdict.batch.id, record.number
                key, line, as_it_came = self._made_from[place]
                remedy = ("mend", "discard")[pick % 3 == 0] if record.is_corrected else line.remedy
                if remedy == "discard":
                    discards.append(rows[place]["quarantine_id"])
                    record.is_discarded, record.cells = True, as_it_came
                elif remedy:
                    cells = _remedied(key, line, remedy)
                    record.cells = {name: cells[name] for name in verdict.batch.header}
                    record.is_corrected, record.is_malformed = True, False
                    corrections.append(decisions.Correction(rows[place], *zip(*record.cells.items(), strict=True)))
                self.done[f"record: {remedy or 'left open'}"] += 1
        decisions.correct_records(project, entity, corrections, _REASON)
        decisions.discard_records(project, entity, discards, _REASON)
        self.diary.append(f"   {len(corrections)} corrected, {len(discards)} discarded")

    def _request(self, entity, act):
        """A reprocess changes nothing, so the model is not told."""
        batch = _picked([batch for batch in self.batches if not batch.is_discarded], act.pick)
        if not batch:
            return
        is_by_day = self.contract.order_by[:1] == (("day", "desc"),)
        by_ingestion = requests.Window(batch.ingestion_at.isoformat(), "9999-01-01")
        by_update = requests.Window("2026-01-02", "2026-01-03", "update")
        selection = {
            "batch": requests.Batch(batch.id),
            "ingestion window": by_ingestion,
            "update window": by_update if is_by_day else replace(by_ingestion, end=by_ingestion.start),
        }.get(act.kind, act.kind)
        requests.request_reprocess(self.scratch.project, entity, selection, _REASON)
        self._note("reprocess", selection)


def _picked(candidates, pick):
    return candidates[pick % len(candidates)] if candidates else None


def _remedied(key, line, remedy):
    changes = {
        "mend and backdate": {"day": "2025-12-31"},
        "give to a neighbour": {"id": files.key_name(key ^ 1)},
        "botch": {"v": "eleven"},
    }
    return files.sound_cells(key, line) | changes.get(remedy, {})
