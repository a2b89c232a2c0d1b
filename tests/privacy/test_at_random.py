"""People are erased at random among late data, corrections and kills. Then every byte is searched."""

import os
import random
import time
from dataclasses import dataclass
from datetime import date, timedelta

import pytest

from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("PRATA_TEST_SEED", "17"))
KEYS = {
    "primary_key": ["id"],
    "data_types": {"email": "string", "nome": "string", "valor": "integer", "dia": "date"},
    "columns": {"email": {"subject": "email", "case": "lower"}, "nome": {"tags": {"security.classification": "PII"}}},
    "deduplication": {"order_by": ["dia desc"]},
    "max_reject_percent": 100,
}
ENTITIES = {"latest": KEYS | {"on_erase": "blank"}, "history": KEYS | {"write_strategy": "scd2", "serve": True}}
PEOPLE = range(8)


def email(person):
    return f"pessoa{person}@example.com"


def name(person):
    return f"Fulana{person}Tal"


@dataclass
class Record:
    person: int
    key: int
    value: int
    """Unique, and its day too."""
    state: str
    """`valid`, `invalid` or `malformed`."""
    has_email: bool

    def line(self, chance):
        spelled = chance.choice([str.upper, str.lower, " {} ".format])(email(self.person)) if self.has_email else ""
        value = f"x{self.value}x" if self.state == "invalid" else self.value
        cells = [self.key, spelled, name(self.person), value, date(2025, 1, 1) + timedelta(self.value)]
        return ";".join(map(str, cells + ["one too many"] * (self.state == "malformed")))


class World:
    def __init__(self, root):
        self.chance, self.records, self.erased = random.Random(SEED), [], set()
        self.values = self.chance.sample(range(1, 500), 499)
        self.project = ScratchProject.init(root, env={"PRATA_PRIVACY_KEY": "a key for this test alone"})
        self.project.contract({entity: keys | {"path": "data/all/*"} for entity, keys in ENTITIES.items()})

    def deliver(self, count):
        """Days come in any order. A key's first record says whose it is, and later ones may not."""
        chance, lines = self.chance, []
        for _ in range(count):
            person = chance.choice(PEOPLE)
            key = person * 10 + chance.randrange(2)
            is_first = all(record.key != key for record in self.records)
            state = "valid" if is_first else chance.choice(["valid", "valid", "invalid", "invalid", "malformed"])
            self.records.append(Record(person, key, self.values.pop(), state, is_first or chance.random() < 0.5))
            lines.append(self.records[-1].line(chance))
        self.project.deliver("all", "id;email;nome;valor;dia", *lines)

    def correct(self):
        waiting = [record for record in self.records if record.state == "invalid" and record.person not in self.erased]
        chosen = self.chance.sample(waiting, -(-len(waiting) // 2))
        for entity in ENTITIES:
            path = self.project.root / "data" / "fix.csv"
            self.project.prata("quarantine", "export", f"fin.{entity}", "--out", path)
            text = path.read_text("utf-8")
            for record in chosen:
                text = text.replace(f"x{record.value}x", str(record.value))
                record.state = "valid"
            path.write_text(text, "utf-8")
            self.project.prata("reprocess", f"fin.{entity}", "--quarantine", path, "--reason", "r", "--request-only")

    def erase_until(self, has_come):
        person = self.chance.choice([each for each in PEOPLE if each not in self.erased])
        self.erased.add(person)
        before = self.progress()
        with self.project.start("prata", "erase", "email", email(person).upper(), "--reason", "asked") as process:
            while process.poll() is None and not has_come(before, self.progress()):
                time.sleep(0.002)
            process.kill()
            assert process.wait() != 0, "it ended before the kill"

    def progress(self):
        warehouse, log = self.project.root / "warehouse", self.project.root / "logs" / "dbt.log"
        return {
            "entries": len(list(warehouse.glob("bronze/.erasures/*.json"))),
            "manifests": [path.stat().st_size for path in sorted(warehouse.glob("bronze/*/*/[!.]*/manifest.json"))],
            "builds": log.read_text(errors="replace").count("Finished running") if log.exists() else 0,
        }

    def check(self):
        project, valid = self.project, [record for record in self.records if record.state == "valid"]
        traces = [text for person in self.erased for text in (name(person), email(person), email(person).upper())]
        assert holders(project.root, *traces) == []
        staying = sorted((str(r.key), name(r.person), r.value) for r in valid if r.person not in self.erased)
        assert sorted(project.rows("select id, nome, valor from fin.history")) == staying
        winners = {record.key: record for record in sorted(valid, key=lambda record: record.value)}.values()
        books = {(str(r.key), None if r.person in self.erased else name(r.person), r.value) for r in winners}
        assert set(project.rows("select id, nome, valor from fin.latest")) == books
        still_open = sum(record.state != "valid" and record.person not in self.erased for record in self.records)
        assert (
            project.value("select count(*) from quarantine.records where status like '%QUARANTINED'") == 2 * still_open
        )
        assert project.value("select count(*) from control.erasures") == len(self.erased)


MOMENTS = {
    "the request is on the record": lambda before, now: now["entries"] > before["entries"],
    "Bronze is being rewritten": lambda before, now: now["manifests"] != before["manifests"],
    "the tables are built": lambda before, now: now["builds"] > before["builds"],
}


def test_the_next_run_leaves_no_byte_of_them_and_every_other_record(tmp_path):
    world = World(tmp_path)
    world.deliver(30)
    world.project.prata("run")
    for moment in world.chance.sample(sorted(MOMENTS), len(MOMENTS)):
        world.correct()
        if world.chance.random() < 0.5:
            world.project.prata("run")
        world.erase_until(MOMENTS[moment])
        world.deliver(12)
        world.project.prata("run")
        world.check()
    world.project.prata("verify")
