"""Random histories of an entity's files, played through real landing and through a plain model of docs/inputs.md."""

import os
import random
import shutil
from dataclasses import dataclass, field, replace
from itertools import count

from prata.bronze import store
from prata.bronze.landed import Landed
from prata.contract.model import Column, DataType, FileSource, Rules, Strategy
from support.bronze import Bronze

KINDS = {
    "append": ("incremental", "append", False),
    "merge": ("incremental", "merge", False),
    "snapshots": ("full", "overwrite", False),
    "dated_append": ("incremental", "append", True),
    "dated_snapshots": ("full", "overwrite", True),
}
DATES = ("2026-01-01", "2026-01-02", "2026-01-03")


@dataclass(eq=False)
class Delivery:
    text: str
    date: str
    texts: set[str] = field(default_factory=set)
    """All that it has been."""


class Model:
    """Is told what was done, so it needs no times or hashes. It knows nothing of settings, backups or folders."""

    def __init__(self, kind):
        load_type, self.strategy, self.is_dated = KINDS[kind]
        self.is_full = load_type == "full"
        self.deliveries = []
        self.of_file = {}
        self.had = {}

    def write(self, name, text):
        own, date = self.of_file.get(name), name[:10] if self.is_dated else ""
        if own and own.text == text:
            return
        is_return = own and text in self.had[name] and self.strategy != "append"
        is_known = any(text in item.texts and item.date == date for item in self.deliveries)
        if own and self.is_dated:
            self.deliveries.remove(own)
        elif is_known and not is_return and (self.is_dated or not self.is_full):
            return
        elif own and not self.is_full and text.startswith(own.text):
            self.deliveries.remove(own)
        else:
            own = self.of_file[name] = Delivery(text, date)
        own.text = text
        own.texts.add(text)
        self.had.setdefault(name, set()).add(text)
        self.deliveries.append(own)

    def rename(self, old, new):
        self.of_file[new] = self.of_file.pop(old)
        self.had[new] = self.had.pop(old)

    def standing(self):
        """Each delivery's date and records, oldest first."""
        pairs = [(item.date, records(item.text)) for item in sorted(self.deliveries, key=lambda item: item.date)]
        return list(dict.fromkeys(pairs)) if self.is_dated else pairs

    def table(self):
        standing = self.standing()
        if self.is_full:
            standing = [item for item in standing if item[0] == standing[-1][0]] if self.is_dated else standing[-1:]
        rows = [row for _, of_delivery in standing for row in of_delivery]
        return sorted(dict(rows).items() if self.strategy == "merge" else rows)


def records(text):
    return tuple(tuple(line.split(",")) for line in text.splitlines()[1:])


