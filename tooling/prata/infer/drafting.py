"""Writes what was found as an entity's technical keys, with comments."""

import textwrap
from collections.abc import Iterator

from prata.contract.columns import MAX_NAME_LENGTH
from prata.contract.model import CLASSIFICATION_TAG
from prata.contract.writing import Keys, present, to_yaml
from prata.infer.column_types import TypedColumn
from prata.infer.findings import Findings
from prata.infer.layout import Layout

PERSONAL = {CLASSIFICATION_TAG: "PII"}
_COMMENT_WIDTH = 100


def doubts(findings: Findings) -> tuple[str, ...]:
    """What could not be decided. No sentence quotes a value."""
    broken = findings.malformed
    found = [
        None if findings.records else "There are no records, so every column is a string.",
        findings.locale_doubt,
        findings.key_choice.doubt,
        *(f"`{column.name}`: {column.doubt}" for column in findings.columns if column.doubt),
        _repeated_headers_doubt(findings),
        f"Broken records ({broken:,}) were left out, and will go to quarantine." if broken else None,
    ]
    return tuple(doubt for doubt in found if doubt)


def technical_keys(findings: Findings, state_locale: bool) -> str:
    return "".join(_sections(findings, state_locale))


def layout_keys(layout: Layout) -> str:
    text = "".join(map(comment, layout.doubts)) + to_yaml(present(file=layout.keys))
    if layout.unpivot:
        keys = {"unpivot": layout.unpivot}
        advice = "Periods stand across the columns. For a row for each, take this in, and draft the rest again:"
        lines = to_yaml(keys if layout.keys else {"file": keys})
        text += comment(advice) + textwrap.indent(lines, "#   " if layout.keys else "# ")
    return text


def _repeated_headers_doubt(findings: Findings) -> str | None:
    names = ", ".join(findings.repeated_headers)
    return f"Headers that stand twice ({names}) cannot be declared, and are carried as strings." if names else None


def comment(text: str | None) -> str:
    """A name in it may have characters that YAML would refuse, or take for the line's end."""
    plain = "".join(char if char.isprintable() else " " for char in text or "")
    return "".join(f"# {line}\n" for line in textwrap.wrap(plain, _COMMENT_WIDTH))


def section(remark: str | None, **keys: object) -> str:
    return comment(remark) + to_yaml(keys)


def entries(key: str, items: list[tuple[str | None, Keys]]) -> str:
    body = "".join(comment(remark) + to_yaml(keys) for remark, keys in items)
    return f"{key}:\n{textwrap.indent(body, '  ')}" if items else ""


def _name(written: str) -> str:
    """A survey's question can be a header, and too long a name."""
    return written if len(written) <= MAX_NAME_LENGTH else f"{written[:100]}_{written[-100:]}"


def _sections(findings: Findings, state_locale: bool) -> Iterator[str]:
    key_choice, key = findings.key_choice, [_name(name) for name in findings.key_choice.key]
    yield comment(f"Drafted by `prata infer` from {findings.records:,} records. Read it through before relying on it.")
    if state_locale:
        yield section(
            findings.locale_doubt or "Settles values with two readings, such as 1.234 and 10/07/2026.",
            locale=findings.locale,
        )
    replacing = "" if key else " and `write_strategy: overwrite`"
    yield comment(f"If each delivery is a whole snapshot, add `load_type: full`{replacing}.")
    yield comment(key_choice.doubt)
    if key:
        yield section("One row is kept for each value of the key.", primary_key=key)
    if key_choice.order_by:
        yield section(None, deduplication={"order_by": [f"{_name(key_choice.order_by)} desc"]})
    yield comment("List the columns that a row is useless without in `required_columns`.")
    types = [
        (column.doubt and f"Undecided: {column.doubt}", {_name(column.name): str(column.type)})
        for column in findings.columns
    ]
    yield entries("data_types", types)
    rules = [(column, _column_keys(column, findings)) for column in findings.columns]
    yield entries(
        "columns",
        [
            (column.personal and f"Looks like {column.personal}.", {_name(column.name): keys})
            for column, keys in rules
            if keys
        ],
    )
    if findings.repeated_headers:
        yield section(_repeated_headers_doubt(findings), on_schema_drift="evolve")


def _column_keys(column: TypedColumn, findings: Findings) -> Keys:
    return present(
        source=findings.sources.get(column.name) or (column.name if _name(column.name) != column.name else None),
        identifier=column.identifiers[0] if len(column.identifiers) == 1 else list(column.identifiers),
        tags=PERSONAL if column.personal else None,
        may_be_absent=column.name in findings.sometimes_absent,
    )
