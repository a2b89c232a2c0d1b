"""Where an entity's data comes from."""

from prata.contract.document import Fields
from prata.contract.findings import Findings
from prata.contract.keys.declaration import keys_of, read_keys
from prata.contract.layouts import check_layout
from prata.contract.model import DatabaseSource, FileSource

_OWN_KEYS = {"file": list(keys_of(FileSource)), "relational": list(keys_of(DatabaseSource))}


def read_source(config: Fields, entity: Fields, findings: Findings) -> FileSource | DatabaseSource:
    _check_keys(config.text("source_type"), entity, findings)
    if config.get("source_type") == "relational":
        return _database(config, entity, findings)
    count = len(findings)
    source = read_keys(FileSource, entity, findings)
    if len(findings) == count:  # A key that was refused would be reported again, as missing.
        check_layout(source.settings, entity.section("file"), findings)
    return source


def _check_keys(source_type: str | None, entity: Fields, findings: Findings) -> None:
    if source_type is None:
        return
    needed = _OWN_KEYS[source_type][0]
    if not entity.has(needed):
        example = "path: data/clientes/*.csv" if needed == "path" else "query: select * from clientes"
        findings.error(
            entity.at("name"), f"an entity of a {source_type} source needs `{needed}`. Add it, like `{example}`."
        )
    for other, keys in _OWN_KEYS.items():
        for key in keys:
            if other != source_type and entity.get(key) is not None:
                findings.error(entity.at(key), f"`{key}` is for `source_type: {other}`. Remove it, or change the type.")


def _database(config: Fields, entity: Fields, findings: Findings) -> DatabaseSource:
    if entity.has("cursor_lookback") and not entity.has("cursor_column"):
        findings.error(entity.at("cursor_lookback"), "`cursor_lookback` needs `cursor_column`. Add it.")
    if entity.has("cursor_column") and entity.get("load_type") == "full":
        message = "a cursor extracts only new rows, and `load_type: full` would take the rest as deleted. Keep one."
        findings.error(entity.at("cursor_column"), message)
    system = config.section("source_system")
    if isinstance(system.get("url"), dict | list):
        findings.error(system.at("url"), "`url` must be text. Write `url: ${ERP_URL}`, in quotes if inside braces.")
    return read_keys(DatabaseSource, entity, findings, url=system.text("url"))
