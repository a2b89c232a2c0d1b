"""How much one input may hold. docs/limits.md states these."""

MIB = 1024 * 1024

MAX_COLUMNS = 4_000
MAX_RECORD_BYTES = 32 * MIB
MAX_JSON_DEPTH = 64
MAX_JSON_DOCUMENT_BYTES = 256 * MIB
"""For a JSON object that wraps the records. JSON Lines and bare arrays are streamed, at any size."""
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_MEMBERS = 50_000
MAX_EXPANSION = 200
"""How many times its own size an archive may hold, once it holds more than FREE_EXPANSION_BYTES."""
FREE_EXPANSION_BYTES = 256 * MIB
MAX_WORKBOOK_BYTES = 1024 * MIB
MAX_SHEET_CELLS = 50_000_000
FREE_SHEET_CELLS = 2_000_000
MAX_SHEET_SPARSENESS = 100
"""How many times its filled cells a sheet may span, once it spans more than FREE_SHEET_CELLS."""
HEADER_SEARCH_ROWS = 100
MAX_NOTE_LINES = 1_000


class Unreadable(Exception):
    """Why an input cannot land, and the fix. Whoever catches it adds the input's name."""


def check_column_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise Unreadable(f"it has more than {MAX_COLUMNS:,} columns, which is the limit. Split it, or send fewer.")


def record_too_long(line: int) -> Unreadable:
    return Unreadable(
        f"the record at line {line:,} is longer than {MAX_RECORD_BYTES // MIB} MiB, which is the limit."
        " Check the file's line ends, or shorten that record."
    )
