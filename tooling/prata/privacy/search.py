"""Runs the macros of `privacy/` over an entity's Bronze. They decide; this hands them lists and takes their answers."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from prata.bronze import store
from prata.bronze.erasures import Erasures
from prata.bronze.manifest import reduced_header
from prata.contract.model import Entity, FileSource
from prata.contract.places import parse_span
from prata.dbt.macros import Macros
from prata.dbt.scratch import open_scratch_macros
from prata.engines.base import QueryError
from prata.generate.model_rules import model_rules
from prata.locking import holding
from prata.privacy.readings import former_columns
from prata.project import Project
from prata.quality.privacy import without_values
from prata.support.errors import DataError
from prata.support.sql_text import text_literal

_IDENTIFIER_LENGTHS = {"cpf": 11, "cnpj": 14, "cuit": 11, "rut": 9, "nif": 9}


@dataclass(frozen=True)
class Found:
    """A batch's records that go, a row each, and what must be kept of it first."""

    records: pa.Table
    findings: Sequence[str]
    has_fault: bool


class Session:
    """A scratch DuckDB, which is started when it is first needed."""

    def __init__(self, project: Project, stack: ExitStack, is_dry_run: bool) -> None:
        self.project, self._stack, self._is_dry_run = project, stack, is_dry_run

    @cached_property
    def folder(self) -> Path:
        """It may get spilled records, so it has a fixed place, which the search after a killed one clears."""
        if self._is_dry_run:
            return Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="prata-search-")))
        folder = self.project.root / "warehouse" / ".search"
        folder.parent.mkdir(exist_ok=True)
        self._stack.enter_context(holding(self.project, FileLock(f"{folder}.lock"), "another search of Bronze to end"))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._stack.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    @cached_property
    def _macros(self) -> Macros:
        return self._stack.enter_context(open_scratch_macros(self.folder))

    def call(self, macro: str, /, **arguments: object) -> Any:
        try:
            return self._macros.call(macro, **arguments)
        except QueryError as error:
            cause = without_values(str(error)).partition(" LINE ")[0]
            raise DataError(f"Bronze cannot be searched: {cause}. `prata verify` names a damaged batch.") from None

    def listed(self, name: str, rows: Sequence[Mapping[str, object]]) -> str:
        (self.folder / name).write_text(json.dumps(rows), "utf-8")
        return (self.folder / name).as_posix()

    def hashes(
        self,
        entity: Entity,
        subjects: Collection[str],
        secret: str,
        texts: Sequence[str],
        former_columns: Sequence[Mapping[str, object]],
    ) -> list[tuple[int, str, bool]]:
        """Each text's place, a hash of it as a column reads it, and whether the column could."""
        rows = self.call(
            "prata_seal_values",
            rules=model_rules(entity) | {"former_columns": former_columns},
            subjects=subject_columns(entity, subjects),
            secret=secret,
            texts=[{"place": place, "text": text} for place, text in enumerate(texts)],
        )
        return [(int(row["place"]), row["_cause"], row["_is_read"]) for row in rows]


@contextmanager
def open_session(project: Project, is_dry_run: bool = False) -> Iterator[Session]:
    with ExitStack() as stack:
        yield Session(project, stack, is_dry_run)


def subject_columns(entity: Entity, subjects: Collection[str]) -> dict[str, str]:
    return {column.name: column.subject for column in entity.columns if column.subject and column.subject in subjects}


def _widths(entity: Entity) -> list[int]:
    """The lengths that a value has in a fixed-width line, where no sign sets it apart. Short ones are in any line."""
    if not isinstance(entity.source, FileSource) or (settings := entity.source.settings).format != "fixed":
        return []
    subjects = [column for column in entity.columns if column.subject]
    headers = {header for column in subjects for header in column.reduced_headers}
    widths = {_IDENTIFIER_LENGTHS[name] for column in subjects for name in column.identifiers}
    for places in (settings.columns, *(kind.columns for kind in settings.record_types.values())):
        if isinstance(places, Mapping):
            spans = (parse_span(place) for name, place in places.items() if reduced_header(name) in headers)
            widths |= {stop - start for start, stop in spans}
    return sorted(width for width in widths if width >= min(_IDENTIFIER_LENGTHS.values()))


class Search:
    """One look at an entity's batches. It is out of date once any is rewritten."""

    def __init__(self, session: Session, entity: Entity) -> None:
        self.session, project = session, session.project
        rules = model_rules(entity) | {"trial_bronze": store.engine_root(project)}
        self.state: dict[str, Any] = session.call("prata_open_search", rules=rules)
        self.state |= {"former_columns": former_columns(entity, Erasures(project)), "widths": _widths(entity)}
        for name in ("threads", "memory_limit"):
            value = project.duckdb_config.get(name)
            session.call("prata_execute", sql=f"set {name} = {text_literal(str(value))}" if value else f"reset {name}")
        self._batches = {batch["batch_id"]: batch for batch in self.state["folders"]}
        self._checked: set[str] = set()
        self.damage = {
            name: f"{store.location(project, entity)}/{name} has no manifest of its own that can be read."
            " Restore it from a backup, or discard the batch."
            for name, batch in self._batches.items()
            if batch["files"] is None or not batch["is_readable"]
        }
        """For each batch that cannot be searched, why."""

    def call(self, macro: str, /, **arguments: object) -> Any:
        return self.session.call(macro, entity=self.state, **arguments)

    def batches(self, among: Collection[str] | None = None) -> list[dict[str, Any]]:
        """Those that are as their manifests say: to rewrite a damaged one would hide the damage."""
        names = [name for name in self._batches if among is None or name in among]
        if unchecked := [name for name in names if name not in self._checked]:
            damaged = self.call("prata_damaged_among", batch_ids=unchecked)
            self.damage |= {row["damaged_batch_id"]: row["damage"] for row in damaged}
            self._checked.update(unchecked)
        return [self._batches[name] for name in names if name not in self.damage]

    def layout(self, batch_id: str) -> dict[str, Any]:
        return dict(self.state["layouts"].get(self.state["layout_of"][batch_id], {"sources": {}, "faults": []}))

    def found(self, forced: Mapping[str, Collection[str]]) -> dict[str, Found]:
        """What the search has staged, by batch, and the records of `forced` too."""
        path = self.session.folder / "found.parquet"
        listed = [
            {"_origin": int(batch["origin"]), "_metadata_row_number": number}
            for batch in self.batches(forced)
            for number in forced[batch["batch_id"]]
        ]
        findings = self.call("prata_describe_found", forced=listed, path=path.as_posix())
        if not findings:
            return {}
        table, start, found = pq.read_table(path).sort_by("batch_id"), 0, {}
        for counted in table["batch_id"].value_counts().to_pylist():
            name, count = counted["values"], counted["counts"]
            found[name] = Found(table.slice(start, count), findings[name], bool(self._batches[name]["fault"]))
            start += count
        return found
