"""The warning for a project whose targets land in one Bronze only because nobody said otherwise."""

import os

from prata.contract.problems import Place, Problem
from prata.project import Project
from prata.settings import DEFAULT_BRONZE_ROOT, FIRST_TARGET, SETTINGS_FILE, TargetSettings
from prata.support.errors import UsageError

_SAMPLE_TARGETS = ("ducklake", "spark")
"""`init` gives every project these. Each makes a folder of its name under warehouse/ when it is first used."""


def shared_bronze_problems(project: Project) -> tuple[Problem, ...]:
    if project.settings.bronze_per_target is not None or os.environ.get("PRATA_BRONZE_ROOT"):
        return ()
    try:
        sharing = [name for name in project.profile["outputs"] if _lands_in_default(project, name)]
    except UsageError:  # The profile need not be on this machine.
        return ()
    if len(sharing) < 2:
        return ()
    other = next(name for name in reversed(sharing) if name != FIRST_TARGET)
    message = (
        f"the targets {', '.join(f'`{name}`' for name in sharing)} share the Bronze in {DEFAULT_BRONZE_ROOT}, so a file"
        " landed on one shows up in the others. Keep it for the target whose data it holds, and give each other its"
        f" own, as in `targets: {{{other}: {{bronze_root: {DEFAULT_BRONZE_ROOT}_{other}}}}}`, or"
        " `bronze_read_only: true`. If they are meant to share it, write `bronze_per_target: false`."
    )
    return (Problem(Place(SETTINGS_FILE), message, "warning"),)


def _lands_in_default(project: Project, target: str) -> bool:
    settings = project.settings.targets.get(target, TargetSettings())
    if settings.bronze_root or settings.bronze_read_only:
        return False
    return target not in _SAMPLE_TARGETS or target == project.target or (project.root / "warehouse" / target).exists()
