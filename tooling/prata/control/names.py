"""Under which name this target has each entity. A build moves it to the name in the contract."""

from collections.abc import Iterable

from prata.contract.model import Entity
from prata.control.tables import Control, Row
from prata.engines.base import Warehouse
from prata.support.errors import UsageError


class StoredNames:
    def __init__(self, control: Control) -> None:
        self.rows = control.one_each("control.entities")
        self.by_first_name = {first_name(row): name for name, row in self.rows.items()}

    def unmet(self, entity: Entity) -> str | None:
        """What stands between this target and the contract, if the entity's name does not lead to it here."""
        stored = self.by_first_name.get(entity.origin.id)
        if not entity.rules or stored == entity.id or not (stored or entity.id in self.rows):
            return None
        what = f"{entity.id} is still called {stored}" if stored else f"{entity.id} is still another entity's name"
        return f"On this target, {what}. `prata run` or `dbt build` carries out the rename."


def first_name(row: Row) -> str:
    """Of a row of control.entities."""
    return str(row.get("first_name") or f"{row['domain']}.{row['entity']}")


def refuse_unmet_renames(warehouse: Warehouse, entities: Iterable[Entity]) -> None:
    """For what acts on an entity's rows by its name, and might meet another's."""
    names = StoredNames(Control(warehouse))
    if reason := next(filter(None, map(names.unmet, entities)), None):
        raise UsageError(reason)
