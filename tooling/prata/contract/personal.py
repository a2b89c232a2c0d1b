"""Which columns are personal. A tag is written on a column, but it speaks of the header that the column reads."""

import re
from collections.abc import Sequence
from dataclasses import replace

from prata.contract.model import CLASSIFICATION_TAG, Column, Entity, Tags, is_pii
from prata.contract.naming import reduce_name

_FLAT_FILE = re.compile(r"\.(csv|tsv|xlsx?|dbf)(\.gz)?$", re.IGNORECASE)


def follow_headers(columns: Sequence[Column], inherited: Tags, path: str | None) -> tuple[Column, ...]:
    """Tags each column that reads a personal header, so that whatever reads a column's tags gets the same answer."""
    may_nest = path is not None and not _FLAT_FILE.search(path)
    personal = {column.name for column in columns if column.subject or is_pii(column.tags)}
    found = personal
    while found:
        headers = {header for column in columns if column.name in found for header in column.reduced_headers}
        others = (column for column in columns if column.name not in personal)
        found = {column.name for column in others if _reads(column, headers, inherited, may_nest)}
        personal = personal | found
    return tuple(
        replace(column, tags={**column.tags, CLASSIFICATION_TAG: "PII"})
        if column.name in personal and not is_pii(column.tags)
        else column
        for column in columns
    )


def _reads(column: Column, headers: set[str], inherited: Tags, may_nest: bool) -> bool:
    """`endereco.rua` is under `endereco`. `endereco_rua` matches that key too, but its own classification says more."""
    is_classified = column.tags.get(CLASSIFICATION_TAG) != inherited.get(CLASSIFICATION_TAG)
    separator = "[._]" if may_nest and not is_classified else "[.]"
    return any(
        reduce_name(header[: end.start()]) in headers
        for written in column.headers
        for header in ((written, reduce_name(written)) if separator == "[._]" else (written,))
        for end in re.finditer(f"{separator}|$", header)
    )


def has_personal_data(entity: Entity) -> bool:
    return is_pii(entity.tags) or any(is_pii(column.tags) for column in entity.columns)


def is_personal(entity: Entity, name: str) -> bool:
    """A column that the contract does not declare (evolved, or since renamed) may have read any of its headers."""
    declared = next((column for column in entity.columns if column.name.lower() == name.lower()), None)
    return is_pii(declared.tags) if declared else has_personal_data(entity)
