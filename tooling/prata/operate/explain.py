"""`prata explain`: the story of one key. The macros rank its records; this puts that into words."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prata.contract.model import Entity, Strategy
from prata.dbt.macros import open_macros
from prata.engines.base import QueryError
from prata.generate.model_rules import model_rules
from prata.project import Project
from prata.support.errors import UsageError

Fields = Mapping[str, Any]
_ORDER_NAMES = {
    "_origin": "the batch's age (_metadata_as_of, _metadata_ingestion_at)",
    "_metadata_row_number": "line order",
}


@dataclass(frozen=True)
class Event:
    key: str
    file: str | None
    line: int | None
    """The record's number, for a source without lines."""
    batch_id: str
    fate: str
    why: str
    record: Mapping[str, str | None] | None


def explain_keys(project: Project, entity: Entity, parts: Sequence[str]) -> tuple[Event, ...]:
    """`parts` has a value for each key column, or that several times over."""
    assert entity.rules
    width = len(entity.rules.keys)
    if not width:
        raise UsageError(f"{entity.id} has no `primary_key` to explain. `prata query` reads its Bronze and quarantine.")
    if len(parts) % width:
        raise UsageError(
            f"The key of {entity.id} is ({', '.join(entity.rules.keys)}). Give a value for each, in that order."
        )
    events: list[Event] = []
    with open_macros(project) as macros:
        for key in (list(parts[start : start + width]) for start in range(0, len(parts), width)):
            try:
                story = macros.call("prata_explain", rules=model_rules(entity), key=key)
            except QueryError:  # A batch may have been discarded because it cannot be read.
                story = macros.call("prata_explain", rules=model_rules(entity), key=key, with_withdrawn=False)
            events += _Story(entity, ", ".join(key), story).events()
    return tuple(events)


