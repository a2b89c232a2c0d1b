"""Which of a page's tables is the data. Its rows are then read as a sheet's are."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from prata.bronze.limits import Unreadable
from prata.bronze.readers.grid import read_grid
from prata.bronze.readers.header import filled, known_count, looks_like_names
from prata.bronze.readers.html_tables import Page, Table
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, Row

Parts = list[Table]
"""One table, which a page may spread over several elements: a header apart from its rows, or one for each page."""


def read_html(path: Path, request: ReadRequest) -> Iterator[Records]:
    page = Page()
    deque(page.rows(path, request), maxlen=0)
    tables = [table for table in page.tables if table.first_rows]
    if not tables:
        raise Unreadable("it is an HTML page with no table in it. Have it sent again, or narrow `path`.")
    groups = _grouped(tables)
    chosen = _chosen(groups, request)
    titles = [part for parts in groups[: groups.index(chosen)] if not _is_data(parts) for part in parts]
    kept = [table for table in titles if not table.holds_tables] + chosen
    if others := sum(table.rows for table in tables if table not in kept and not table.holds_tables):
        request.count("other_tables", others)
    above = dict(
        zip((table.number for table in kept), accumulate((table.rows for table in kept), initial=0), strict=False)
    )
    merged = [
        ((above[table.number] + top, left), (above[table.number] + bottom, right))
        for table in kept
        for (top, left), (bottom, right) in table.merged
    ]
    yield from read_grid(_rows(path, request, above, chosen), request, merged)


def _rows(path: Path, request: ReadRequest, above: dict[int, int], chosen: Parts) -> Iterator[Row]:
    header = filled(chosen[0].first_rows[0].cells)
    later = {table.number: table.first_rows[0].line for table in chosen[1:]}
    for table, row in Page().rows(path, request):
        if table.number not in above:
            continue
        if row.line == later.get(table.number) and filled(row.cells) == header:
            request.count("repeated_headers")
            continue
        yield row._replace(line=above[table.number] + (row.line or 0))


def _grouped(tables: list[Table]) -> list[Parts]:
    groups: list[Parts] = []
    latest: Parts | None = None
    for table in tables:
        if latest and _continues(latest, table):
            latest.append(table)
            continue
        groups.append([table])
        # A title between two pages of a table does not end it.
        if _is_data([table]) or not (latest and _is_data(latest)):
            latest = groups[-1]
    return groups


def _continues(parts: Parts, table: Table) -> bool:
    first, cells = parts[0], table.first_rows[0].cells
    if table.width != first.width or first.holds_tables or table.holds_tables or len(filled(cells)) < 2:
        return False
    if max(len(filled(row.cells)) for row in first.first_rows) < 2:
        return False
    is_only_a_header = len(parts) == 1 and first.rows == 1 and looks_like_names(first.first_rows[0].cells)
    has_no_header = not table.starts_with_th and (is_only_a_header or not looks_like_names(cells))
    return has_no_header or filled(cells) == filled(first.first_rows[0].cells)


def _is_data(parts: Parts) -> bool:
    is_wide = any(len(filled(row.cells)) > 1 for table in parts for row in table.first_rows)
    return is_wide and sum(table.rows for table in parts) > 1


def _chosen(groups: list[Parts], request: ReadRequest) -> Parts:
    numbers = {str(parts[0].number): parts for parts in groups}
    if sheet := request.settings.sheet:
        if sheet not in numbers:
            raise Unreadable(
                f"it is an HTML page, whose tables start at {', '.join(numbers)}. Set `file.sheet` to one."
            )
        return numbers[sheet]

    def score(parts: Parts) -> tuple[int, bool, bool]:
        known = max(known_count(row.cells, request.known_names) for row in parts[0].first_rows)
        return (known if known > 1 else 0), _is_data(parts), not parts[0].holds_tables

    best = max(groups, key=score)
    # One of the same width with no header of its own may be more of its rows.
    rivals = [
        parts
        for parts in groups
        if score(parts) == score(best)
        or (parts[0].number > best[0].number and parts[0].width == best[0].width > 1 and _may_be_rows(parts[0]))
    ]
    if len(rivals) > 1:
        positions = ", ".join(str(parts[0].number) for parts in rivals[:10])
        raise Unreadable(f"it is an HTML page with several tables ({positions}). Set `file.sheet` to one's number.")
    return best


def _may_be_rows(table: Table) -> bool:
    return not table.starts_with_th and not table.holds_tables and len(filled(table.first_rows[0].cells)) > 1
