"""Random histories. A schedule is one entity's contract and runs; a story is what one key does in each of its files."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import product

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from reference.inputs import EXTRA, INGESTION, ROW_NUMBER, TYPES, Contract

STRATEGIES = ("merge", "append", "append_dedup", "overwrite", "replace_partition", "scd2", "versioned_append")
KINDS = (*product(STRATEGIES, ("incremental", "full")), ("merge", "partial"), ("scd2", "partial"))
"""`partial` is incremental, with `partial_updates`."""
COLUMNS = tuple(TYPES)
_DAY, _LINE = ("day", "desc"), (ROW_NUMBER, "desc")
_DATING_ORDERS = ((_DAY,), (_DAY,), (_DAY, _LINE), (_DAY, ("v", "asc")), (_DAY, (INGESTION, "desc")), (), (_LINE,))
_OTHER_ORDERS = ((("day", "asc"),), (("v", "desc"), _DAY))
_FLAWS = ("bad v", "bad day", "no key", "malformed")


@dataclass(frozen=True)
class Deliver:
    day: int
    part: str
    header: tuple[str, ...]
    temper: str
    """`clean`, `usual`, `dirty` or `empty`."""

    @property
    def file_name(self):
        return f"{date(2025, 12, 31) + timedelta(self.day)}_{self.part}.csv"


@dataclass(frozen=True)
class Act:
    """Something that an operator does. `pick` chooses among the batches that it can apply to when its time comes."""

    kind: str
    pick: int


@dataclass(frozen=True)
class ChangeRules:
    contract: Contract
    if_stopped: str
    """`override` or `undo`, in the run after the guard stops it."""


@dataclass(frozen=True)
class Line:
    cells: tuple[str, ...]
    """All but the key: part, day, v, note, op, extra."""
    flaw: str | None
    remedy: str
    """What is done about it if it is in quarantine when an operator passes."""


@dataclass(frozen=True)
class Schedule:
    contract: Contract
    runs: tuple[tuple[Deliver | Act | ChangeRules, ...], ...]

    @property
    def file_count(self):
        return sum(isinstance(event, Deliver) for run in self.runs for event in run)


def weighted(*pairs):
    return st.sampled_from([value for value, weight in pairs for _ in range(weight)])


def one_in(count):
    return weighted((False, count - 1), (True, 1))


@st.composite
def contracts(draw, strategy, is_full, is_dated):
    needs_key = strategy in ("merge", "scd2", "versioned_append")
    is_keyed = needs_key or not draw(one_in(3))
    is_dated_by_order = strategy in ("scd2", "versioned_append") and not is_full
    orders = _DATING_ORDERS + (() if is_dated_by_order else _OTHER_ORDERS)
    return Contract(
        strategy,
        is_full,
        is_keyed,
        is_dated,
        order_by=draw(st.sampled_from(orders)) if is_keyed and strategy != "append" else (),
        has_tombstones=is_keyed and (needs_key or strategy == "append_dedup") and not draw(one_in(3)),
        track_columns=draw(st.sampled_from([None, ("v",), ("v", "note")])) if strategy == "scd2" else None,
        requires_v=draw(one_in(4)),
        note_may_be_absent=draw(one_in(4)),
        on_schema_drift=draw(st.sampled_from(["block", "ignore", "evolve"])),
        on_invalid_record="fail" if draw(one_in(8)) else "quarantine",
        max_reject_percent=draw(st.sampled_from([50, 40, 60])),
    )


def edits(contract):
    small = [
        {"partial_updates": False} if contract.partial_updates else {"requires_v": not contract.requires_v},
        {"max_v": None if contract.max_v else 2},
        {"upper_note": not contract.upper_note},
        {"declares_extra": not contract.declares_extra},
        *[{"max_reject_percent": 5 if contract.max_reject_percent > 5 else 50}] * 3,  # Likely to trip the guard.
        {"max_reject_percent": 90},
        {"on_invalid_record": "fail" if contract.on_invalid_record == "quarantine" else "quarantine"},
        *({"on_schema_drift": policy} for policy in ("block", "ignore", "evolve")),
    ]
    edited = st.sampled_from([replace(contract, **edit) for edit in small])
    new = st.sampled_from(STRATEGIES).flatmap(lambda name: contracts(name, contract.is_full, contract.is_dated))
    return one_in(5).flatmap(lambda is_new: new if is_new else edited).filter(lambda other: other != contract)


_HEADERS = weighted(
    (COLUMNS, 14),
    (COLUMNS[::-1], 1),
    ((*COLUMNS, EXTRA), 3),
    (tuple(name for name in COLUMNS if name != "note"), 1),
    (COLUMNS[1:], 1),
)
_DELIVERIES = st.builds(
    Deliver,
    st.sampled_from(range(1, 6)),
    weighted(("a", 2), ("b", 1)),
    _HEADERS,
    weighted(("usual", 11), ("clean", 5), ("dirty", 3), ("empty", 1)),
)
_PARTIAL_DELIVERIES = st.builds(
    lambda delivery, gone: replace(delivery, header=tuple(name for name in delivery.header if name != gone)),
    _DELIVERIES,
    weighted((None, 3), ("note", 1), ("v", 1)),
)
_PICKS = st.sampled_from(range(60))
_DECISIONS = weighted((None, 3), ("settle rows", 4), ("accept", 3), ("discard batch", 3))
_REQUESTS = weighted(
    (None, 14), ("batch", 2), ("ingestion window", 1), ("update window", 1), ("all", 1), ("rebuild", 1)
)


@st.composite
def schedules(draw, strategy, load, run_count):
    contract, deliveries = draw(contracts(strategy, load == "full", is_dated=not draw(one_in(6)))), _DELIVERIES
    if load == "partial":
        contract, deliveries = replace(contract, partial_updates=True, requires_v=False), _PARTIAL_DELIVERIES
    first = contract
    runs = [tuple(draw(deliveries) for _ in range(draw(st.sampled_from([2, 1, 3]))))]
    for _ in range(run_count - 1):
        if draw(one_in(3)):  # An ordinary day, which takes the paths that read least: one new file, in order.
            last_day = max(event.day for run in runs for event in run if isinstance(event, Deliver))
            runs.append((Deliver(last_day + 1, "a", COLUMNS, "usual"),))
            continue
        events = [Act(kind, draw(_PICKS)) for kind in (draw(_DECISIONS), draw(_REQUESTS)) if kind]
        if draw(one_in(4)):
            contract = draw(edits(contract))
            events.append(ChangeRules(contract, draw(st.sampled_from(["override", "undo"]))))
        count = draw(weighted((1, 3), (2, 2), (3, 1), (0, 3 if events else 0)))
        runs.append((*events, *(draw(deliveries) for _ in range(count))))
    return Schedule(first, tuple(runs))


# Few values, so that repeats and ties are common.
_LINES = st.builds(
    Line,
    st.tuples(
        weighted(("x", 12), ("y", 6), ("", 1)),
        weighted(*((f"2026-01-0{day}", 5) for day in range(1, 6)), ("", 1)),
        weighted(("1", 10), ("2", 4), ("01", 1), ("3", 1), ("", 1)),
        weighted(("p", 10), ("P", 1), ("", 1)),
        weighted(("U", 5), ("D", 1)),
        weighted(("", 2), ("e", 1)),
    ),
    weighted((None, 32), *((flaw, 1) for flaw in _FLAWS)),
    weighted(("mend", 4), ("mend and backdate", 1), ("give to a neighbour", 1), ("botch", 1), ("discard", 2), ("", 1)),
)


# An event leaves out some of part, v and note.
_PARTIAL_LINES = st.builds(
    lambda line, gaps: replace(line, cells=tuple("" if n in gaps else cell for n, cell in enumerate(line.cells))),
    _LINES,
    st.sampled_from([(), (0,), (2,), (3,), (0, 2), (0, 3), (2, 3), (0, 2, 3)]),
)


@st.composite
def stories(draw, schedule):
    """For each file of the schedule, the key's lines in it."""
    sizes = weighted((1, 10), (0, 4 if schedule.contract.is_full else 8), (2, 2), (3, 1))
    story, new_line = [], _PARTIAL_LINES if schedule.contract.partial_updates else _LINES
    for _ in range(schedule.file_count):
        lines = []
        for _ in range(draw(sizes)):
            lines.append(lines[-1] if lines and draw(one_in(3)) else draw(new_line))
        story.append(tuple(lines))
    return tuple(story)


def example(strategy, with_seed):
    """Examples are collected, and not tested one by one, because one dbt call must serve them all.

    Each has its own seed: Hypothesis's first example is the plainest, and its later ones are variations.
    """
    found = []

    @seed(with_seed)
    @settings(
        max_examples=2, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(strategy)
    def collect(drawn):
        found.append(drawn)

    collect()
    return found[-1]


def draw_entities(with_seed, rounds, run_count, key_count, kinds):
    """Each round has an entity of every kind. Yields names, schedules and distinct stories."""
    for turn, (strategy, load) in product(range(rounds), kinds):
        name = f"{strategy}_{load}_{turn}"
        schedule = example(schedules(strategy, load, run_count), f"{with_seed} {name}")
        drawn = (example(stories(schedule), f"{with_seed} {name} {key}") for key in range(key_count))
        yield name, schedule, [story for story in dict.fromkeys(drawn) if any(story)]
