"""Reads a project's contracts. A bad contract gives problems, never an exception."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from prata.contract import schemas
from prata.contract.document import MAX_BYTES, Fields, UnreadableYaml, read_document, text_at
from prata.contract.entities import Inherited, merge_flat_file, read_entity
from prata.contract.expressions import check_expressions
from prata.contract.findings import Findings
from prata.contract.identity import Identity, parse_identity
from prata.contract.keys.config import SETTINGS_FILE
from prata.contract.locales import check_locale, check_timezone
from prata.contract.model import Contracts, Place
from prata.contract.naming import snake_case
from prata.contract.passwords import find_passwords, redact
from prata.contract.relations import Candidate, check_references, check_tables_are_distinct
from prata.contract.renames import Past, read_past, with_origins
from prata.contract.structure import check_structure
from prata.contract.suggest import suggestion
from prata.support.errors import UsageError

if TYPE_CHECKING:
    from prata.project import Project

FOLDER = "contracts"
SUFFIXES = (".yml", ".yaml")
_UNNAMED = Identity("", "", None, "", "")


def is_contract_file(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES and not any(part.startswith((".", "~$")) for part in path.parts)


def load_contracts(
    root: Path, locale: str | None = None, timezone: str = "UTC", is_on_duckdb: Callable[[], bool] = lambda: False
) -> Contracts:
    """`locale` and `timezone` are the project's defaults. `is_on_duckdb` is asked only if DuckDB refuses some SQL."""
    files, problems = read_contract_files(root)
    past = read_past(root, problems)
    contracts = _Loader(files, locale, timezone, past).load(is_on_duckdb)
    return replace(contracts, problems=(*problems, *contracts.problems))


def load_project_contracts(project: "Project") -> Contracts:
    def is_on_duckdb() -> bool:
        try:
            return project.connection.get("type") == "duckdb"
        except UsageError:  # Contracts are checked without credentials too.
            return False

    return load_contracts(project.root, project.settings.locale, project.settings.timezone, is_on_duckdb)


def read_contract_files(root: Path) -> tuple[dict[str, bytes], Findings]:
    files, findings = {}, Findings()
    folder = root / FOLDER
    for path in sorted({*folder.glob("*/*"), *folder.rglob("*")}):
        name = PurePosixPath(path.relative_to(root).as_posix())
        if path.suffix == ".txt" and is_contract_file(name.with_suffix("")):
            findings.warn(Place(str(name)), f"this is not read as a contract. Rename it to {name.stem}.")
        elif is_contract_file(name) and not path.is_dir():
            try:
                with path.open("rb") as stream:
                    files[str(name)] = stream.read(MAX_BYTES + 1)
            except OSError as error:
                findings.error(Place(str(name)), f"the file cannot be read ({error.strerror}). Mend or remove it.")
    return files, findings


def parse_contracts(
    files: Mapping[str, bytes], locale: str | None = None, timezone: str = "UTC", past: Past | None = None
) -> Contracts:
    """`files` are by their path from the project's root. Without `past`, renames are not followed."""
    return _Loader(files, locale, timezone, past).load()


