"""The text of XML and HTML, which may state their own encoding."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks

_STATED = re.compile(rb"""<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)
_OFTEN_MISSTATED = ("ascii", "iso8859-1", "cp1252")


def markup_chunks(path: Path, request: ReadRequest) -> Iterator[bytes]:
    """As UTF-8. Systems say UTF-8 and write Latin-1, and the reverse, so between those the bytes decide."""
    with path.open("rb") as stream:
        stated = _STATED.search(stream.read(4096))
    if stated and not request.settings.encoding:
        with suppress(LookupError):
            name = codecs.lookup(stated[1].decode()).name
            if name not in _OFTEN_MISSTATED and not name.startswith("utf"):
                request = replace(request, settings=replace(request.settings, encoding=name))
    return utf8_chunks(path, request, b">\n")
