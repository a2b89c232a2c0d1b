"""What dbt's manifest.json says of assets, tests, tags and lineage."""

import graphlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prata.contract.model import OWNER_TAG
from prata.quality.results import DIMENSIONS

Node = Mapping[str, Any]
ENTITY_KIND = "entidad"
SILVER_LAYER = "silver_tecnica"
_KINDS = {"model": "modelo", "seed": "semilla", "snapshot": "snapshot"}
_DIMENSION_BY_WORD = {
    "unique": "unicidad",
    "not_null": "completitud",
    "relationships": "consistencia",
    "equal": "consistencia",
    "recency": "frescura",
}


@dataclass(frozen=True)
class DbtTest:
    """A test as it bears on one table. A singular test over two tables is two of these."""

    unique_id: str
    table: str
    column: str | None
    name: str
    dimension: str
    owner: str | None
    file: str


class DbtManifest:
    def __init__(self, content: Mapping[str, Any]) -> None:
        self.metadata: Node = content["metadata"]
        self._nodes: dict[str, Node] = content["nodes"]
        self._sources: dict[str, Node] = content["sources"]
        self._groups = {group["name"]: group for group in content.get("groups", {}).values()}

    @cached_property
    def built(self) -> dict[str, Node]:
        """The nodes that are assets, by unique id."""
        return {
            key: node
            for key, node in self._nodes.items()
            if key in self.tables and "prata_internal" not in node.get("tags", ())
        }

    @cached_property
    def tables(self) -> dict[str, str]:
        """The table that each node or source stands for, by unique id."""
        sources = {
            key: ("bronze." if source["source_name"].startswith("bronze_") else "")
            + f"{source['schema']}.{source['identifier']}"
            for key, source in self._sources.items()
        }
        return sources | {
            key: _table(node)
            for key, node in self._nodes.items()
            if node["resource_type"] in _KINDS and node["config"].get("materialized") != "ephemeral"
        }

    @property
    def target(self) -> str | None:
        """dbt does not say which target a manifest is for, so the generated quarantine model does."""
        return next((name for node in self._nodes.values() if (name := _meta(node).get("prata_target"))), None)

    def is_elsewhere(self, unique_id: str, relation: str | None) -> bool:
        """Whether a run built this node in another place than the manifest gives it."""
        return bool(relation) and self.built.get(unique_id, {}).get("relation_name") not in (None, relation)

    def assets(self) -> Iterator[dict[str, Any]]:
        tested = [test.table for test in self.tests]
        for key, node in self.built.items():
            is_entity = "prata" in _meta(node)
            folders = node["path"].replace("\\", "/").split("/")[:-1]
            yield {
                "capa": SILVER_LAYER if is_entity else folders[0] if folders else f"{node['resource_type']}s",
                "activo": self.tables[key],
                "descripcion": node.get("description") or None,
                "responsable": self.owner(node),
                "tipo": ENTITY_KIND if is_entity else _KINDS[node["resource_type"]],
                "pruebas_dbt": tested.count(self.tables[key]),
            }

    def owner(self, node: Node) -> str | None:
        group = self._groups.get(node.get("group"), {}).get("owner", {})
        owner = _meta(node).get("owner") or _meta(node).get(OWNER_TAG) or group.get("name") or group.get("email")
        return str(owner) if owner else None

    @cached_property
    def tests(self) -> list[DbtTest]:
        return [
            DbtTest(
                unique_id=key,
                table=self.tables[subject],
                column=(node.get("column_name") or "").strip('"`') or None,
                name=node["name"],
                dimension=_dimension(node),
                owner=self.owner(node),
                file=node["original_file_path"],
            )
            for key, node in self._nodes.items()
            if node["resource_type"] == "test"
            for subject in ([node["attached_node"]] if node.get("attached_node") else sorted(self.parents(node)))
            if subject in self.tables
        ]

    def tags(self) -> Iterator[dict[str, Any]]:
        """The plain values under `meta` of users' own nodes and sources. A column inherits its table's."""
        for key, node in (self.built | self._sources).items():
            if "prata" in _meta(node) or self.tables[key].startswith("bronze."):
                continue
            columns = {name: _meta(node) | _meta(column) for name, column in node.get("columns", {}).items()}
            for column, tags in {None: _meta(node), **columns}.items():
                for name, value in tags.items():
                    if isinstance(value, str | int | float):
                        yield {"activo": self.tables[key], "columna": column, "etiqueta": name, "valor": str(value)}

    @cached_property
    def edges(self) -> set[tuple[str, str]]:
        return {
            (self.tables[parent], self.tables[key])
            for key, node in self._nodes.items()
            if key in self.tables
            for parent in self.parents(node)
            if self.tables[parent] != self.tables[key]
        }

    def ancestors(self) -> set[tuple[str, str]]:
        """Each asset with every table upstream of it."""
        parents = {key: self.parents(node) for key, node in self._nodes.items() if key in self.tables}
        upstream: dict[str, set[str]] = {}
        for key in graphlib.TopologicalSorter(parents).static_order():
            direct = parents.get(key, set())
            upstream[key] = direct.union(*(upstream[parent] for parent in direct))
        return {(self.tables[key], self.tables[ancestor]) for key in self.built for ancestor in upstream[key]}

    def parents(self, node: Node) -> set[str]:
        """Ephemeral models have no table, so their own parents stand in."""
        found: set[str] = set()
        for key in node.get("depends_on", {}).get("nodes", ()):
            found |= {key} if key in self.tables else self.parents(self._nodes.get(key, {}))
        return found


def _table(node: Node) -> str:
    """A project's own `generate_schema_name` may move prata's models, but only as views of their tables."""
    config = node["config"]
    if config.get("materialized") in ("prata_silver", "prata_quarantine"):
        return f"{config['schema']}.{config['alias']}"
    return f"{node['schema']}.{node['alias']}"


def _meta(node: Node) -> dict[str, Any]:
    return {**(node.get("meta") or {}), **((node.get("config") or {}).get("meta") or {})}


def _dimension(test: Node) -> str:
    if (declared := _meta(test).get("dimension")) in DIMENSIONS:
        return str(declared)
    generic = (test.get("test_metadata") or {}).get("name")
    if generic is None:
        return "consistencia"
    return next((dimension for word, dimension in _DIMENSION_BY_WORD.items() if word in generic), "validez")
