"""The date in a file's name."""

import re
from contextlib import suppress
from datetime import datetime

from prata.bronze.limits import Unreadable
from prata.support import clock

_DIRECTIVES = {
    "%Y": r"\d{4}",
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%I", "%M", "%S"), r"\d{2}"),
    "%j": r"\d{3}",
    "%f": r"\d{1,6}",
    "%b": "[a-z]{3}",
    "%z": r"(?:Z|[+-]\d\d:?\d\d)",
    "%%": "%",
}


def as_of_in_name(source_file: str, as_of_format: str) -> datetime:
    """Looks in the name, then in the folders too. A date may be followed by more digits only if no other is found."""
    pieces = re.findall("%.|.", as_of_format)
    pattern = "".join(_DIRECTIVES.get(piece, r"\w+?" if len(piece) == 2 else re.escape(piece)) for piece in pieces)
    start = r"(?<!\d)" if as_of_format.startswith("%") else ""
    for text in (source_file.rpartition("/")[2], source_file):
        for end in (r"(?!\d)", ""):
            dates = set()
            for found in re.finditer(f"{start}(?=({pattern}){end})", text, re.IGNORECASE):
                with suppress(ValueError, re.error):
                    dates.add(clock.in_utc(datetime.strptime(found[1], as_of_format)))
            if len(dates) > 1:
                raise Unreadable(
                    f"its name has {len(dates)} dates of the form {as_of_format}."
                    f" Add the text that stands next to the right one to `file.as_of_format`."
                )
            if dates:
                return dates.pop()
    raise Unreadable(f"its name has no date of the form {as_of_format}. Rename it, or correct `file.as_of_format`.")
