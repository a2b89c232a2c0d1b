"""Renders the page, and writes it whole or not at all."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from prata.contract.model import Entity
from prata.engines.connect import open_warehouse
from prata.project import Project
from prata.quality.meta import default_max_age
from prata.report import attention, wording
from prata.report.queries import ReportData
from prata.report.tables import Health, describe_tables, other_checks
from prata.report.trends import STRIP_DAYS
from prata.support import clock
from prata.support.errors import UsageError
from prata.support.language import Language, Phrase, capitalized, phrase, plural
from prata.support.whole_files import replacing
from prata.wording.checks import CONDITIONS, DIMENSIONS, STATES, check_detail

DEFAULT_FILE = "report.html"
_DOCTYPE = b"<!doctype html"


@dataclass(frozen=True)
class Report:
    path: Path
    tables: int
    needing_attention: int


def write_report(project: Project, entities: Sequence[Entity], out: Path | None = None) -> Report:
    """By default in the project's folder."""
    path = out or project.root / DEFAULT_FILE
    _check_replaceable(path)
    max_age = default_max_age(project)
    with open_warehouse(project, read_only=True) as warehouse:
        data = ReportData(project, warehouse, entities, max_age)
    tables = describe_tables(project, entities, data)
    by_name = {table.name: table for table in tables}
    others = other_checks(tables, data)
    owner_sections = attention.owner_sections(tables, others)
    troubled = {name for section in owner_sections for name in section.subjects} & by_name.keys()
    page = _render(
        project.language,
        project_name=project.dbt_project.get("name") or project.root.name,
        target=project.target,
        now=clock.now(),
        max_age=max_age,
        tables=by_name,
        totals=Counter(table.health for table in tables),
        owners=sorted({owner for table in tables for owner in table.owners}, key=lambda name: (not name, name or "")),
        owner_sections=owner_sections,
        troubled=troubled,
        other_checks=others,
    )
    _write(path.resolve(), page)
    return Report(path.resolve(), len(tables), len(troubled))


def _render(language: Language, **values: object) -> str:
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader("prata.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: language.say(value, _as_markup) if isinstance(value, Phrase) else value,
    )
    filters = (
        wording.ago,
        wording.count,
        capitalized,
        check_detail,
        wording.duration,
        wording.moment,
        wording.percent,
        wording.reprocess_reason,
    )
    jinja.filters |= {each.__name__: each for each in filters}
    jinja.filters |= {
        "anchor": partial(quote, safe="", errors="replace"),
        "policy_hash": _policy_hash,
        "uncommented": _uncommented,
    }
    jinja.globals |= values | {
        "Health": Health,
        "lang": language.tag,
        "phrase": phrase,
        "plural": plural,
        "conditions": CONDITIONS,
        "dimensions": DIMENSIONS,
        "states": STATES,
        "strip_days": STRIP_DAYS,
        "findings_of": attention.findings,
        "shared_findings_of": attention.shared_findings,
    }
    return jinja.get_template("page.html").render()


@cache
def _as_markup(text: str) -> Markup:
    """A catalog's text, with its commands in backticks. The values that then fill it are escaped."""
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(text))))


def _uncommented(source: str) -> Markup:
    """The page keeps to one language."""
    return Markup(re.sub(r"(?m)^ *(/\*.*\*/|//.*)\n", "", source))


def _policy_hash(source: str) -> str:
    """The Content-Security-Policy lets only the page's own style and script run, and knows them by this."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _check_replaceable(path: Path) -> None:
    """A slip in --out must not cost a contract or the warehouse."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if path.suffix.lower() in (".html", ".htm") or file.read(len(_DOCTYPE)).lower() in (_DOCTYPE, b""):
                return
    raise UsageError(f"{path} exists and is not an HTML file, so it is left alone. Give --out another name.")


def _write(path: Path, page: str) -> None:
    try:
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}. Mend that, or give --out FILE.") from None
