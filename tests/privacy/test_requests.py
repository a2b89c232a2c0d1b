"""The keys of erasure, and the calls that are refused before anything is searched."""

from datetime import datetime

import pytest

from prata.contract.durations import before
from support.project import ScratchProject

COLUMNS = {"data_types": {"cpf": "string", "dia": "date"}, "columns": {"cpf": {"subject": "cpf"}}}


@pytest.fixture
def project(tmp_path):
    return ScratchProject.init(tmp_path, env={"PRATA_PRIVACY_KEY": ""})


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"primary_key": ["cpf"], "on_erase": "blank"}, "`cpf`, in the key"),
        ({"write_strategy": "append_dedup", "on_erase": "blank"}, "tells rows apart"),
        ({"retention": {"max_age": "6m"}}, "like 5y, 18mo"),
        ({"retention": {"max_age": "0y"}}, "not an age"),
        ({"retention": {"max_age": "5y", "column": "cpf"}}, "needs a date or a timestamp"),
        ({"retention": {"max_age": "5y", "column": "data"}}, "no column `data`"),
    ],
)
def test_validate_refuses(project, keys, said):
    project.contract({"t": COLUMNS | keys})
    assert said in project.prata("validate", expect=2).text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["cpf", "52998224725"], "--reason"),
        (["cpf", "--reason", "r"], "no value"),
        (["52998224725", "cpf", "--reason", "r"], "The contracts have: cpf"),
        (["cpf", "52998224725", "--reason", "asked by 529.982.247-25"], "holds the value"),
        (["cpf", "--from", "nowhere.txt", "--reason", "r"], "nowhere.txt"),
        (["cpf", "52998224725", "--reason", "r"], "PRATA_PRIVACY_KEY"),
    ],
)
def test_erase_refuses_and_repeats_no_value(project, arguments, said):
    project.contract({"t": COLUMNS})
    text = project.prata("erase", *arguments, expect=2).text
    assert said in text
    assert "529" not in text
    assert not list(project.root.glob("warehouse/bronze/*"))


def test_an_age_follows_the_calendar():
    assert before(datetime(2028, 2, 29, 8), "5y") == datetime(2023, 2, 28, 8)
    assert before(datetime(2026, 1, 31), "1y 2mo 1d") == datetime(2024, 11, 29)
