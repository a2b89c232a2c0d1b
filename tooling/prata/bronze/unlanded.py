"""What the latest ingest of an entity could not land. It is kept in Bronze, so that every target knows of it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from prata.bronze import store
from prata.bronze.results import IngestResult
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock

_NO_ROOM = "the cause could not be stored, which points to a full disk. `prata ingest` tries again."


@dataclass(frozen=True)
class Unlanded:
    cause: str
    since: datetime | None = None


def read_unlanded(project: Project, entity: Entity) -> list[Unlanded]:
    found = []
    for path in _places(project, entity):
        try:
            stored = json.loads(path.read_bytes())
            found += [Unlanded(str(each["cause"]), datetime.fromisoformat(each["since"])) for each in stored]
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            found.append(Unlanded(f"{path} would tell, and cannot be read: {error.strerror}."))
        except (KeyError, TypeError, ValueError):
            found.append(Unlanded(_NO_ROOM))
    return list(dict.fromkeys(found))


def record_unlanded(project: Project, entity: Entity, result: IngestResult) -> None:
    """An earlier failure stands while its file only waits, as when it is being sent again."""
    earlier = {each.cause: each.since for each in read_unlanded(project, entity)}
    causes = [problem.message for problem in result.problems if problem.status]
    waiting = [each.source_file for each in result.skipped if each.is_waiting]
    causes += [cause for cause in earlier if any(name in cause for name in waiting)]
    if set(causes) == earlier.keys():
        return
    content = [{"cause": cause, "since": str(earlier.get(cause) or clock.now())} for cause in dict.fromkeys(causes)]
    is_pending = bool(content)
    for path in _places(project, entity):
        with suppress(OSError):
            if is_pending:
                path.parent.mkdir(parents=True, exist_ok=True)
                # In place: a full disk still leaves an empty file, and that closes the gate too.
                path.write_text(json.dumps(content), "utf-8")
                is_pending = False
            else:
                path.unlink(missing_ok=True)


def _places(project: Project, entity: Entity) -> tuple[Path, Path]:
    """The second serves when the trouble is Bronze itself."""
    aside = project.root / "warehouse" / "unlanded" / project.target / f"{entity.model_name}.json"
    return store.unlanded_file(project, entity), aside