class _Loader:
    def __init__(self, files: Mapping[str, bytes], locale: str | None, timezone: str, past: Past | None) -> None:
        self.files, self.past = files, past
        self.findings = Findings()
        settings = Place(SETTINGS_FILE)
        self.defaults = Inherited(
            self.findings.parse(text_at(locale, settings) if locale else None, check_locale),
            self.findings.parse(text_at(timezone, settings), check_timezone) or "UTC",
            tags={},
        )
        self.unread_schemas: set[str] = set()
        paths = sorted(map(PurePosixPath, files))
        self.main_files = [path for path in paths if len(path.parts) == 2]
        self.flat_files: dict[str, list[PurePosixPath]] = {}
        for path in paths:
            if len(path.parts) > 2:
                self.flat_files.setdefault("/".join(path.parts[1:-1]).lower(), []).append(path)

    def load(self, is_on_duckdb: Callable[[], bool] = lambda: False) -> Contracts:
        candidates = [candidate for path in self.main_files for candidate in self._contract(path)]
        for path in (path for paths in self.flat_files.values() for path in paths):
            hint = suggestion(path.parent.name, [main.stem for main in self.main_files], "Add it, or move this file.")
            message = f"a flat file belongs to a contract, and there is no {path.parent}.yml directly in {FOLDER}/."
            self.findings.error(Place(str(path)), f"{message} {hint}")
        check_tables_are_distinct([candidate for candidate in candidates if candidate.entity.schema])
        candidates = with_origins(candidates, self.past) if self.past else candidates
        check_references(candidates, self.unread_schemas)
        for candidate in candidates:
            check_expressions(candidate, is_on_duckdb)
        found = {*self.findings, *(problem for candidate in candidates for problem in candidate.findings)}
        problems = sorted(found, key=lambda problem: (problem.place, problem.message))
        entities = [candidate.entity for candidate in candidates if not candidate.findings.has_errors]
        return Contracts(
            tuple(sorted(entities, key=lambda entity: entity.id)),
            tuple(replace(problem, message=redact(problem.message)) for problem in problems),
        )

    def _document(self, path: PurePosixPath, findings: Findings) -> Fields | None:
        try:
            document, problems = read_document(str(path), self.files[str(path)])
        except UnreadableYaml as error:
            findings.append(error.problem)
            return None
        findings += [*problems, *find_passwords(document)]
        if document is None or isinstance(document, Fields):
            return document or Fields(Place(str(path)))
        findings.error(document.place, "a contract is made of `key: value` lines. Start again from `prata infer`.")
        return None

    def _contract(self, path: PurePosixPath) -> list[Candidate]:
        shared = Findings()
        identity = shared.parse(text_at(path.stem, Place(str(path))), parse_identity) or _UNNAMED
        flat_files = self.flat_files.pop(path.stem.lower(), [])
        document = self._document(path, shared)
        if document is None:
            self.findings += shared
            self.unread_schemas.add(identity.schema)
            return []
        own: dict[object, Findings] = {}
        for where, problem in check_structure(document, schemas.schema_of(document)):
            self.findings.append(problem)
            in_entity = where[0] == "entities" and len(where) > 1
            (own.setdefault(where[1], Findings()) if in_entity else shared).append(problem)
        config = document.section("config")
        inherited = self.defaults.under(config, shared)
        self.findings += shared
        flat_by_name = self._by_entity(flat_files)
        shared_error = [problem for problem in shared if problem.severity == "error"][:1]  # Keeps every entity out.
        candidates = []
        for number, fields in enumerate(document.get("entities") or ()):
            if fields is not None:
                findings = Findings([*shared_error, *own.get(number, ())])
                for flat_file in flat_by_name.get(snake_case(fields.get("name") or ""), ()):
                    self._add_flat_file(flat_file, fields, identity, findings)
                entity = read_entity(fields, config, identity, inherited, findings)
                candidates.append(Candidate(entity, fields, findings))
        names = [candidate.entity.name for candidate in candidates]
        for flat_file in flat_files if names and all(names) else ():
            if (name := snake_case(flat_file.stem)) not in names:
                hint = suggestion(name, names, "Add it there, or remove this file.")
                self.findings.error(Place(str(flat_file)), f"{path} has no entity `{name}`. {hint}")
        return candidates

    @staticmethod
    def _by_entity(flat_files: list[PurePosixPath]) -> dict[str, list[PurePosixPath]]:
        grouped: dict[str, list[PurePosixPath]] = {}
        for path in flat_files:
            grouped.setdefault(snake_case(path.stem), []).append(path)
        return grouped

    def _add_flat_file(self, path: PurePosixPath, entity: Fields, identity: Identity, findings: Findings) -> None:
        flat = self._document(path, findings)
        if flat is None:
            entity.broken.add("data_types")
            return
        findings += [problem for _, problem in check_structure(flat, schemas.flat_file_schema())]
        if identity is _UNNAMED:
            flat.pop("domain", None)
        merge_flat_file(entity, flat, identity, findings)
