"""The file name is the identity: `<Domain>_<Source>[_<Country>].yml`."""

import re
import unicodedata
from dataclasses import dataclass

from prata.contract.naming import snake_case
from prata.support.errors import UsageError

RESERVED_SCHEMAS = frozenset(
    {
        *("bronze", "control", "meta", "quarantine", "serving", "silver_tecnica", "prata", "prata_work"),
        *("information_schema", "main", "memory", "pg_catalog", "spark_catalog", "system", "temp"),
    }
)
_PART = r"([^\W\d_](?:[^\W_]|-)*)"
_NAME = re.compile(rf"{_PART}_((?:[^\W_]|-(?!_|$))+)(?:_{_PART})?")


@dataclass(frozen=True)
class Identity:
    domain: str
    source_system: str
    country: str | None
    schema: str
    bronze_schema: str


def parse_identity(stem: str) -> Identity:
    found = _NAME.fullmatch(unicodedata.normalize("NFC", stem))
    if found is None:
        raise UsageError(
            f"`{stem}` does not name a domain and a source. "
            "Name the file <Domain>_<Source>[_<Country>].yml, in letters and digits, like Financeiro_ERP.yml."
        )
    domain, source, country = snake_case(found[1]), snake_case(found[2]), snake_case(found[3] or "") or None
    suffix = f"_{country}" if country else ""
    identity = Identity(domain, found[2], country, domain + suffix, f"{domain}_{source}{suffix}")
    for name in (identity.domain, identity.schema, identity.bronze_schema):
        if name in RESERVED_SCHEMAS:
            raise UsageError(f"`{name}` is a schema of prata's or the engine's own. Give the file another domain.")
    return identity


def parse_former_name(text: str) -> tuple[Identity | None, str | None, str]:
    """The contract or else the schema, if either is written, and the entity's name. Capitals tell a contract."""
    *before, name = text.split(".")
    if len(before) > 1 or not all(map(snake_case, (*before, name))):
        raise UsageError(f"`{text}` is not an entity's name. Write it as clientes, or as financeiro.clientes.")
    if before and "_" in before[0] and not before[0].islower():
        return parse_identity(before[0]), None, snake_case(name)
    return None, snake_case(before[0]) if before else None, snake_case(name)


def check_former_name(text: str) -> str:
    parse_former_name(text)
    return text
