"""The SQL of masks, and the metadata columns that would give a masked value away."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from prata.contract.keys.column import HASH, HIDE
from prata.contract.literals import sql_words
from prata.contract.masks import masks_of
from prata.contract.model import Entity, FileSource
from prata.contract.naming import reduce_name
from prata.engines.base import Warehouse
from prata.support.privacy_key import privacy_key
from prata.support.sql_text import text_literal

Masks = Mapping[str, str]
"""By column: `hide`, a template, or `hash` with a tag that tells one key from another."""

_OF_THE_ROW = ("_metadata_source_record_hash", "_metadata_silver_row_hash", "_metadata_hash_diff")
_OF_THE_KEY = ("_metadata_business_key_hash", "_metadata_surrogate_key")
_OF_THE_DATE = ("_metadata_valid_from", "_metadata_valid_to", "_metadata_surrogate_key")
_HASH_BLOCK = 64


def mask_key(entity: Entity) -> bytes | None:
    """None where no mask needs it."""
    hashed = [name for name, mask in masks_of(entity).items() if mask == HASH]
    return privacy_key("mask", f"`mask: {HASH}`, on {entity.id}.{hashed[0]},") if hashed else None


def is_hash(mask: str) -> bool:
    return bool(re.fullmatch(f"{HASH}(:[0-9a-f]+)?", mask))


def masks_for(entity: Entity, columns: Collection[str], key: bytes | None) -> dict[str, str]:
    """For a copy of the entity that has these columns."""
    if not (declared := masks_of(entity)):
        return {}
    masks = {**declared, **dict.fromkeys(undeclared(entity, columns), HIDE)}
    masks |= dict.fromkeys(telltales(entity, declared, columns), HIDE)
    # Joins on these still work where they do on the columns that they are made of.
    for name in _OF_THE_KEY:
        if name in masks and all(declared.get(part, HASH) == HASH for part in _made_of(entity, name)):
            masks[name] = HASH
    tagged = f"{HASH}:{hashlib.sha256(key).hexdigest()[:8]}" if key else HASH
    masks = {name.lower(): tagged if mask == HASH else mask for name, mask in masks.items()}
    return {name: masks[name.lower()] for name in columns if name.lower() in masks}


def undeclared(entity: Entity, columns: Iterable[str]) -> list[str]:
    """Evolved, or since renamed. Such a column may hold any value under another header."""
    declared = {column.name.lower() for column in entity.columns}
    return [name for name in columns if name.lower() not in declared and not name.startswith("_metadata_")]


def telltales(entity: Entity, secret: Collection[str], columns: Collection[str]) -> set[str]:
    """The metadata columns from which the value of a `secret` column can be read, or found again by trying."""
    assert entity.rules
    rules, found = entity.rules, set(_OF_THE_ROW)
    found |= {name for name in (*_OF_THE_KEY, *_OF_THE_DATE) if _made_of(entity, name) & set(secret)}
    if any(order.column in secret for order in rules.order_by):
        found |= {name for name in columns if name.startswith("_metadata_repeated_hour")}
    tested = {word for rule in rules.business_rules if rule.on_fail == "warn" for word in sql_words(rule.expect)}
    if tested & {name.lower() for name in secret}:
        found.add("_metadata_warnings")
    extra = entity.source.settings.extra_columns if isinstance(entity.source, FileSource) else {}
    in_path = {reduce_name(header) for header, column in extra.items() if column.origin == "path"}
    if any(in_path & set(column.reduced_headers) for column in entity.columns if column.name in secret):
        found.add("_metadata_source_file")
    return found & set(columns)


def _made_of(entity: Entity, metadata: str) -> set[str]:
    assert entity.rules
    ordered = [order.column for order in entity.rules.order_by if order.column != "_metadata_row_number"]
    dating = ordered[:1] if metadata in _OF_THE_DATE and entity.load_type != "full" else []
    return {*(entity.rules.keys if metadata in _OF_THE_KEY else ()), *dating}


@contextmanager
def masked_select(warehouse: Warehouse, table: str, masks: Masks, key: bytes | None) -> Iterator[str]:
    """A select of the whole table. It holds no key, and can be run only inside the block."""
    with ExitStack() as held:
        hashed = held.enter_context(_hmac(warehouse, key)) if key else None
        listed = []
        for name, kind in warehouse.columns(table).items():
            column, mask = warehouse.quote(name), masks.get(name)
            text = f"cast({column} as string)"
            if mask is None:
                sql = column
            elif mask == HIDE:
                sql = f"cast(null as {kind})"
            elif is_hash(mask):
                assert hashed
                sql = hashed(text)
            else:
                sql = _template(mask, text)
            listed.append(f"{sql} as {column}")
        yield f"select {', '.join(listed)} from {warehouse.relation(table)}"


@contextmanager
def _hmac(warehouse: Warehouse, key: bytes) -> Iterator[Callable[[str], str]]:
    """HMAC-SHA-256, as RFC 2104 has it."""
    inner, outer = (bytes(byte ^ pad for byte in key.ljust(_HASH_BLOCK, b"\0")).hex() for pad in (0x36, 0x5C))
    with warehouse.secret(inner) as inner_sql, warehouse.secret(outer) as outer_sql:
        yield lambda text: warehouse.sha256_sql(
            f"unhex({outer_sql}) || unhex({warehouse.sha256_sql(f'unhex({inner_sql}) || unhex(hex({text}))')})"
        )


def _template(template: str, text: str) -> str:
    pieces, taken = [], 0
    for piece in re.findall(r"#+|[^#]+", template):
        pieces.append(f"substr({text}, {taken + 1}, {len(piece)})" if piece[0] == "#" else _literal(piece))
        taken += piece.count("#") + piece.count("*")
    hidden = _literal(template.replace("#", "*"))
    return f"case when length({text}) = {taken} then {' || '.join(pieces)} when {text} is not null then {hidden} end"


def _literal(text: str) -> str:
    """Spark reads a backslash as an escape, and fills in ${name}."""
    parts = re.findall(r"[\\$]|[^\\$]+", text)
    return " || ".join(f"chr({ord(each)})" if each in ("\\", "$") else text_literal(each) for each in parts)
