"""Whatever is done to an entity's files, each delivery counts once and in its place."""

import os
import shutil

import pytest

from support.histories import KINDS, History
from support.project import ScratchProject

SEEDS = int(os.environ.get("PRATA_HISTORY_SEEDS", "2"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_bronze_holds_the_deliveries_of_the_model(tmp_path, kind, seed):
    History(tmp_path / "start", kind, seed).play(25)


@pytest.mark.slow
def test_silver_holds_them_too_run_by_run_and_rebuilt(tmp_path):
    scratch = ScratchProject.init(tmp_path / "silver")
    histories = {History(tmp_path / f"{kind}{seed}", kind, seed): kind for kind in KINDS for seed in (1000, 1001)}
    entities = {
        history.name: {"load_type": KINDS[kind][0], "write_strategy": KINDS[kind][1]}
        | {"data_types": {"id": "string", "v": "string"}, "primary_key": ["id"] if kind == "merge" else []}
        for history, kind in histories.items()
    }
    scratch.contract({name: {key: value for key, value in keys.items() if value} for name, keys in entities.items()})
    scratch.prata("generate")
    for _ in range(2):
        for history in histories:
            history.play(15).restore()
            target = scratch.root / "warehouse/bronze/fin_erp" / history.name
            shutil.copytree(history.bronze.folder, target, dirs_exist_ok=True)
        scratch.build()
        for history in histories:
            assert scratch.rows(f"select id, v from fin.{history.name} order by 1, 2") == history.model.table(), (
                history.steps
            )
    scratch.prata("verify")
