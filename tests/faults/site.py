"""A project to disturb, and what an undisturbed run leaves in it."""

import json
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet

from support.project import ScratchProject

KEYS = 20_000
CONTRACT = {
    "contas": {
        "write_strategy": "scd2",
        "primary_key": ["id"],
        "data_types": {"id": "string", "v": "integer", "op": "string", "dia": "date"},
        "deduplication": {"order_by": ["dia desc"]},
        "delete_when": "op = 'D'",
    },
    "saldos": {
        "load_type": "full",
        "primary_key": ["id"],
        "data_types": {"id": "string", "v": "integer"},
        "file": {"as_of_format": "%Y-%m-%d"},
    },
}
_TABLES = ("fin.contas", "control.shadow__fin__contas", "fin.saldos", "quarantine.records", "control.batches")
_TABLES += ("control.entities", "control.promotion")
_BOOKKEEPING = ("_metadata_is_reprocess", "_metadata_processed_at", "processed_at", "data_processamento")
# Batch ids end in random digits, so these hashes of them, and of files' times, differ from one landing to the next.
_VARYING = (*_BOOKKEEPING, "quarantine_id", "role", "fingerprint", "bronze_signature")
_FIRST_RUN, _SECOND_RUN = "2026-02-01T00:00:00", "2026-02-02T00:00:00"
_PATIENCE_SECONDS = 600


class Site(ScratchProject):
    def __init__(self, folder):
        super().__init__(folder / "project", {"PRATA_NOW": _FIRST_RUN})
        self._saved, self._processes = folder / "saved", []
        ScratchProject.init(self.root)
        self.contract(CONTRACT)
        self._deliver_accounts(day=3, keys=KEYS // 10)
        self._deliver_balances(day=1)
        self.prata("run")
        self.before = self.tables()

        self.env["PRATA_NOW"] = _SECOND_RUN
        self._deliver_accounts(day=5, keys=KEYS)
        self._deliver_accounts(day=2, keys=KEYS // 10)
        self._deliver_balances(day=2)
        (self.root / "logs/dbt.log").unlink()
        shutil.copytree(self.root, self._saved)
        self.prata("run")
        self.undisturbed = self.tables()

    def _deliver_accounts(self, day, keys):
        def line(key):
            value = "ten" if key % 500 == day else key * day % 3
            return f"k{key},{value},{'D' if key % 50 == 10 + day else 'U'},2026-01-0{day}"

        self.deliver("contas", "id,v,op,dia", *map(line, range(keys)))

    def _deliver_balances(self, day):
        lines = (f"k{key},{'ten' if key == 50 + day else key * day}" for key in range(200) if key % 10 != day)
        self.deliver("saldos", "id,v", *lines, name=f"2026-01-0{day}.csv")

    def restore(self):
        """Into the same folder, where dbt's saved parse still holds."""
        shutil.rmtree(self.root)
        shutil.copytree(self._saved, self.root)

    def launch(self, program, *arguments, **options):
        """Its output goes to a file, which can be watched as it grows."""
        path = self.root / f"output-{len(self._processes)}.txt"
        with path.open("w") as output:
            process = self.start(program, *arguments, **{"stdout": output, "stderr": subprocess.STDOUT} | options)
        process.said = path.read_text
        self._processes.append(process)
        return process

    def end_processes(self):
        while self._processes:
            with self._processes.pop() as process:
                process.kill()

    def tables(self):
        """A count and a digest for each table."""
        digests = {}
        for table in _TABLES:
            names = [row[0] for row in self.rows(f"select column_name from (describe {table})")]
            cells = [
                f"left({name}, 22)" if name.endswith("batch_id") else name for name in names if name not in _VARYING
            ]
            (digests[table],) = self.rows(f"select count(*), sum(hash(row({', '.join(cells)}))) from {table}")
        return digests

    def attempts(self, entity):
        return self.rows(
            "select status, error_message from control.control_silver_technical_loads"
            f" where entity = '{entity}' and started_at = '{_SECOND_RUN}' order by all"
        )

    def assert_whole_batches(self):
        for batch in (*self.batches("contas"), *self.batches("saldos")):
            rows = sum(pyarrow.parquet.read_table(part).num_rows for part in batch.glob("*.parquet"))
            assert rows == json.loads((batch / "manifest.json").read_text())["record_count"]

    def assert_next_run_heals(self):
        self.assert_whole_batches()
        self.prata("run", "--lock-timeout", 0)
        self.assert_as_if_undisturbed()

    def assert_as_if_undisturbed(self):
        assert [name for name, digest in self.tables().items() if digest != self.undisturbed[name]] == []
        attempts = self.rows("select status, count(*) from control.control_silver_technical_loads group by status")
        assert {status: count for status, count in attempts if status != "SILVER_TECH_FAILED"} == {
            "SILVER_TECH_PROCESSED": 5
        }
        assert self.rows("select veredicto, vigente from meta.veredictos where activo like 'fin.%'") == [
            ("apto", True)
        ] * len(CONTRACT)
        assert [len(self.batches(entity)) for entity in CONTRACT] == [3, 2]
        assert not list(self.root.glob("warehouse/bronze/*/*/.staging"))


def wait_until(condition, process):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None or condition(), f"it ended first:\n{process.said()}"
        assert time.monotonic() < deadline, f"it hangs:\n{process.said()}"
        time.sleep(0.002)


def children_of(process):
    """On Linux."""
    with suppress(FileNotFoundError):
        return list(map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()))
    return []


def has_ended(pid):
    """Waits for a process that is not our child. Its files are closed only when its last thread is gone."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True
        if "State:\tZ" in status and "Threads:\t1\n" in status:
            return True
        time.sleep(0.01)
    return False