class _Story:
    def __init__(self, entity: Entity, key: str, story: Fields) -> None:
        assert entity.rules
        self.key, self.strategy, self.is_full = key, entity.rules.strategy, entity.load_type == "full"
        self.warnings = {
            rule.name: f"{rule.name}: {(rule.message or rule.expect).rstrip('.')}"
            for rule in entity.rules.business_rules
        }
        self.batches = {batch["origin"]: batch for batch in story["batches"]}
        self.order = [name for name, _ in story["precedence"]]
        self.decisions = {decision["batch_id"]: decision for decision in story["decisions"]}
        self.records: list[Fields] = story["records"]
        self.inheritance = self._trace(story["givers"])
        self.contenders = [record for record in self.records if not self._kept_out(record)]

    def events(self) -> Iterator[Event]:
        for record in sorted(self.records, key=lambda each: (each["_origin"], each["_metadata_row_number"])):
            batch = self.batches[record["_origin"]]
            fate, why = self._kept_out(record) or self._contest(record)
            why += "".join(self.inheritance[_id(record)])
            if record.get("warnings") and not record["_errors"]:
                why += "".join(f"; warning: {self.warnings[name]}" for name in json.loads(record["warnings"]))
            if record["_correction"]:
                fate, why = (
                    f"corrected, {fate}",
                    f"{why}; it came with {_faults(record['former_faults'])}; {self._decision(record)}",
                )
            yield Event(
                self.key,
                batch["_metadata_source_file"],
                _line(record),
                batch["batch_id"],
                fate,
                why,
                json.loads(record["record"]),
            )
            if snapshot := self._deleting_snapshot(record):
                why = f"the key is absent from the snapshot of {snapshot['_metadata_as_of']:%Y-%m-%d %H:%M:%S}"
                yield Event(
                    self.key, snapshot["_metadata_source_file"], None, snapshot["batch_id"], "deleted", why, None
                )

    def _kept_out(self, record: Fields) -> tuple[str, str] | None:
        batch = self.batches[record["_origin"]]
        if batch["is_withdrawn"]:
            reason = next(
                (d["reason"] for d in self.decisions.values() if d["whole_batch"] and d["_origin"] == batch["origin"]),
                "it repeats a batch that was restored",
            )
            return "discarded", f"its batch was withdrawn ({reason})"
        if batch.get("is_replaced"):
            return "replaced", "its file was sent again"
        if record["_errors"] == "discarded":
            return "discarded", f"it came with {_faults(record['former_faults'])}; {self._decision(record)}"
        if not batch.get("outcome"):
            return "pending", "no build has taken its batch yet"
        if record["faults"]:
            return "quarantined", _faults(record["faults"])
        return ("held", f"its batch is held: {batch['reason']}: {batch['message']}") if batch["reason"] else None

    def _contest(self, record: Fields) -> tuple[str, str]:
        instant = record["instant"]
        if record["is_in_table"] and instant:
            return "won", f"the version from {record['valid_from'] or instant}" + (
                f" to {record['valid_to']}" if record["valid_to"] else ", still current"
            )
        if record["is_in_table"]:
            return "won", "it is in Silver"
        winner = self._winner(record)
        if winner is not record:
            return "lost", f"to {self._place(winner)}, on {self._deciding_column(winner, record)}"
        if record["_is_deleted"]:
            return "deleted", "it is a tombstone (delete_when)"
        if instant:
            return "repeated", f"no tracked column changed at {instant}"
        if self.strategy in (Strategy.OVERWRITE, Strategy.REPLACE_PARTITION):
            return "overwritten", "another delivery holds its table or partition"
        return "won", "until the key was deleted" if self._deleting_snapshot(
            record
        ) else "but it is not in Silver: run `prata verify`"

    def _trace(self, givers: Sequence[Fields]) -> defaultdict[str, list[str]]:
        """Under `partial_updates`, by record: the values that it has from others, or gave to a row of the table."""
        records, told = {_id(record): record for record in self.records}, defaultdict(list)
        for row in givers:
            taker, columns = _id(row), defaultdict(list)
            for name, giver in row.items():
                if not name.startswith("_") and giver not in (None, taker) and records[taker]["is_in_table"]:
                    columns[giver].append(name)
            for giver, names in columns.items():
                told[taker].append(f"; it has {', '.join(names)} from {self._place(records[giver])}")
                told[giver].append(f"; it gave {', '.join(names)} to {self._place(records[taker])}")
        return told

    def _place(self, record: Fields) -> str:
        return f"{self.batches[record['_origin']]['_metadata_source_file']}:{_line(record)}"

    def _winner(self, record: Fields) -> Fields:
        """Slices compete only within one delivery, and history only for one instant."""
        in_slices = self.strategy in (Strategy.OVERWRITE, Strategy.REPLACE_PARTITION)
        delivery = self.batches[record["_origin"]]["delivery"]
        return next(
            rival
            for rival in self.contenders
            if rival["instant"] == record["instant"]
            and (not in_slices or self.batches[rival["_origin"]]["delivery"] == delivery)
        )

    def _deciding_column(self, winner: Fields, loser: Fields) -> str:
        n, name = next((n, name) for n, name in enumerate(self.order) if winner[f"order_{n}"] != loser[f"order_{n}"])
        return (
            _ORDER_NAMES.get(name)
            or f"{name} ({winner[f'order_{n}'] or 'null'} against {loser[f'order_{n}'] or 'null'})"
        )

    def _deleting_snapshot(self, record: Fields) -> Fields | None:
        """The snapshot that deleted the key, if this record was the last one of it before."""
        if not (self.is_full and self.strategy in (Strategy.MERGE, Strategy.SCD2) and record in self.contenders):
            return None
        own = self.batches[record["_origin"]]["delivery"]
        parts = [batch for batch in self.batches.values() if batch["is_part"] and batch["is_whole"]]
        spared = {b["delivery"] for b in parts if any(r["_origin"] == b["origin"] for r in self.records)}
        later = [batch for batch in parts if batch["delivery"] > own and batch["delivery"] not in spared]
        snapshot = min(later, key=lambda batch: batch["origin"], default=None)
        if snapshot is None:
            return None
        last = next(
            each for each in self.contenders if self.batches[each["_origin"]]["delivery"] < snapshot["delivery"]
        )
        return snapshot if last is record and not record["_is_deleted"] else None

    def _decision(self, record: Fields) -> str:
        decision = self.decisions[record["decision"]]
        return f"{decision['kind']} of {decision['ingestion_at']:%Y-%m-%d} ({decision['reason']})"


def _id(record: Fields) -> str:
    return f"{record['_origin']}:{record['_metadata_row_number']}"


def _line(record: Fields) -> int:
    return int(record["line"] or record["_metadata_row_number"])


def _faults(errors: str) -> str:
    return "; ".join(f"{_reason(fault)}: {fault['message'].rstrip('.')}" for fault in json.loads(errors))


def _reason(fault: Fields) -> str:
    return f"broken_rule in {fault['column']}" if fault["rule"] == "broken_rule" else str(fault["rule"])
