"""Keeps the values that an engine quotes in an error out of a run's result and out of dbt's log."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from prata.contract.model import Entity
from prata.contract.personal import has_personal_data
from prata.dbt.build import NodeResult
from prata.project import Project
from prata.quality.privacy import engine_words, quotes_no_data, without_values


def without_personal_values(
    project: Project, entities: Sequence[Entity], nodes: Sequence[NodeResult]
) -> tuple[NodeResult, ...]:
    """Any model may read any table, so one classified column is enough."""
    quoting = [node for node in nodes if node.status == "error" and not quotes_no_data(node.message)]
    if not quoting or not any(map(has_personal_data, entities)):
        return tuple(nodes)
    _erase_from_log(project, [node.message for node in quoting])
    return tuple(replace(node, message=without_values(node.message)) if node in quoting else node for node in nodes)


def _erase_from_log(project: Project, messages: Sequence[str]) -> None:
    """Line by line, since dbt indents a message anew each time that it logs it. It also logs the SQL that stores it."""
    lines = {line.strip() for message in messages for line in engine_words(message).splitlines()} - {""}
    quoted = re.compile(f"(?m)(?<= )(?:{'|'.join(map(re.escape, lines))}) *$|(?<=error_message = )[(]?'.*")
    folder = project.dbt_output("log")
    for path in folder.glob("dbt.log*") if lines else ():
        with suppress(OSError):  # The error may itself be a full disk.
            text, count = quoted.subn("[left out, as it may quote data]", path.read_text("utf-8", "replace"))
            if count:
                path.write_text(text, "utf-8")
