"""Takes records and cells out of Bronze. Only the parts that hold them are written again, and all change at once."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prata.bronze import store
from prata.bronze.erasures import BLANKED, Key
from prata.bronze.manifest import Manifest, name_columns, schema_hash
from prata.bronze.parts import HASH_COLUMN, open_part_writer
from prata.bronze.writer import described
from prata.contract.model import DatabaseSource, Entity, is_pii
from prata.generate.rules import transformation_version
from prata.privacy.search import Found, Search
from prata.project import Project

_NUMBER = "_metadata_row_number"
_COPIES = ("_quarantine_record_original", "_quarantine_record_normalizado_parcial")
_NO_TEXT = pa.scalar(None, pa.string())


@dataclass
class Cut:
    """What goes from a batch and its decisions."""

    gone: pa.Table
    """Rows of `Found.records`."""
    blanked: Sequence[Mapping[str, Any]] = ()
    """Such rows, each with the Silver columns to `keep`."""
    findings: Sequence[str] = ()
    has_fault: bool = False
    settled: Mapping[str, str] = field(default_factory=dict)
    """By row number, the fate that a record had in the batch which this one has grown from."""
    hides_name: bool = False
    hides_header: bool = False

    @classmethod
    def of(cls, found: Found, entity: Entity, blanks: bool) -> "Cut":
        """With `blanks`, a valid record stays, less its personal cells. A quarantined one always goes."""
        records = found.records
        stays = pc.is_in(records["fate"], pa.array(["survivor", "duplicate"])) if blanks else records["keep"].is_valid()
        plain = [column.name for column in entity.columns if not is_pii(column.tags)]
        blanked = [
            row | {"keep": json.loads(row["keep"]) if row["keep"] else plain}
            for row in records.filter(stays).to_pylist()
        ]
        return cls(records.filter(pc.invert(stays)), blanked, found.findings, found.has_fault)

    @classmethod
    def of_rows(cls, numbers: Sequence[int] = ()) -> "Cut":
        """Where there is no batch to judge them in."""
        texts = dict.fromkeys(("cause", "correction", "fate", "partition"), pa.nulls(len(numbers), pa.string()))
        flags = pa.nulls(len(numbers), pa.bool_())
        return cls(pa.table({"number": pa.array(numbers, pa.int64()), "is_tombstone": flags, **texts}))

    @property
    def causes(self) -> Counter[str | None]:
        """How many records each value's hash accounts for."""
        counts = Counter({each["values"]: each["counts"] for each in self.gone["cause"].value_counts().to_pylist()})
        return counts + Counter(row["cause"] for row in self.blanked if not row["is_blanked"])


def decisions_on_nothing(
    project: Project, entity: Entity, manifests: Sequence[Manifest], among: Collection[str]
) -> dict[str, Cut]:
    """Rows of these decisions whose record is erased: they were restored, or taken before quarantine had followed."""

    def numbers(batch_id: str) -> pa.ChunkedArray:
        chunks = []
        for part in store.parts(project, entity, batch_id):
            with suppress(ValueError), store.open_part(part) as stream:
                chunks += pq.read_table(stream, columns=[_NUMBER])[0].chunks
        return pa.chunked_array(chunks, pa.int64())

    cut = {item.batch_id: item for item in manifests if item.kind == "data" and item.erased.get("records")}
    cuts = {}
    for decision in (item for item in manifests if item.kind != "data" and item.batch_id in among):
        if batch := cut.get(decision.parent_batch_id or ""):
            decided, present = numbers(decision.batch_id), numbers(batch.batch_id)
            gone = [number for number in decided.filter(pc.invert(pc.is_in(decided, present))).to_pylist() if number]
            if gone and len(present) + batch.erased["records"] == batch.record_count:
                cuts[decision.batch_id] = Cut.of_rows(gone)
    return cuts


