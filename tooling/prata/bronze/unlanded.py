"""What the latest ingest of an entity could not land. It is kept in Bronze, so that every target knows of it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from prata.bronze import store
from prata.bronze.results import IngestResult
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock
from prata.support.object_storage import StorageDown, StorageRefused

_NOTE = ".unlanded.json"
_NO_ROOM = "the cause could not be stored, which points to a full disk. `prata ingest` tries again."


@dataclass(frozen=True)
class Unlanded:
    cause: str
    since: datetime | None = None


def read_unlanded(project: Project, entity: Entity) -> list[Unlanded]:
    found = []
    for read in (partial(store.read_note, project, entity, _NOTE), _aside(project, entity).read_bytes):
        try:
            stored = [] if (text := read()) is None else json.loads(text)
            found += [Unlanded(str(each["cause"]), datetime.fromisoformat(each["since"])) for each in stored]
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            found.append(Unlanded(f"{error.filename} would tell, and cannot be read: {error.strerror}."))
        except (StorageDown, StorageRefused) as error:
            found.append(Unlanded(str(error)))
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
    text, aside = json.dumps(content).encode() if content else None, _aside(project, entity)
    # In place: a full disk still leaves an empty file, and that closes the gate too.
    with suppress(OSError, StorageDown, StorageRefused):
        store.write_note(project, entity, _NOTE, text, in_place=True)
        text = None
    with suppress(OSError):
        if text:
            aside.parent.mkdir(parents=True, exist_ok=True)
            aside.write_bytes(text)
        else:
            aside.unlink(missing_ok=True)


def _aside(project: Project, entity: Entity) -> Path:
    """For when the trouble is Bronze itself."""
    return project.root / "warehouse" / "unlanded" / project.target / f"{entity.model_name}.json"
