"""The technical keys of an entity, and the conditions between them."""

import re
from collections.abc import Collection

from prata.contract import literals
from prata.contract.columns import Types, declare_columns, read_column, read_null_values
from prata.contract.document import Fields, Text, text_at
from prata.contract.events import check_events
from prata.contract.findings import Findings
from prata.contract.keys.declaration import keys_of, read_keys
from prata.contract.keys.entity import ENTITY_KEYS, MERGE_SPELLINGS
from prata.contract.model import Ordering, Rules, Strategy, Tags
from prata.contract.naming import reduce_name
from prata.contract.personal import follow_headers
from prata.contract.suggest import suggestion

METADATA_TIMES = ("_metadata_as_of", "_metadata_ingestion_at")
ROW_NUMBER = "_metadata_row_number"
METADATA_ORDER = (*METADATA_TIMES, "_metadata_batch_id", ROW_NUMBER, "_metadata_source_file")
_NAMING_COLUMNS = ("data_types", "primary_key", "required_columns", "deduplication")
_NEED_A_KEY = (Strategy.MERGE, Strategy.SCD2, Strategy.VERSIONED_APPEND)
_CAN_DELETE = (*_NEED_A_KEY, Strategy.APPEND_DEDUP)


def read_rules(entity: Fields, tags: Tags, findings: Findings) -> Rules | None:
    deduplication = entity.section("deduplication")
    primary_key = _distinct(entity, "primary_key", findings)
    keys = _distinct(deduplication, "keys", findings) or primary_key
    order = _read_order(deduplication, findings)
    listed = [*primary_key, *keys, *entity.texts("required_columns")]
    types = declare_columns(entity, listed, [name for name, _ in order if name not in METADATA_ORDER], findings)
    if not types:
        _check_bronze_only(entity, findings)
        return None
    written = entity.text("write_strategy") or ("merge" if keys else "append")
    strategy = Strategy.MERGE if written in MERGE_SPELLINGS else Strategy(written)
    required = {*listed, *_dating_column(entity, strategy, order, types, findings)}
    columns = [read_column(name, types[name], name in required, entity, tags, findings) for name in types]
    rules = read_keys(
        Rules,
        entity,
        findings,
        columns=follow_headers(columns, tags, entity.text("path")),
        strategy=strategy,
        primary_key=tuple(map(str, primary_key)),
        keys=tuple(map(str, keys)),
        order_by=tuple(Ordering(str(name), descending) for name, descending in order),
        partition_by=tuple(map(str, _distinct(entity, "partition_by", findings))),
        track_columns=tuple(map(str, _distinct(entity, "track_columns", findings))) or None,
        evolved_null_values=read_null_values(entity) if entity.get("on_schema_drift") == "evolve" else None,
    )
    _check_named_columns(entity, rules, findings)
    if not entity.broken & {"write_strategy", "primary_key", "deduplication"}:
        _check_strategy(entity, rules, findings)
        check_events(entity, rules, findings)
    return rules


def check_column_exists(name: Text, names: Collection[str], entity: Fields, findings: Findings) -> bool:
    if name in names:
        return True
    if not any(key in entity.broken and (key != "data_types" or not entity.get(key)) for key in _NAMING_COLUMNS):
        findings.error(name.place, f"there is no column `{name}`. {suggestion(name, names, 'Add it to `data_types`.')}")
    return False


def _check_bronze_only(entity: Fields, findings: Findings) -> None:
    if entity.broken & set(_NAMING_COLUMNS):
        return
    for key in filter(entity.has, ENTITY_KEYS.keys() - _NAMING_COLUMNS):
        fix = "Add `data_types`; `prata infer DOMAIN.ENTITY --write` drafts them."
        if (severity := ENTITY_KEYS[key].without_columns) == "error":
            fix = f"Add `data_types`, or take `{key}` out until `prata infer DOMAIN.ENTITY --write` has drafted them."
            findings.error(entity.at(key), f"`{key}` needs columns, and the entity declares none. {fix}")
        elif severity or key in keys_of(Rules):
            findings.warn(entity.at(key), f"`{key}` does nothing: with no columns, the entity stops at Bronze. {fix}")


def _distinct(fields: Fields, key: str, findings: Findings) -> list[Text]:
    names: dict[Text, None] = {}
    for name in fields.texts(key):
        if name in names:
            findings.error(name.place, f"`{name}` is in `{key}` twice. Keep one.")
        names[name] = None
    return list(names)


def _read_order(deduplication: Fields, findings: Findings) -> list[tuple[Text, bool]]:
    order: dict[Text, bool] = {}
    for item in deduplication.texts("order_by"):
        found = re.fullmatch(r"(?i)\s*([^\s,]+)(?:\s+(asc|desc))?\s*", item)
        if found is None:
            fix = "Write a list of columns, each with desc or asc, like [atualizado desc]. Nulls always lose."
            findings.error(item.place, f"`{item}` is not an ordering. {fix}")
            continue
        name = text_at(found[1], item.place)
        if name.startswith("_") and name not in METADATA_ORDER:
            findings.error(item.place, f"rows cannot be ordered by `{name}`. {suggestion(name, METADATA_ORDER)}")
        elif name in order:
            findings.error(item.place, f"`{name}` is in `order_by` twice. Keep one.")
        else:
            order[name] = (found[2] or "").lower() == "desc"
            if not found[2]:
                fix = f"Write `{name} desc` for the latest to win, or `{name} asc` if this is meant."
                findings.warn(item.place, f"`{name}` alone is ascending, so the lowest value wins. {fix}")
    return list(order.items())


