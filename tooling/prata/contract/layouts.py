"""Conditions between the keys of `file`. A wrong layout would land a wrong table, so it fails here, at its line."""

from collections.abc import Callable, Iterator
from itertools import combinations

from prata.contract.document import Fields, Items, Text
from prata.contract.findings import Findings
from prata.contract.keys.source import FileSettings
from prata.contract.naming import reduce_name
from prata.contract.places import Span, is_span, parse_field, parse_records, parse_route, parse_span
from prata.contract.problems import Place
from prata.contract.suggest import closest
from prata.support.errors import UsageError

_OF_LINES = ("delimiter", "quote", "escape")
_OF_TABLES = (*_OF_LINES, "header_line", "skip_lines", "record_types")
_NOT_IN_FORMAT = {
    "csv": (),
    "fixed": (*_OF_LINES, "header_line", "sheet", "unpivot"),
    "xml": (*_OF_TABLES, "sheet"),
    "dbf": (*_OF_TABLES, "sheet", "columns", "records"),
    "debezium": (*_OF_TABLES, "sheet", "columns", "records", "unpivot"),
    "html": (*_OF_LINES, "record_types", "records"),
    # These formats have always passed over a `delimiter`, `header_line` or `sheet` that they have no use for.
    **dict.fromkeys(("xlsx", "xls"), ("quote", "escape", "record_types", "records")),
    **dict.fromkeys(("json", "jsonl"), ("quote", "escape", "skip_lines", "record_types")),
    "parquet": ("quote", "escape", "skip_lines", "record_types", "columns", "records"),
}
_FORMATS_WITH = {"sheet": ("xlsx", "xls"), "cell": ("xlsx", "xls", "csv", "html")}
_NOT_WITH_KEY = {
    "reader": ("format", "encoding", *_OF_TABLES, "sheet", "columns", "records"),
    "record_types": ("columns", "header_line", "sheet", "unpivot"),
}


def check_layout(settings: FileSettings, file: Fields, findings: Findings) -> None:
    count = len(findings)
    _check_company(settings, file, findings)
    if len(findings) > count or file.broken:
        return
    _check_names(file, findings)
    if file.has("record_types"):
        _check_types(settings, file, findings)
    elif settings.format == "fixed" or settings.columns is not None or settings.records:
        _check_columns(settings, file, findings)
    _check_header(settings, file, findings)
    _check_origins(settings, file, findings)


def _check_company(settings: FileSettings, file: Fields, findings: Findings) -> None:
    unwanted = {f"format: {settings.format}": _NOT_IN_FORMAT.get(settings.format or "", ())}
    unwanted |= {key: others for key, others in _NOT_WITH_KEY.items() if file.get(key) is not None}
    if settings.records and not file.has("record_types") and not settings.format:
        unwanted["records"] = (*_OF_TABLES, "sheet")
    reasons = {key: reason for reason, keys in reversed(unwanted.items()) for key in keys}
    for key, reason in reasons.items():
        if file.get(key) is not None:
            hint = ", or add the `record_types` that it names" if reason == "records" else ""
            findings.error(file.at(key), f"`{key}` does not go with `{reason}`. Remove one of them{hint}.")


def _names(columns: Fields | Items | Text | None) -> Iterator[tuple[str, Place]]:
    if isinstance(columns, Fields):
        yield from ((name, columns.at(name)) for name in columns)
    else:
        yield from ((name, name.place) for name in ([columns] if isinstance(columns, Text) else columns or ()))


def _check_names(file: Fields, findings: Findings) -> None:
    holders = [file.get("columns"), *(kind.get("columns") for kind in file.section("record_types").values())]
    holders += [*(file.section("unpivot").get(key) for key in ("keep", "names", "value")), file.get("extra_columns")]
    seen: dict[str, tuple[str, Place]] = {}
    for name, place in (item for holder in holders for item in _names(holder)):
        if not (reduced := reduce_name(name)):
            findings.error(place, f"`{name}` has no letter or digit, so it cannot name a column. Rename it.")
        elif earlier := seen.get(reduced):
            findings.error(
                place, f"`{name}` is the same column as `{earlier[0]}` on line {earlier[1].line}. Rename one."
            )
        seen.setdefault(reduced, (name, place))


def _check_columns(settings: FileSettings, file: Fields, findings: Findings) -> None:
    columns = file.get("columns")
    if settings.records and settings.format in ("csv", "fixed"):
        findings.error(file.at("records"), "in a text file, `records` names one of `record_types`. Add them.")
    elif columns is not None and not columns:
        findings.error(file.at("columns"), "`columns` is empty. Give each column its place, or remove it.")
    elif settings.format == "fixed":
        if columns is None:
            findings.error(file.at("format"), "`format: fixed` needs `columns`, like {codigo: 1-6, nome: 7-46}.")
        _check_spans(file, findings)
    elif settings.records or settings.format in ("xml", "json", "jsonl"):
        _check_paths(settings, file, findings)
    elif isinstance(columns, Fields):
        has_fields = (
            settings.format or any(map(file.has, (*_OF_TABLES, "sheet"))) or any(map(is_span, columns.values()))
        )
        if has_fields:
            _check_places(columns, parse_field, findings)
        else:
            _check_paths(settings, file, findings)


