"""All that follows from a key's declaration, on keys that no contract has."""
# ruff: noqa: RUF009

from dataclasses import dataclass, field
from datetime import timedelta

import jsonschema
import pytest

from prata.contract.changes import changed_keys
from prata.contract.document import read_document
from prata.contract.durations import parse_duration
from prata.contract.findings import Findings
from prata.contract.keys.declaration import key, read_keys, section, shaping, written
from prata.contract.keys.shapes import FLAG, either, list_of, map_of, text, whole_number
from prata.contract.model import Place
from prata.contract.schemas import schema_files, yamale_text
from prata.contract.structure import check_structure
from prata.contract.validators import make_schema
from prata.contract.writing import to_yaml
from prata.generate.rules import transformation_version
from prata.project import open_project
from prata.support.packaged import SCHEMAS
from support.contract_texts import EVERY_KEY, parse
from support.released import released_revision


@dataclass(frozen=True)
class Step:
    place: Place = field(compare=False)
    origin: str = key(text(), "", name="from", required=True)
    note: str | None = key(text(), "", shapes=False)


@dataclass(frozen=True)
class Holder:
    wait: timedelta | None = key(text(parse_duration), "", shapes=False, breaking=False)
    strict: bool = key(FLAG, "", breaking=lambda _, new: new.strict)
    fields: object = key(either(list_of(text()), map_of(whole_number(1))), "")
    steps: tuple = key(list_of(section("step", Step)), "")


SHAPE = section("holder", Holder)
FULL = "wait: 90m\nstrict: yes\nfields: {a: 2}\nsteps:\n  - {from: x, note: y}\n"


def read(content):
    document, _ = read_document("f", content.encode())
    findings = Findings(problem for _, problem in check_structure(document, make_schema(yamale_text(SHAPE))))
    return read_keys(Holder, document, findings), list(map(str, findings))


def test_keys_are_read_and_written():
    holder, problems = read(FULL)
    assert (holder, problems) == (Holder(timedelta(minutes=90), True, {"a": 2}, (Step(Place("f"), "x", "y"),)), [])
    assert holder.steps[0].place.line == 5
    assert read(to_yaml(written(holder))) == (holder, [])
    jsonschema.validate(written(holder), SHAPE.json)


def test_only_what_is_set_and_shapes_the_data_counts():
    assert shaping(read("strict: false\nwait: 1h")[0]) == {}
    assert shaping(read(FULL)[0]) == {"strict": True, "fields": {"a": 2}, "steps": [{"origin": "x"}]}


def test_changes_are_judged():
    assert list(changed_keys(read(FULL)[0], read("fields: {a: 2}")[0])) == [
        (False, "`wait` changes from 1h30m to unset"),
        (False, "`strict` changes from true to false"),
        (True, "`steps` changes"),
    ]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("wait: soon", "f:1: error: `soon` is not a length of time"),
        ("fields:\n  a: 0", "f:2: error: `a` must be a whole number from 1 up"),
        ("fields:\n  - [a]", "f:2: error: each item of `fields` must be a single value"),
        ("steps:\n  - note: y", "f:2: error: `from` is missing"),
        ("steps:\n  - from: x\n    notes: y", "f:3: error: unknown key `notes`. Did you mean `note`?"),
    ],
)
def test_mistakes_are_placed(content, says):
    (problem,) = read(content)[1]
    assert problem.startswith(says)


def test_the_schemas_that_validate_uses_are_fresh():
    for name, content in schema_files().items():
        assert (SCHEMAS / name).read_text(encoding="utf-8").endswith(content), "run `prata generate`"


@released_revision()
def test_versions_are_those_that_released_projects_store():
    entities = parse(EVERY_KEY).entities
    assert [transformation_version(entity) for entity in entities if entity.rules] == [
        "7487b71b76875a22",
        "4751841207ac3644",
    ]


def test_in_the_settings_the_last_of_two_keys_wins(tmp_path):
    (tmp_path / "prata.yml").write_text("locale: pt_BR\nthreads: 2\nlocale: es_AR\n")
    settings = open_project(tmp_path).settings
    assert (settings.locale, settings.threads, settings.max_age) == ("es_AR", 2, "24h")