class Rewriting:
    """For the holder of the entity's lock. `key` is for an erasure: an expiry seals nothing."""

    def __init__(self, search: Search, entity: Entity, manifests: Sequence[Manifest], key: Key | None) -> None:
        self._search, self._project, self._entity, self._key = search, search.session.project, entity, key
        self._families: dict[str | None, list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            self._families[manifest.batch_id].append(manifest)
            if manifest.kind != "data":
                self._families[manifest.parent_batch_id].append(manifest)

    def carry_out(self, cuts: Mapping[str, Cut], takes_whole_keys: bool) -> None:
        """`takes_whole_keys` says that no record stays of a key that loses one."""
        project, entity = self._project, self._entity
        names = [manifest.batch_id for name in cuts for manifest in self._families[name]]
        parts = defaultdict(list)
        for part in store.parts(project, entity, *names):
            parts[Path(part).parent.name].append(part)
        files: dict[str, list[Path]] = {}
        for name, cut in cuts.items():
            folders = {item.batch_id: _Folder(self, item, cut, parts[item.batch_id]) for item in self._families[name]}
            if not any(folder.staged for folder in folders.values()):
                continue
            for folder in folders.values():
                if folder.manifest.kind == "data":
                    self._keep(folder, cut, takes_whole_keys)
                if folder.staged or folder.manifest.kind == "data":
                    files[folder.manifest.batch_id] = folder.finish()
        if files:
            store.replace_files(project, entity, files)

    def _keep(self, folder: "_Folder", cut: Cut, takes_whole_keys: bool) -> None:
        """Adds to the manifest's `erased` what the batch's outcome and its other records depended on."""
        old, gone = folder.manifest.erased, cut.gone
        fates = Counter({each["values"]: each["counts"] for each in gone["fate"].value_counts().to_pylist()})
        is_decided = pc.or_(gone["correction"].is_valid(), pc.equal(gone["fate"], "discarded"))
        is_carried = pc.is_in(gone["number"], pa.array(map(int, cut.settled), pa.int64()))
        settled = {}
        for row in gone.filter(pc.or_(is_decided, is_carried)).to_pylist():
            settled[str(row["number"])] = fate = cut.settled.get(str(row["number"]), row["fate"])
            fates.update({row["fate"]: -1})
            fates.update({fate: 1})
        added = {
            "records": len(gone),
            # Under columns that do not fit the contract, a record's faults say nothing of it.
            "invalid": 0 if cut.has_fault else fates["invalid"],
            "discarded": fates["discarded"],
            "not_tombstones": pc.sum(pc.invert(gone["is_tombstone"])).as_py() or 0,
            "blanked": sum(not row["is_blanked"] for row in cut.blanked) - folder.blanked_and_gone,
        }
        is_by_person = self._key and any(
            column.subject and column.name in self._search.state["partition_by"] for column in self._entity.columns
        )
        partitions = gone.filter(pc.equal(gone["fate"], "survivor"))["partition"].drop_null().unique().to_pylist()
        hashes = {*(each["hash"] for each in old.get("partitions", ())), *(() if is_by_person else partitions)}
        erased = {name: old.get(name, 0) + count for name, count in added.items()} | {
            "findings": sorted({*old.get("findings", ()), *cut.findings}),
            "partitions": [{"hash": each} for each in sorted(hashes)],
            "settled": {**old.get("settled", {}), **settled},
            "extracted": [*old.get("extracted", ()), *folder.extracted],
        }
        if takes_whole_keys and not (cut.blanked or cut.hides_name or cut.hides_header or cut.settled):
            erased |= {
                "previous": old.get("revision"),
                "version": transformation_version(self._entity),
                "last_silver": fates["survivor"],
                "last_duplicate": fates["duplicate"],
                "last_quarantine": fates["invalid"] + fates["discarded"],
            }
        stored = {name: value for name, value in erased.items() if value}
        revision = json.dumps([old.get("revision"), stored, [described(path) for path in folder.staged]])
        folder.content["erased"] = {"revision": hashlib.sha256(revision.encode()).hexdigest()[:16]} | stored
        if self._key:
            self._seal(folder, cut, self._key)

    def _seal(self, folder: "_Folder", cut: Cut, key: Key) -> None:
        content, manifest = folder.content, folder.manifest
        content["source_file_hash"] = key.seal(manifest.source_file_hash)
        if folder.held_cursor:  # The next extract then starts from an earlier batch's.
            content["cursor"] = {name: text for name, text in manifest.cursor.items() if name not in ("last", "form")}
        if cut.hides_name:
            content["source_file"] = key.seal(manifest.source_file)
            content["path_values"] = {name: key.seal(text) for name, text in manifest.path_values.items()}
        if cut.hides_header:
            columns = name_columns([""] * len(manifest.columns))
            content |= {"columns": [vars(column) for column in columns], "schema_hash": schema_hash(columns)}


class _Folder:
    """One batch or decision, with the parts that change staged anew."""

    def __init__(self, rewriting: Rewriting, manifest: Manifest, cut: Cut, parts: Sequence[str]) -> None:
        project, entity = rewriting._project, rewriting._entity
        self.manifest, self._cut, self._key = manifest, cut, rewriting._key
        self.content: dict[str, Any] = json.loads(store.manifest_text(project, entity, manifest.batch_id) or "")
        self.extracted: list[str] = []
        """The sealed hashes of the records, by which the next extract, or the workbook when it grows, knows them."""
        self.held_cursor = False
        self.blanked_and_gone = self._dropped = 0
        self._is_data = manifest.kind == "data"
        self._is_extract = self._is_data and isinstance(entity.source, DatabaseSource)
        self._folder = store.staging_folder(project, entity, manifest.batch_id)
        self._gone = cut.gone["number"].combine_chunks()
        sources = rewriting._search.layout(manifest.batch_id)["sources"]
        self._blanked: dict[frozenset[str], list[int]] = defaultdict(list)
        """By the Bronze columns that they keep. Only the version of a record that stands keeps any."""
        for row in cut.blanked:
            stands = row["correction"] == (None if self._is_data else manifest.batch_id)
            kept = frozenset(source for name in row["keep"] if stands for source in sources.get(name, ()))
            self._blanked[kept].append(row["number"])
        self._touched = pa.concat_arrays([self._gone, pa.array([row["number"] for row in cut.blanked], pa.int64())])
        self.staged = [path for part in parts if (path := self._rewrite(part))]

    def finish(self) -> list[Path]:
        new = {path.name: described(path) for path in self.staged}
        if "parts" in self.content:
            self.content["parts"] = [new.get(part["name"], part) for part in self.content["parts"]]
        if not self._is_data:
            self.content["record_count"] -= self._dropped
            self.content["erased"] = {"records": self.manifest.erased.get("records", 0) + self._dropped}
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / store.MANIFEST_FILE
        path.write_bytes((json.dumps(self.content, ensure_ascii=False) + "\n").encode())
        return [*self.staged, path]

    def _rewrite(self, part: str) -> Path | None:
        is_all = self._is_data and (self._cut.hides_name or self._cut.hides_header)
        with store.open_part(part) as stream, pq.ParquetFile(stream) as source:
            if not (is_all or pc.any(pc.is_in(source.read([_NUMBER])[0], self._touched)).as_py()):
                return None
            self._folder.mkdir(parents=True, exist_ok=True)
            path, has_changed = self._folder / Path(part).name, False
            with open_part_writer(path, self._changed(source.schema_arrow.empty_table()).schema) as target:
                for group in range(source.num_row_groups):
                    before = source.read_row_group(group)
                    after = self._changed(before)
                    has_changed = has_changed or not after.equals(before)
                    if len(after):
                        target.write_table(after)
        return path if has_changed or is_all else None

    def _changed(self, table: pa.Table) -> pa.Table:
        if len(touched := table.filter(pc.is_in(table[_NUMBER], self._touched))):
            self._note(touched)
            count, table = len(table), table.filter(pc.invert(pc.is_in(table[_NUMBER], self._gone)))
            self._dropped += count - len(table)
            for kept, numbers in self._blanked.items():
                table = _blanked(table, pc.is_in(table[_NUMBER], pa.array(numbers, pa.int64())), kept)
        if self._is_data and self._key and self._cut.hides_name:
            name = pa.scalar(self._key.seal(self.manifest.source_file))
            table = _with(table, "_metadata_source_file", pa.repeat(name, len(table)))
        if self._is_data and self._cut.hides_header:
            columns = self.manifest.columns
            names = {old.name: new.name for old, new in zip(columns, name_columns([""] * len(columns)), strict=True)}
            table = _with(table, "_metadata_typed", pa.nulls(len(table), pa.string())).rename_columns(names)
        return table

    def _note(self, touched: pa.Table) -> None:
        is_blanked = pc.equal(touched[HASH_COLUMN], BLANKED)
        self.blanked_and_gone += pc.sum(pc.and_(is_blanked, pc.is_in(touched[_NUMBER], self._gone))).as_py() or 0
        if self._key and self._is_data and self.manifest.source_ends_line is None:
            self.extracted += [self._key.seal(text) for text in touched[HASH_COLUMN].to_pylist() if text != BLANKED]
        if self._key and self._is_extract:
            cursor = self.manifest.cursor
            for column in self.manifest.columns:
                if column.header == cursor.get("column") and cursor.get("last") in touched[column.name].to_pylist():
                    self.held_cursor = True


def _blanked(table: pa.Table, chosen: pa.ChunkedArray, kept: frozenset[str]) -> pa.Table:
    for name in table.column_names:
        if name in _COPIES or not (name in kept or name.startswith(("_metadata_", "_quarantine_"))):
            table = _with(table, name, pc.if_else(chosen, _NO_TEXT, table[name]))
    malformed = table["_metadata_malformed"]
    table = _with(table, "_metadata_malformed", pc.if_else(pc.and_(chosen, malformed.is_valid()), "", malformed))
    return _with(table, HASH_COLUMN, pc.if_else(chosen, BLANKED, table[HASH_COLUMN]))


def _with(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)
