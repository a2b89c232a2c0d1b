"""A scratch project, driven as a user drives it."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from unittest import mock

import yaml

from prata.cli.main import main
from prata.dbt.build import dbt_build
from prata.engines.connect import open_warehouse
from prata.generate.scaffold import init_project
from prata.operate.query import run_query
from prata.project import open_project

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def text(self):
        return self.stdout + self.stderr

    def json(self):
        return json.loads(self.stdout)

    def expecting(self, status):
        assert status in (None, self.status), f"exit status {self.status}, not {status}:\n{self.text}"
        return self


def call_prata(*arguments, env=None):
    """In this process, which spares each call the import of dbt and Soda."""
    stdout, stderr, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["prata", *map(str, arguments)]),
        mock.patch.dict(os.environ, env or {}),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as stop:
            status = int(stop.code or 0)
    return Outcome(status, stdout.getvalue(), stderr.getvalue())


class ScratchProject:
    """Commands assert the exit status `expect`; None takes any. `env` is added to the environment of each."""

    def __init__(self, root, env=None):
        self.root, self.env = Path(root), dict(env or {})

    @classmethod
    def init(cls, root, locale="pt_BR", timezone=None, example=False, env=None):
        """In English, whatever the locale."""
        init_project(Path(root), locale, timezone, example)
        return cls(root, env).speaking("en")

    def speaking(self, language):
        self.write("prata.yml", re.sub("(?m)^language: .*", f"language: {language}", self.read("prata.yml")))
        return self

    @property
    def project(self):
        return open_project(self.root, self.env.get("PRATA_TARGET"))

    def write(self, name, content):
        """Text is dedented, and written as UTF-8. Bytes go as they are."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def contract(self, entities, name="Fin_Erp", **config):
        """`entities` maps a name to its keys. An entity reads data/<name>/* unless it says otherwise."""
        defaults = {"template_version": "2.0", "source_type": "file", "source_system": {"name": name.split("_")[1]}}
        config = defaults | {"tags": {"governance.data_owner": "Financeiro"}} | config
        listed = [
            {"name": entity} | ({} if "query" in keys else {"path": f"data/{entity}/*"}) | keys
            for entity, keys in entities.items()
        ]
        document = json.loads(json.dumps({"config": config, "entities": listed}))  # Shared lists would become aliases.
        return self.write(f"contracts/{name}.yml", yaml.safe_dump(document, sort_keys=False, allow_unicode=True))

    def deliver(self, entity, *lines, name=None):
        """A file for the entity, by default named after those already there."""
        name = name or f"{len(list(self.root.glob(f'data/{entity}/*'))) + 1:03}.csv"
        return self.write(f"data/{entity}/{name}", "".join(f"{line}\n" for line in lines).encode())

    def batches(self, entity):
        """The entity's folders in Bronze, oldest first."""
        return sorted(self.root.glob(f"warehouse/bronze/*/{entity}/[!.]*/"))

    def prata(self, *arguments, expect=0):
        return call_prata("--project", self.root, *arguments, env=self.env).expecting(expect)

    def start(self, program, *arguments, **options):
        """`prata`, `dbt` or `soda` as a process of its own, in the project's folder."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [PROGRAMS / program, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.root, env=os.environ | self.env, **pipes | options)

    def command(self, program, *arguments, expect=0):
        """`start`, and wait for the end."""
        with self.start(program, *arguments) as process:
            stdout, stderr = process.communicate()
        return Outcome(process.returncode, stdout, stderr).expecting(expect)

    def build(self, *select):
        """`dbt build` alone, in this process. Returns each node's result by name."""
        with mock.patch.dict(os.environ, self.env):
            return {node.name: node for node in dbt_build(self.project, select)}

    def dbt_statuses(self):
        """The status of each node in dbt's last run, by name."""
        results = json.loads(self.read("target/run_results.json"))["results"]
        return {result["unique_id"].split(".")[2]: result["status"] for result in results}

    def rows(self, sql):
        return list(self._query(sql).rows)

    def dicts(self, sql):
        return self._query(sql).dicts()

    def value(self, sql):
        ((value,),) = self.rows(sql)
        return value

    def tamper(self, sql):
        """Writes to the warehouse behind prata's back."""
        with open_warehouse(self.project) as warehouse:
            warehouse.query(sql)

    def _query(self, sql):
        with mock.patch.dict(os.environ, self.env):
            return run_query(self.project, sql)
