"""What every kind of destination does. Tables are named `schema.name`, and a destination keeps all of its own state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any

from prata.project import Project
from prata.serve.served import Served
from prata.support.errors import DataError

FOREIGN = ""
"""The owner of a table that prata did not make."""
VERDICTS = "meta.veredictos"
VERDICT_COLUMNS = {
    **dict.fromkeys(("activo", "capa"), "varchar"),
    **dict.fromkeys(("controles", "incidencias"), "bigint"),
    "veredicto": "varchar",
    "vigente": "boolean",
    "responsable": "varchar",
    **dict.fromkeys(("ultima_carga", "escaneado_en"), "timestamp"),
    **dict.fromkeys(("cubre_ultima_carga", "carga_detenida", "sin_cargar"), "boolean"),
    "copia": "varchar",
    **dict.fromkeys(("enviado_en", "vigente_hasta"), "timestamp"),
    "servido_por": "varchar",
}
Verdicts = list[dict[str, Any]]


class Destination(ABC):
    def __init__(self, project: Project, label: str) -> None:
        """Asks nothing of the destination yet."""
        self.project = project
        self.label = label
        """With no secret in it."""
        self.owner = f"{project.dbt_project.get('name')}/{project.target}"
        """What marks a table as made here. It is the same on every runner, and in any folder."""

    @abstractmethod
    def reaching(self) -> AbstractContextManager[None]:
        """All that follows is called inside this, which turns a client's errors into ours, less any data or secret."""

    @abstractmethod
    def existing(self, names: Collection[str]) -> set[str]:
        """Those of the names that something may stand under, in few requests."""

    @abstractmethod
    def owner_of(self, name: str) -> str | None:
        """None if there is no such table."""

    @abstractmethod
    def send(self, served: Served) -> bool:
        """Makes the table equal the serving copy, in one step for its readers. Returns whether any row had to move."""

    @abstractmethod
    def difference(self, served: Served) -> str | None:
        """Reads every value of a table of ours, and writes nothing."""

    @abstractmethod
    def empty(self, name: str) -> None: ...

    @abstractmethod
    def scrub(self, name: str) -> None:
        """Removes the bytes of the rows that the table no longer shows."""

    @abstractmethod
    def drop(self, name: str) -> None: ...

    @abstractmethod
    def update_verdicts(self, update: Callable[[Verdicts], Verdicts]) -> None:
        """`update` takes the rows that are there, of all owners, and gives those to stand in their place."""

    def read_verdicts(self) -> Verdicts:
        found: Verdicts = []

        def look(stored: Verdicts) -> Verdicts:
            found.extend(stored)
            return stored

        self.update_verdicts(look)
        return found

    def close(self) -> None:  # noqa: B027
        pass

    def check_owner(self, owner: str | None, way_out: str) -> None:
        """`way_out` completes "If it is this one under a former name, ..."."""
        if owner == FOREIGN:
            raise not_ours()
        if owner not in (None, self.owner):
            raise DataError(
                f"it is served there by the project and target `{owner}`, and this is `{self.owner}`. Give each a"
                f" destination of its own. If it is this one under a former name, {way_out}"
            )


def not_ours() -> DataError:
    return DataError("prata did not make what is there, and leaves it as it is. Move it away, or serve elsewhere.")
