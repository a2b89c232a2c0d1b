"""The row of totals that closes a report. Taken for a record, it would double every sum."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.readers.header import filled
from prata.bronze.records import Records

_LABEL = re.compile(r"(grand |gran |sub-?)?(tota(l|is|les|ls)|soma|suma)( geral| general)? ?:?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+(]?\s*(R?\$|€)?\s*-?[\d.,\s]*\d\s*[-)%€]?|-")


def with_totals_marked(chunks: Iterable[Records]) -> Iterator[Records]:
    """A last row of one such label and figures is malformed, so that it lands and goes to quarantine."""
    last = None
    for records in chunks:
        if last is not None and not len(records):
            continue
        if last is not None:
            yield last
        last = records
    if last is not None:
        yield _marked(last) if len(last) > 1 else last


def _marked(records: Records) -> Records:
    cells = [column[-1].as_py() for column in records.columns]
    texts = filled(cells)
    if len(texts) < 2 or not _LABEL.fullmatch(texts[0]) or not all(map(_FIGURE.fullmatch, texts[1:])):
        return records
    position = next(position for position, cell in enumerate(cells) if filled([cell]))
    is_a_usual_value = pc.equal(records.columns[position], cells[position]).true_count > 1
    marks = pa.nulls(len(records), pa.string()) if records.malformed is None else records.malformed
    if is_a_usual_value or marks[-1].is_valid:
        return records
    return replace(records, malformed=pa.concat_arrays([marks[:-1], pa.array([json.dumps(cells, ensure_ascii=False)])]))
