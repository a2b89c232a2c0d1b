"""Lays out a table so that it can be read in a terminal of a given width."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

Rows = Sequence[Sequence[str]]

_GAP = 3
_NARROWEST_PROSE = 30
_UNLIMITED = 100_000


def table_lines(columns: Sequence[str], rows: Rows, width: int | None) -> list[str]:
    """With no `width`, as into a pipe, each row stays on its line."""
    console = Console(width=width or _UNLIMITED)
    with console.capture() as captured:
        for n, table in enumerate(_fitted(columns, rows, width) if width else [_table(columns, rows)]):
            if n:
                console.line()
            console.print(table)
    return [line.rstrip(" ") for line in captured.get().removesuffix("\n").split("\n")]


def _fitted(columns: Sequence[str], rows: Rows, width: int) -> Iterator[Table]:
    """The first that fits: one table; two, if the first column tells the rows apart; a block for each row."""
    widths = [
        _GAP + max(cell_len(line) for cell in cells for line in cell.expandtabs().split("\n"))
        for cells in zip(columns, *rows, strict=True)
    ]
    room = width + _GAP
    fitting = sum(sum(widths[: n + 1]) <= room for n in range(len(widths)))
    is_prose = any(" " in row[-1] for row in rows)
    if fitting == len(columns) or (is_prose and sum(widths[:-1]) + _GAP + _NARROWEST_PROSE <= room):
        yield _table(columns, rows)
    elif widths[0] + sum(widths[fitting:]) <= room and len({row[0] for row in rows}) == len(rows):
        yield _table(columns[:fitting], [row[:fitting] for row in rows])
        yield _table([columns[0], *columns[fitting:]], [[row[0], *row[fitting:]] for row in rows])
    else:
        yield from (_block(columns, row) for row in rows or [[""] * len(columns)])


def _table(columns: Sequence[str], rows: Rows) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for n, name in enumerate(columns, 1):
        table.add_column(Text(name), overflow="fold", no_wrap=n < len(columns))
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _block(columns: Sequence[str], row: Sequence[str]) -> Table:
    block = Table.grid(padding=(0, _GAP))
    block.add_column(style="bold", overflow="fold")
    block.add_column(overflow="fold")
    for name, cell in zip(columns, row, strict=True):
        block.add_row(Text(name), Text(cell))
    return block
