"""Whether a backslash in delimited text is an escape or plain text. The answer holds for the whole file."""

import re
from collections.abc import Iterable

from prata.bronze.readers.dialect import Dialect
from prata.bronze.readers.fields import Splitter

_DRIVE = re.compile(rb"(?<![^\W_])[A-Za-z]:\\[nrt0N]")
_LINES_COMPARED = 1000


def uses_escapes(blocks: Iterable[bytes], dialect: Dialect) -> bool:
    """Only if some line needs that reading, none needs the other, and every backslash is before what one escapes."""
    if len(dialect.delimiter) > 1:
        return False
    quote, delimiter = re.escape(dialect.quote.encode()), re.escape(dialect.delimiter.encode())
    no_escape = re.compile(rb"""\\(?![nrt0N"'\r\n]|%b)""" % delimiter)
    telling = re.compile(rb"\\(?:%b|%b|\Z)" % (quote, delimiter))
    plain, escaped = (Splitter(dialect.delimiter, None, dialect.quote, flag) for flag in (False, True))
    is_needed, compared = False, 0
    for block in blocks:
        if b"\\" not in block:
            continue
        single = block.replace(b"\\\\", b"..")
        if no_escape.search(single) or _DRIVE.search(single):
            return False
        for line in block.splitlines() if compared < _LINES_COMPARED else ():
            if b"\\" in line and telling.search(line):
                readings = (splitter.strictly(line.decode()) for splitter in (plain, escaped))
                fits_plain, fits_escaped = (cells is not None and dialect.fits(cells) for cells in readings)
                if fits_plain and not fits_escaped:
                    return False
                is_needed |= fits_escaped and not fits_plain
                compared += is_needed
    return is_needed
