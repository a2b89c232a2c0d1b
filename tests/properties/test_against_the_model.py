"""Silver is a function of Bronze and the contract: after every run of random histories, it equals the model's.

A scenario is one key's story under one entity's schedule. The keys of an entity share its contract, its files and
its runs, so the schedules are counted too. For a soak, or another draw:

    PRATA_SOAK_SEED=7 PRATA_SOAK_ROUNDS=5 PRATA_SOAK_RUNS=10 pytest tests/properties -m slow
"""

import os
from dataclasses import dataclass

import pytest

from properties.scenarios import KINDS, draw_entities
from properties.trial import Trial


@dataclass(frozen=True)
class Draw:
    seed: str
    rounds: int
    runs: int
    keys: int = 40
    kinds: tuple[tuple[str, str], ...] = KINDS


# These two take a snapshot almost as they take an increment, and so wait for the long draw.
_ALIKE = {("append", "full"), ("append_dedup", "full")}
QUICK = Draw("quick", rounds=1, runs=4, kinds=tuple(kind for kind in KINDS if kind not in _ALIKE))
LONG = Draw(
    os.environ.get("PRATA_SOAK_SEED", "long"),
    rounds=int(os.environ.get("PRATA_SOAK_ROUNDS", 2)),
    runs=int(os.environ.get("PRATA_SOAK_RUNS", 6)),
)
EVERYDAY = {
    *("file in order", "late file", "resent file", "replaced batch", "snapshot in parts", "tombstone"),
    *("missing_key", "missing_required", "invalid_type", "invalid_date", "malformed_record", "unresolvable_duplicate"),
    *("reject_limit_exceeded", "incompatible_schema", "carried column", "held part", "superseded hold"),
    *("record: mend", "record: mend and backdate", "record: give to a neighbour", "record: botch", "record: discard"),
    *("batch accepted", "batch discarded", "reprocess", "rule change"),
    *("inherited value", "inherited in its batch"),
}
RARE = {"empty_snapshot", "stopped by the guard", "guard overridden", "rule change undone"}


@pytest.fixture(
    scope="module", params=[pytest.param(QUICK, id="quick"), pytest.param(LONG, id="long", marks=pytest.mark.slow)]
)
def draw(request):
    return request.param


@pytest.fixture(scope="module")
def trial(draw, tmp_path_factory):
    drawn = draw_entities(draw.seed, draw.rounds, draw.runs, draw.keys, draw.kinds)
    return Trial(tmp_path_factory.mktemp("histories"), drawn).run()


@pytest.mark.parametrize(("strategy", "load"), KINDS)
def test_every_run_ends_as_the_model_says(draw, trial, strategy, load):
    if (strategy, load) not in draw.kinds:
        pytest.skip("in the long draw only")
    names = [f"{strategy}_{load}_{turn}" for turn in range(draw.rounds)]
    assert set(names) <= {subject.name for subject in trial.subjects}
    if failures := [trial.failures[name] for name in names if name in trial.failures]:
        pytest.fail("\n\n".join(failures), pytrace=False)


def test_the_histories_are_many_and_varied(draw, trial, capsys):
    schedules = len({subject.schedule for subject in trial.subjects})
    scenarios = sum(len(subject.stories) for subject in trial.subjects)
    with capsys.disabled():
        print(f"\n{scenarios:,} key scenarios in {schedules} entity schedules; {trial.comparisons} tables compared")
    assert schedules == len(draw.kinds) * draw.rounds
    assert scenarios >= 500 * draw.rounds
    assert EVERYDAY | (RARE if draw.seed == "long" else set()) <= trial.tally().keys()
