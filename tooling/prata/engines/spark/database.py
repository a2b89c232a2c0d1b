"""Silver in Spark's default catalog."""

import os
import re
import shutil
import tempfile
import uuid
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prata.bronze.views import MANIFEST_TYPES, data_files, manifest_texts
from prata.contract.model import Entity
from prata.engines.base import QueryError, Table, Warehouse, records_json, without_jvm_stack
from prata.engines.spark.translation import bronze_tables, bronze_view, literal, translate
from prata.project import Project
from prata.support import clock

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_READS = re.compile("Show|Describe|Explain")
_CHANGES_CATALOG = re.compile(r"\s*(create|drop|alter)\b", re.IGNORECASE)
_MANIFESTS = "control.manifests"


class SparkWarehouse(Warehouse):
    engine = "spark"

    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._attached: set[str] = set()
        self._tables: set[str] | None = None
        # A view can read no variable here, so a stopped clock is written into it.
        self.now_sql = literal(clock.now()) if clock.is_stopped() else "localtimestamp()"
        session.conf.set("spark.sql.ansi.doubleQuotedIdentifiers", "true")

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        if _CHANGES_CATALOG.match(sql):
            self._tables = None
        with explaining_errors():
            frame = self._run(sql, parameters)
            return Table(tuple(frame.columns), [tuple(map(_plain, row)) for row in frame.collect()])

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.query(f"insert into {self.relation(table)} {self._rows_for(table, rows)}")

    def overwrite(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.query(f"insert overwrite {self.relation(table)} {self._rows_for(table, rows)}")

    def records_sql(self, records: Sequence[Mapping[str, object]], names: Sequence[str]) -> str:
        return _from_json(records_json(records, names), dict.fromkeys(names, "string"))

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    def tables(self) -> set[str]:
        """Kept between calls, as it takes two statements for each schema."""
        if self._tables is None:
            self._tables = self._list_tables("tables", "views")
        return set(self._tables)

    def stored_tables(self) -> set[str]:
        return self._list_tables("tables") - self._list_tables("views")

    @contextmanager
    def secret(self, text: str) -> Iterator[str]:
        """A view of a local row, as a literal would show in Spark's plans and event log."""
        java: Any = self._session._jvm
        name, strings = f"prata_secret_{uuid.uuid4().hex}", java.org.apache.spark.sql.Encoders.STRING()
        self._session._jsparkSession.createDataset([text], strings).createOrReplaceTempView(name)
        try:
            yield f"(select value from {name})"
        finally:
            self._session.catalog.dropTempView(name)

    def sha256_sql(self, binary: str) -> str:
        return f"sha2({binary}, 256)"

    def _list_tables(self, *kinds: str) -> set[str]:
        schemas = (row[0].strip("`") for row in self.query("show schemas").rows)
        return {
            f"{schema}.{name}"
            for schema in schemas
            for kind in kinds
            for _, name, is_temporary in self.query(f"show {kind} in {self.quote(schema)}").rows
            if not is_temporary
        }

    def columns(self, table: str) -> dict[str, str]:
        """Not by `describe`, which lists a table's partitions among its columns."""
        with explaining_errors():
            return dict(self._run(f"select * from {self.relation(table)}").dtypes)

    def write_parquet(self, sql: str, path: Path) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder, explaining_errors():
            self._run(sql).coalesce(1).write.parquet(f"file:{folder}", mode="overwrite", compression="zstd")
            parts = list(Path(folder).glob("*.parquet"))
            if not parts:
                raise OSError(0, "Spark's executors do not share this folder")
            shutil.move(parts[0], path)

    def check_read_only(self, sql: str) -> None:
        with explaining_errors():
            self._use_standard_sql()
            plan = self._session._jsparkSession.sessionState().sqlParser().parsePlan(translate(sql))
            is_command = self._session._jvm.java.lang.Class.forName(  # type: ignore[union-attr]
                "org.apache.spark.sql.catalyst.plans.logical.Command"
            ).isInstance(plan)
            writes = re.search(r"(?m)^[ :+|-]*'?Insert", plan.treeString())
            if writes or (is_command and not _READS.match(plan.nodeName())) or plan.nodeName().endswith("Statement"):
                raise QueryError("`prata query` only reads: give it a SELECT. Silver changes only through Bronze.")

    def attach_bronze(self, project: Project, entities: Sequence[Entity], sql: str) -> None:
        wanted = bronze_tables(sql)
        with explaining_errors():
            for entity in entities:
                name = f"{entity.bronze_schema}.{entity.name}"
                if name in wanted and (files := data_files(project, entity)):
                    paths = (re.sub(r"([*?{}\[\]\\])", r"\\\1", file.replace(os.sep, "/")) for file in files)
                    self._attach(name, self._session.read.parquet(*paths, mergeSchema=True))
            if _MANIFESTS in wanted:
                self._attach(_MANIFESTS, self._run(_manifests_sql(manifest_texts(project, entities))))

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def close(self) -> None:
        """The session stays, for dbt and for the next caller."""

    def _rows_for(self, table: str, rows: Sequence[Mapping[str, object]]) -> str:
        types = self.columns(table)
        columns = ", ".join(f"cast(`{name}` as {kind})" for name, kind in types.items())
        return f"select {columns} from ({self.records_sql(rows, list(types))})"

    def _attach(self, table: str, frame: "DataFrame") -> None:
        frame.createOrReplaceTempView(bronze_view(table))
        self._attached.add(table)

    def _run(self, sql: str, parameters: Sequence[object] = ()) -> "DataFrame":
        self._use_standard_sql()
        return self._session.sql(translate(sql, parameters, self._attached))

    def _use_standard_sql(self) -> None:
        """Each time, as dbt-spark turns it off before each statement of its own."""
        self._session.conf.set("spark.sql.ansi.enabled", "true")


@contextmanager
def explaining_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        raise QueryError(without_jvm_stack(str(error)).partition(";\n")[0]) from None


def _plain(value: object) -> object:
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.asDict(recursive=True) if hasattr(value, "asDict") else value


def _from_json(records: str, types: Mapping[str, str]) -> str:
    """In base64, since each escape in a literal makes Spark read all the rest of it again."""
    text = f"cast(unbase64('{b64encode(records.encode()).decode()}') as string)"
    fields = ", ".join(f"`{name}`: {kind}" for name, kind in types.items())
    return f"select * from inline(from_json({text}, 'array<struct<{fields}>>'))"


def _manifests_sql(texts: Sequence[str]) -> str:
    nested = {"columns": "array<struct<header: string, reduced: string, name: string>>"}
    nested |= {name: "array<string>" for name, kind in MANIFEST_TYPES.items() if kind == "varchar[]"}
    columns = ", ".join(
        f"`{name}`" if name in nested or kind in ("varchar", "json") else f"try_cast(`{name}` as {kind}) as `{name}`"
        for name, kind in MANIFEST_TYPES.items()
    )
    listed = _from_json(f"[{','.join(texts)}]", dict.fromkeys(MANIFEST_TYPES, "string") | nested)
    return f"select {columns} from ({listed})"
