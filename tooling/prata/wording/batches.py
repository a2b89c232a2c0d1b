"""Why a batch is held. Names and counts are taken from its stored message, as nothing else keeps them."""

import re
from collections.abc import Iterator

from prata.support.language import Phrase, composed, joined, phrase, plural

_BROKEN_RULE = re.compile(
    r"The batch breaks the rule ([^:]+): (.*?)\.(?= The batch breaks| Have the file|\Z)", re.DOTALL
)


def explain_hold(reason: str | None, stored: str | None, quotes_headers: bool = False) -> Phrase:
    """In a file that came with no header line, the headers are someone's record."""
    message = stored or ""
    match reason:
        case "incompatible_schema":
            parts = list(_layout_faults(message, quotes_headers))
            return joined("; ", parts) if parts else phrase("its columns are not the agreed ones")
        case "reject_limit_exceeded" if counts := re.match(r"(\d+) of (\d+) records", message):
            return plural(
                "{n} of {records} records is invalid, which is more than allowed",
                "{n} of {records} records are invalid, which is more than allowed",
                int(counts[1]),
                records=int(counts[2]),
            )
        case "reject_limit_exceeded":
            return phrase("too many of its records are invalid")
        case "broken_rule":
            broken = [
                composed("{rule}: {said}", rule=phrase("it breaks the rule “{rule}”", rule=name), said=said)
                for name, said in _BROKEN_RULE.findall(message)
            ]
            return joined("; ", broken) if broken else phrase("it breaks a rule")
        case "empty_snapshot":
            return phrase("it came empty, and would empty the whole table")
        case "truncate_event":
            return phrase("the source emptied its table, and someone must decide whether to do the same here")
        case "unknown_origin":
            return phrase("it belongs to another source or table")
        case "damaged_file" | "record_count_mismatch":
            return phrase("its stored copy is damaged, and must be restored")
        case "missing_manifest" | "missing_batch_id" | "missing_metadata":
            return phrase("the record of where it came from is missing or damaged, and must be restored")
    return phrase("its load failed")


def _layout_faults(message: str, quotes_headers: bool) -> Iterator[Phrase]:
    if "No header matches" in message or "Only one header matches" in message:
        yield phrase("it seems to be another file, or to lack its header line")
        return
    for name in re.findall(r'" claim the same column, (\w+)\.', message):
        yield phrase("the column {column} comes more than once", column=name)
    for names in re.findall(r"(?:required columns are missing|earlier batches had are gone): ([\w, ]+)\.", message):
        count = names.count(",") + 1
        yield plural("the column {columns} is missing", "the columns {columns} are missing", count, columns=names)
    if new := re.search(r'New columns: (".*")\. ', message, re.DOTALL):
        count = new[1].count('", "') + 1
        unexpected = plural("it has {n} unexpected column", "it has {n} unexpected columns", count)
        yield composed("{fault}: {headers}", fault=unexpected, headers=new[1]) if quotes_headers else unexpected