def _dating_column(
    entity: Fields, strategy: Strategy, order: list[tuple[Text, bool]], types: Types, findings: Findings
) -> list[str]:
    """The contract column that dates history, if one does."""
    first = next((item for item in order if item[0] != ROW_NUMBER), None)
    if first is None or not strategy.keeps_history or entity.get("load_type") == "full" or "load_type" in entity.broken:
        return []
    name, descending = first
    declared = types.get(name)
    is_time = name in METADATA_TIMES or (name in types and (declared is None or declared.kind in ("date", "timestamp")))
    if not (is_time and descending):
        fix = f"Write `{name} desc`." if is_time else "Put one before it, such as `_metadata_ingestion_at desc`."
        message = (
            f"`{strategy}` dates history by the first `order_by` column, which must be a descending date or timestamp."
        )
        findings.error(name.place, f"{message} {fix}")
    return [name]


def _check_named_columns(entity: Fields, rules: Rules, findings: Findings) -> None:
    names = dict.fromkeys(column.name for column in rules.columns)
    described = entity.section("columns")
    for name in (
        *(text_at(key, described.at(key)) for key in described),
        *entity.texts("partition_by"),
        *entity.texts("track_columns"),
    ):
        check_column_exists(name, names, entity, findings)
    if rules.delete_when and not entity.broken & set(_NAMING_COLUMNS):
        words = literals.sql_words(rules.delete_when)
        if not words & {*(name.lower() for name in names), *METADATA_ORDER}:
            message = "`delete_when` names no column of the contract. Add the column that it reads to `data_types`."
            findings.error(entity.at("delete_when"), message)
    for header in entity.texts("ignore_columns"):
        if header in names and not rules.column(header).source:
            message = f"`{header}` is a column of the contract, so it is not ignored. Take it out of one or the other."
            findings.warn(header.place, message)
    cursor = entity.get("cursor_column")
    if cursor and rules.on_schema_drift == "block" and not entity.broken:
        read = [header for column in rules.columns for header in column.headers]
        if reduce_name(cursor) not in map(reduce_name, (*read, *rules.ignore_columns)):
            fix = suggestion(cursor, read, "Add it to `data_types` or to `ignore_columns`.")
            findings.error(cursor.place, f"the cursor `{cursor}` is not a column of the contract. {fix}")


def _check_strategy(entity: Fields, rules: Rules, findings: Findings) -> None:
    strategy, place = rules.strategy, entity.at("write_strategy")
    if strategy in _NEED_A_KEY and not rules.keys:
        findings.error(place, f"`{entity['write_strategy']}` needs a key. Add `primary_key`, or use `append`.")
    if strategy is Strategy.REPLACE_PARTITION and not rules.partition_by and "partition_by" not in entity.broken:
        findings.error(place, "`replace_partition` needs `partition_by`. Add the columns whose values it replaces.")
    if strategy is not Strategy.REPLACE_PARTITION and rules.partition_by:
        message = f"`partition_by` does nothing under `{strategy}`. Remove it, or use `replace_partition`."
        findings.warn(entity.at("partition_by"), message)
    replaces = strategy in (Strategy.OVERWRITE, Strategy.REPLACE_PARTITION)
    if replaces and entity.get("cursor_column") and entity.get("load_type") != "full":
        message = f"a cursor lands only new rows, and `{strategy}` puts them in the place of the unchanged ones too."
        findings.warn(entity.at("cursor_column"), f"{message} Remove it, or use `merge`.")
    if entity.get("track_columns") is not None and strategy is not Strategy.SCD2:
        findings.error(entity.at("track_columns"), "`track_columns` is for `scd2`. Remove it, or set `write_strategy`.")
    elif entity.get("track_columns") == []:
        findings.error(entity.at("track_columns"), "`track_columns` is empty. List columns, or remove it to track all.")
    if rules.delete_when and not (rules.keys and strategy in _CAN_DELETE):
        message = f"`delete_when` needs a key, and one of {', '.join(_CAN_DELETE)}. Set them, or remove it."
        findings.error(entity.at("delete_when"), message)
    if strategy is Strategy.APPEND and entity.get("load_type") == "full" and not entity.has("write_strategy"):
        message = "with no key, each snapshot is added to the earlier ones. Set `write_strategy`: `overwrite` keeps"
        findings.warn(entity.at("load_type"), f"{message} only the newest, and `append` all.")
    if strategy is Strategy.APPEND and entity.has("deduplication"):
        message = "`append` keeps every valid row, so `deduplication` does nothing. Add a key and use `merge`."
        findings.warn(entity.at("deduplication"), message)