def _check_places(columns: Fields, parse: Callable[[str], object], findings: Findings) -> None:
    for place in columns.values():
        findings.parse(place, parse)


def _check_paths(settings: FileSettings, file: Fields, findings: Findings) -> None:
    findings.parse(file.get("records"), parse_records)
    columns = file.get("columns")
    if isinstance(columns, Items):
        findings.error(
            file.at("columns"), "XML and JSON have no order of fields. Give each name a path: {sku: prod/id}."
        )
        return
    for text in (columns or {}).values():
        route = findings.parse(text, parse_route)
        if route and route.up and not settings.records:
            findings.error(text.place, f"`{text}` goes up from the record. Add `records`, to say where that is.")
        elif route and any("[" in step and step.endswith("]") for step in route.steps):
            findings.error(text.place, f"a path has no conditions in brackets. Make `{text}` of names, `..` and `*`.")


def _check_spans(holder: Fields, findings: Findings) -> None:
    """A part of a field may be a column too, such as a date's year. Two that only cross are a slip."""
    columns = holder.get("columns")
    if isinstance(columns, Items):
        findings.error(holder.at("columns"), "under `format: fixed`, give each name its characters: {codigo: 1-6}.")
        return
    spans = [(span, name) for name, text in (columns or {}).items() if (span := findings.parse(text, parse_span))]
    for (one, first), (other, second) in combinations(spans, 2):
        left, right = sorted((one, other))
        if left.start < right.start < left.stop < right.stop:
            message = f"`{second}` overlaps `{first}` from character {right.start + 1}. A range includes both its ends."
            findings.error(holder["columns"].at(second), message)


def _check_types(settings: FileSettings, file: Fields, findings: Findings) -> None:
    kinds, names = file.section("record_types"), list(settings.record_types)
    if not names:
        findings.error(file.at("record_types"), "`record_types` is empty. List the kinds of line, or remove it.")
    elif settings.records is None and len(names) > 1:
        findings.error(file.at("record_types"), f"add `records`, to say which is a row: one of {', '.join(names)}.")
    elif (own := settings.records or names[0]) not in names:
        hint = f"Did you mean `{meant}`?" if (meant := closest(own, names)) else f"They are: {', '.join(names)}."
        findings.error(file.at("records"), f"`{own}` is none of `record_types`. {hint}")
    elif not settings.record_types[own].columns:
        findings.error(kinds.at(own), f"`{own}` is the row, so it needs `columns`. Add them.")
    for name, kind in kinds.items():
        _check_match(kind["match"], settings.format == "fixed", findings)
        if settings.format == "fixed":
            _check_spans(kind, findings)
        elif isinstance(kind.get("columns"), Fields):
            _check_places(kind["columns"], parse_field, findings)
        twin = next(other for other in names if settings.record_types[other].match == settings.record_types[name].match)
        if twin != name:
            findings.error(kind.at("match"), f"`{name}` matches the same lines as `{twin}`. Tell them apart.")


def _check_match(match: Fields, is_fixed: bool, findings: Findings) -> None:
    for place, text in match.items():
        try:
            span = parse_span(place) if is_fixed else parse_field(place)
        except UsageError as error:
            findings.error(match.at(place), str(error))
            continue
        if isinstance(span, Span) and len(text) > span.stop - span.start:
            wanted = f"{span.start + 1}-{span.start + len(text)}"
            findings.error(match.at(place), f"`{text}` does not fit in `{place}`. Write the whole range, {wanted}.")


def _check_header(settings: FileSettings, file: Fields, findings: Findings) -> None:
    lines = settings.header_lines
    if list(lines) != sorted(set(lines)):
        findings.error(file.at("header_line"), "list the header's lines from the top, each once, like [2, 3].")
    elif settings.unpivot and len(settings.unpivot.names) != max(len(lines), 1):
        message = f"`names` needs a column for each row of the header, which has {max(len(lines), 1)}."
        findings.error(file["unpivot"].at("names"), f"{message} Mend it, or list the rows in `header_line`.")


def _check_origins(settings: FileSettings, file: Fields, findings: Findings) -> None:
    for name, extra in settings.extra_columns.items():
        kind = extra.origin if extra.origin in ("path", "sheet") else "cell"
        if settings.format and settings.format not in _FORMATS_WITH.get(kind, _NOT_IN_FORMAT):
            message = f"a file of `format: {settings.format}` has no {kind}. Take the value from `path`."
            findings.error(file["extra_columns"][name].at("from"), message)
