"""The users' dbt models, snapshots and stored test failures that read the entities of an erasure."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from prata.contract.model import Entity
from prata.dbt.build import NodeResult, dbt_build, parsed_manifest
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.generate.files import has_own_nodes
from prata.privacy.served import erase_from_copy
from prata.project import Project
from prata.quality.artifacts import load_dbt_artifacts
from prata.quality.manifest import DbtManifest, Node
from prata.quality.privacy import without_values
from prata.serve.served import serving_table

_AUDIT_SCHEMA = "dbt_test__audit"
_PRATA_SCHEMAS = ("control", "meta", "quarantine")


def shadow_table(entity: Entity) -> str:
    return f"control.shadow__{entity.model_name}"


class Downstream:
    def __init__(self, project: Project, touched: Sequence[Entity]) -> None:
        self._project, self._touched = project, touched
        content = parsed_manifest(project) if has_own_nodes(project) else {"metadata": {}, "nodes": {}, "sources": {}}
        self._manifest = manifest = DbtManifest(content)
        self._ancestors: dict[str, set[str]] = defaultdict(set)
        for table, ancestor in manifest.ancestors():
            self._ancestors[table].add(ancestor)
        holders = {"quarantine.records"}.union(*map(_tables_of, touched))
        self._nodes = {
            manifest.tables[key]: node
            for key, node in manifest.built.items()
            if self._ancestors[manifest.tables[key]] & holders and node["config"]["materialized"] != "prata_silver"
        }
        self._stored_by_test = {
            key: f"{node['schema']}.{node['alias']}"
            for key, node in content["nodes"].items()
            if node["resource_type"] == "test"
        }
        tested = holders | set(self._nodes)
        self._tests = {
            key
            for key in self._stored_by_test
            if not (parents := manifest.parents(content["nodes"][key]))
            or tested & {manifest.tables[p] for p in parents}
        }

    @property
    def tables(self) -> set[str]:
        return set(self._nodes)

    def stored_failures(self, warehouse: Warehouse) -> set[str]:
        """Those of tests that are gone too."""
        ours = {self._stored_by_test[key] for key in self._tests}
        others = set(self._stored_by_test.values()) - ours
        return {
            table
            for table in warehouse.stored_tables() - others
            if table in ours or table.partition(".")[0].endswith(_AUDIT_SCHEMA)
        }

    def erase_in_place(self, warehouse: Warehouse) -> Iterator[str]:
        """From what cannot be built again. Yields a sentence for each table that may still hold the rows."""
        for table in sorted(self.stored_failures(warehouse)):
            warehouse.query(f"delete from {warehouse.relation(table)}")
        for table in sorted(warehouse.stored_tables() & self._nodes.keys()):
            if _can_be_rebuilt(node := self._nodes[table]):
                continue
            sources = [entity for entity in self._touched if _tables_of(entity) & self._ancestors[table]]
            erased = [erase_from_copy(self._project, warehouse, entity, table) for entity in sources]
            is_snapshot = node["resource_type"] == "snapshot"
            what = f"The dbt snapshot {table}" if is_snapshot else f"The model {table}, which has `full_refresh: false`"
            rest = "Its copies of deleted records are gone; clear any other trace" if any(erased) else "Clear the rows"
            yield f"{what}. {rest} yourself, rebuild what reads it, and run `prata maintain --keep 0s`."

    def rebuild(self) -> tuple[list[str], list[str]]:
        """Returns the tables that were rebuilt, and a sentence for each that could not be."""
        models = {table: node for table, node in self._nodes.items() if _can_be_rebuilt(node)}
        results = self._build(models.values())
        # A failed test must not keep a person in the models after it.
        skipped = [node for node in models.values() if _result(results, node).status == "skipped"]
        if any(result.failed and result.kind != "model" for result in results):
            results = (*self._build(skipped, "resource_type:test", "resource_type:unit_test"), *results)
        rebuilt, failed = [], []
        for table, node in sorted(models.items()):
            if (result := _result(results, node)).status == "success":
                rebuilt.append(table)
            else:
                cause = "a model before it failed" if result.status == "skipped" else without_values(result.message)
                failed.append(
                    f"{table} could not be rebuilt: {cause}. Mend {node['original_file_path']}, or remove it."
                )
        return rebuilt, failed

    def strangers(self, warehouse: Warehouse, entities: Sequence[Entity]) -> Iterator[str]:
        known = {*self._manifest.tables.values(), *self._stored_by_test.values(), *self.stored_failures(warehouse)}
        known = {name.lower() for name in known.union(*map(_tables_of, entities))}
        unknown = (table for table in warehouse.stored_tables() if table.lower() not in known)
        if listed := sorted(table for table in unknown if table.partition(".")[0] not in _PRATA_SCHEMAS):
            yield f"Tables that no contract or model builds, in case they are copies: {', '.join(listed)}."

    def _build(self, models: Collection[Node], *exclude: str) -> tuple[NodeResult, ...]:
        if not models:
            return ()
        results = dbt_build(self._project, list(map(_selector, models)), exclude, full_refresh=True)
        with open_warehouse(self._project) as warehouse:
            load_dbt_artifacts(self._project, warehouse)
        return results


def _tables_of(entity: Entity) -> set[str]:
    return {entity.id, entity.bronze_table, serving_table(entity), shadow_table(entity)}


def _can_be_rebuilt(node: Node) -> bool:
    config = node["config"]
    is_pinned = config.get("full_refresh") is False and config["materialized"] not in ("table", "view")
    return node["resource_type"] == "model" and not is_pinned


def _selector(node: Node) -> str:
    """A bare name would also select a folder of that name."""
    return f"resource_type:model,package:{node['package_name']},file:{PurePosixPath(_file(node)).name}"


def _file(node: Node) -> str:
    return str(node["original_file_path"]).replace("\\", "/")


def _result(results: Sequence[NodeResult], node: Node) -> NodeResult:
    return next(each for each in results if (each.name, each.file) == (node["name"], node["original_file_path"]))
