"""`prata init`: adds what a folder lacks to be a project, and overwrites nothing."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jinja2

from prata.contract.load import load_project_contracts
from prata.contract.locales import check_locale, check_timezone
from prata.contract.naming import snake_case
from prata.generate.checks import SODA_CONFIGURATION
from prata.generate.files import dbt_folder, generate_files
from prata.project import Project, open_project
from prata.settings import DEFAULT_BRONZE_ROOT, SETTINGS_FILE
from prata.support import packaged
from prata.support.errors import UsageError
from prata.support.language import LANGUAGES

_TEMPLATES = {
    "dbt_project.yml": "dbt_project.yml",
    SETTINGS_FILE: "prata.yml",
    ".soda/config.yml": "soda_config.yml",
    ".gitignore": "gitignore",
    ".vscode/settings.json": "vscode_settings.json",
    "Makefile": "Makefile",
    "README.md": "README.md",
    ".pre-commit-config.yaml": "pre-commit-config.yaml",
    ".github/workflows/prata.yml": "workflow.yml",
}
_EXAMPLE_FOLDERS = ("contracts", "data", "models/marts", "checks/marts")
_SCHEMA_MACRO = re.compile(r"macro\s+generate_schema_name\s*\(")
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="<%",
    block_end_string="%>",
    comment_start_string="<#",
    comment_end_string="#>",
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Scaffold:
    root: Path
    added: tuple[str, ...]
    advice: tuple[str, ...]
    """Lines that the user's own files need."""


def init_project(root: Path, locale: str | None = None, timezone: str | None = None, example: bool = False) -> Scaffold:
    locale, timezone = locale and check_locale(locale), timezone and check_timezone(timezone)
    root = root.resolve()
    name = "_".join(re.findall("[a-z0-9]+", snake_case(root.name)))
    # A project named as dbt's own packages, or as a folder of models, would confuse dbt's selectors and dispatch.
    values = {"name": f"prata_{name}".rstrip("_"), "locale": locale, "timezone": timezone or "UTC"}
    has_bronze = (root / DEFAULT_BRONZE_ROOT).exists()  # Any target may have landed there, and must still find it.
    values["language"] = next((code for code in LANGUAGES if code == (locale or "").partition("_")[0]), "en")
    templates = _TEMPLATES | ({} if (root / "dbt_project.yml").exists() else {"profiles.yml": "profiles.yml"})
    files = {
        path: _JINJA.get_template(f"{template}.j2").render(values, has_bronze=has_bronze)
        for path, template in templates.items()
    }
    files |= {"configuration.yml": SODA_CONFIGURATION, "contracts/.gitkeep": "", "warehouse/.gitkeep": ""}
    had_settings = (root / SETTINGS_FILE).exists()
    added = [path for path, text in files.items() if _add(root / path, text.encode())]

    project = open_project(root)
    if not _own_schema_macro(project):
        path = f"{dbt_folder(project, 'macro')}/generate_schema_name.sql"
        if _add(root / path, _JINJA.get_template("generate_schema_name.sql.j2").render().encode()):
            added.append(path)
    if example:
        added += _add_example(project)
    contracts = load_project_contracts(project)
    advice = [*_advice(project), *_engine_advice(project)]
    if contracts.errors:
        advice.append("contracts/: some have errors. Mend what `prata validate` lists, then run `prata generate`.")
    else:
        generate_files(project, contracts.entities)
    if had_settings and (locale or timezone):
        advice.append(f"{SETTINGS_FILE} was already there: set `locale`, `language` and `timezone` in it.")
    return Scaffold(root, tuple(added), tuple(advice))


def _add(path: Path, content: bytes) -> bool:
    if path.exists():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return True


def _add_example(project: Project) -> Iterator[str]:
    for folder in _EXAMPLE_FOLDERS:
        for source in sorted(path for path in (packaged.ROOT / folder).rglob("*") if path.is_file()):
            name = re.sub("^models", dbt_folder(project, "model"), source.relative_to(packaged.ROOT).as_posix())
            if _add(project.root / name, source.read_bytes()):
                yield name


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _own_schema_macro(project: Project) -> Path | None:
    folders = project.dbt_folders("macro")
    macros = (path for folder in folders for path in sorted((project.root / folder).rglob("*.sql")))
    return next((path for path in macros if _SCHEMA_MACRO.search(_text(path))), None)


def _engine_advice(project: Project) -> Iterator[str]:
    with contextlib.suppress(UsageError):  # The profile need not be on this machine.
        if (kind := project.connection.get("type")) not in ("duckdb", "spark"):
            yield (
                f"profiles.yml: target `{project.target}` is of type `{kind}`, and prata runs on duckdb and spark. "
                "Add such a target; on this one, build with `--exclude tag:prata tag:prata_internal`."
            )


def _advice(project: Project) -> Iterator[str]:
    needs = [
        ("dbt_project.yml", "prata_on_run_start", 'on-run-start:\n  - "{{ prata_on_run_start() }}"'),
        ("dbt_project.yml", "prata_on_run_end", 'on-run-end:\n  - "{{ prata_on_run_end(results) }}"'),
        ("dbt_project.yml", "send_anonymous_usage_stats", "flags:\n  send_anonymous_usage_stats: false"),
        (".soda/config.yml", "send_anonymous_usage_stats: false", "send_anonymous_usage_stats: false"),
        ("configuration.yml", "type: prata", SODA_CONFIGURATION.strip()),
        (".gitignore", "warehouse", "/warehouse/"),
    ]
    if macro := _own_schema_macro(project):
        line = "{% if prata_owns(node) %}{% do return(custom_schema_name) %}{% endif %}"
        needs.append((macro.relative_to(project.root).as_posix(), "prata_owns", f"{{# first in the macro #}}\n{line}"))
    for path, sign, lines in needs:
        if sign not in _text(project.root / path):
            yield f"Add to {path}:\n" + "\n".join(f"    {line}" for line in lines.splitlines())
