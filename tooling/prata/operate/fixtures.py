"""The files of an entity's `tests`: those that land, and the CSV of the rows expected."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from prata.contract.document import decode
from prata.contract.expectations import check_expected
from prata.contract.keys.contract_test import ContractTest
from prata.contract.model import Entity, FileSource, Place, Problem
from prata.project import Project
from prata.support.errors import PrataError, UsageError

Expected = tuple[list[str], list[Mapping[str, object]]]
"""The columns named, and the rows."""


def fixture_problems(project: Project, entities: Iterable[Entity]) -> Iterator[Problem]:
    for entity in entities:
        for test in entity.tests:
            paths = (*test.given, *([test.rows] if isinstance(test.rows, str) else []))
            missing = [path for path in paths if not (project.root / path).is_file()]
            for path in missing:
                message = f"there is no file `{path}`. Give one file's path, from the project's root."
                yield Problem(getattr(path, "place", test.place), message)
            if isinstance(test.rows, str) and test.rows not in missing:
                yield from _csv_problems(project, entity, test.rows)


def expected_rows(project: Project, test: ContractTest) -> Expected | None:
    if isinstance(test.rows, str):
        (_, header), *lines = _csv_lines(project, test.rows)
        return header, [dict(zip(header, cells, strict=True)) for _, cells in lines]
    if test.rows is None:
        return None
    return list(dict.fromkeys(name for row in test.rows for name in row)), list(test.rows)


def _csv_lines(project: Project, path: str) -> list[tuple[int, list[str]]]:
    """Not a landing's reader, which passes over totals and notes: here every line is a row."""
    text = decode((project.root / path).read_bytes()).lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if cells]


def _csv_problems(project: Project, entity: Entity, path: str) -> Iterator[Problem]:
    try:
        lines = _csv_lines(project, path)
    except csv.Error as error:
        yield Problem(Place(path), f"the expected rows cannot be read ({error}). Save them as CSV.")
        return
    header = lines[0][1] if lines else []
    if not header or len(set(header)) < len(header):
        yield Problem(Place(path), "the expected rows need a header that names each column once. Write it first.")
        return
    for line, cells in lines:
        if len(cells) != len(header):
            yield Problem(Place(path, line), f"this row has {len(cells)} fields, not {len(header)}. Mend it.")
            continue
        is_header = cells is header
        try:
            for name, cell in zip(header, cells, strict=True):
                check_expected(entity, name, None if is_header else cell)
        except UsageError as error:
            yield Problem(Place(path, line), str(error))
            if is_header:
                return


def land_fixtures(scratch: Project, entity: Entity, test: ContractTest, load_id: str) -> Iterator[tuple[bool, str]]:
    """Lands them one by one. Yields a sentence for each that makes no batch, and whether that fails the test."""
    from prata.bronze.files import land_listed
    from prata.bronze.locations import LocalFile
    from prata.bronze.results import IngestProblem, Skipped

    source = entity.source
    for count, path in enumerate(test.given, 1):
        try:
            if not isinstance(source, FileSource):
                _land_as_extract(scratch, entity, path, load_id)
                continue
            # The earlier files stay in sight, or one with the same bytes would be taken for them, renamed.
            files = [LocalFile(Path(name).as_posix(), str(scratch.root / name)) for name in test.given[:count]]
            at_once = replace(source, settings=replace(source.settings, min_age=None))
            outcomes = list(land_listed(scratch, entity, at_once, load_id, files))
        except PrataError as error:
            yield True, str(error)
            return
        for outcome in outcomes:
            if isinstance(outcome, IngestProblem) and outcome.status:
                yield True, outcome.message
                return
            if isinstance(outcome, Skipped) and outcome.source_file == files[-1].name:
                why = "an earlier fixture is the same delivery" if outcome.is_landed else outcome.why
                yield not outcome.is_landed, f"{path} does not land: {why}."


def _land_as_extract(scratch: Project, entity: Entity, path: str, load_id: str) -> None:
    """The file stands for what the query returned, so it is a batch whatever came before."""
    from prata.bronze import store
    from prata.bronze.files import known_names
    from prata.bronze.limits import Unreadable
    from prata.bronze.readers.formats import read_file
    from prata.bronze.readers.request import ReadRequest
    from prata.bronze.writer import open_writer

    request = ReadRequest(known_names=known_names(entity), scratch=store.scratch_folder(scratch, entity))
    with open_writer(scratch, entity, load_id) as writer, writer.stage(str(path)) as batch:
        try:
            chunks = list(read_file(scratch.root / path, path, request))
        except Unreadable as error:
            raise UsageError(f"{path} cannot be read: {error}") from None
        if not chunks:
            raise UsageError(f"{path} does not land: it is empty.")
        for records in chunks:
            batch.add(records)
        batch.commit()