class History:
    """The files are in `inbox`, beside the project."""

    def __init__(self, root, kind, seed):
        self.random, self.model, self.steps = random.Random(f"{kind} {seed}"), Model(kind), []
        self.root, self.name, self.folder = root, f"{kind}_{seed}", "0"
        self.settings = {"as_of_format": "%Y-%m-%d"} if self.model.is_dated else {}
        self.texts, self.written, self.numbers = {}, [], count(100)
        self.inbox.mkdir(parents=True)
        self.bronze = Bronze(root / "project")
        rules = Rules((Column("id", DataType("string")), Column("v", DataType("string"))), Strategy(KINDS[kind][1]))
        self.bronze.configure(name=self.name, load_type=KINDS[kind][0], rules=rules, source=FileSource("../inbox/**"))
        self.bronze.configure(file=self.settings)
        self.backup, self.has_lost_times = None, False

    @property
    def inbox(self):
        return self.root / "inbox" / self.folder

    def play(self, length):
        actions = [self.write, self.write, self.grow, self.grow, self.copy, self.rename, self.resend, self.go_back]
        actions += [self.delete, self.move_folder, self.move_project, self.edit_settings, self.back_up, self.restore]
        for _ in range(length):
            action = self.random.choice(actions) if self.texts else self.write
            self.steps.append(action.__name__)
            action()
            self.ingest()
            assert self.standing() == self.model.standing(), self.steps
        assert not self.ingest().landed, self.steps
        return self

    def ingest(self):
        result = self.bronze.ingest()
        assert result.status == 0, (result.problems, self.steps)
        return result

    def standing(self):
        landed = Landed(store.read_manifests(self.bronze.project, self.bronze.entity), {}, {})
        newest = {(last := landed.slot(batch)[-1]).batch_id: last for batch in landed.batches.values()}
        ordered = sorted(newest.values(), key=lambda batch: (batch.as_of, batch.ingestion_at, batch.batch_id))
        pairs = [
            (f"{batch.as_of:%Y-%m-%d}" if self.model.is_dated else "", tuple(map(tuple, self.bronze.rows(batch)[1:])))
            for batch in ordered
        ]
        return list(dict.fromkeys(pairs)) if self.model.is_dated else pairs

    def write(self):
        self._put(self._new_name(), self._new_text())

    def resend(self):
        self._put(self._any_name(), self._new_text())

    def grow(self):
        name = self._any_name()
        text = self.texts[name]
        self._put(name, text + ("" if text.endswith("\n") else "5\n") + self._line())

    def copy(self):
        """Of any file that there ever was."""
        self._put(self._new_name(), self.random.choice(self.written))

    def go_back(self):
        name = self._any_name()
        if earlier := sorted(self.model.had.get(name, ())):
            self._put(name, self.random.choice(earlier))

    def rename(self):
        old = self._any_name()
        new = f"{old[:10]}_{next(self.numbers)}.csv"
        self.steps.append((old, new))
        (self.inbox / old).rename(self.inbox / new)
        self.texts[new] = self.texts.pop(old)
        if old in self.model.of_file:
            self.model.rename(old, new)

    def delete(self):
        self._remove(self._any_name())

    def move_folder(self):
        old, self.folder = self.inbox, str(next(self.numbers))
        old.rename(self.inbox)
        if not self.model.is_full and self.random.random() < 0.3:
            self.grow()

    def move_project(self):
        """Now and then as `cp -r` does it, without the files' times."""
        old, self.root = self.root, self.root.with_name(f"{self.name}_{next(self.numbers)}")
        shutil.copytree(old, self.root)
        if self.random.random() < 0.4:
            self.has_lost_times = True
            for name in self.texts:
                self._stamp(name)
        self.bronze.root = self.root / "project"
        self.bronze.project = replace(self.bronze.project, root=self.bronze.root)

    def edit_settings(self):
        key, value = self.random.choice([("delimiter", ","), ("encoding", "utf-8"), ("header_line", 1)])
        self.settings[key] = None if self.settings.get(key) else value
        self.bronze.configure(file=self.settings)

    def back_up(self):
        self.backup = shutil.copytree(self.bronze.folder, self.root.parent / f"{self.name}_{next(self.numbers)}")

    def restore(self):
        """An older Bronze, or none, is put in its place, a run lands on it, and then the rest comes back."""
        if self.has_lost_times and self.model.is_full and not self.model.is_dated:
            return  # With another name and another time, nothing tells a snapshot from a new one.
        newer = self.bronze.folder.rename(self.root / f"newer_{next(self.numbers)}")
        if self.backup:
            shutil.copytree(self.backup, self.bronze.folder)
        self.ingest()
        shutil.copytree(newer, self.bronze.folder, dirs_exist_ok=True)

    def _put(self, name, text):
        self.steps.append((name, text))
        (self.inbox / name).write_text(text)
        self._stamp(name)
        self.texts[name] = text
        self.written.append(text)
        self.model.write(name, text)
        own = self.model.of_file.get(name)
        if own is None or own.text != text:  # What a skipped file is later taken for has tests of its own.
            self.ingest()
            self._remove(name)

    def _remove(self, name):
        (self.inbox / name).unlink()
        del self.texts[name]

    def _stamp(self, name):
        moment = 1_700_000_000 + 10 * next(self.numbers)
        os.utime(self.inbox / name, (moment, moment))

    def _new_name(self):
        return f"{self.random.choice(DATES)}_{next(self.numbers)}.csv"

    def _any_name(self):
        return self.random.choice(sorted(self.texts))

    def _new_text(self):
        return (
            self.random.choice(self.written) if self.written and self.random.random() < 0.2 else "id,v\n" + self._line()
        )

    def _line(self):
        return f"{self.random.randint(1, 3)},{next(self.numbers)}" + self.random.choice(["\n", "\n", ""])
