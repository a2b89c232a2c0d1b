"""Whether a build would have anything to do. The question is the load's own SQL, asked without starting dbt."""

import functools
from dataclasses import dataclass
from typing import Any

from prata.bronze.store import StoredFile, stored_files
from prata.contract.model import Entity
from prata.control.tables import Control
from prata.generate.model_rules import model_rules
from prata.project import Project
from prata.support import packaged

_FORMAT = 2


@dataclass(frozen=True)
class Work:
    has_work: bool
    new_batches: int


def find_work(project: Project, control: Control, entity: Entity) -> Work:
    warehouse, files = control.warehouse, stored_files(project, entity)
    if control.format != _FORMAT:  # The next build makes the tables, or upgrades them.
        known = {batch["batch_id"] for batch in control.batches()[entity.id]}
        return Work(True, len({file.batch_id for file in files} - known))
    rules = model_rules(entity)
    listed = warehouse.records_sql([file._asdict() for file in files], StoredFile._fields)
    landed = (
        f"(select batch_id, {_macros().prata_signature_sql()} as bronze_signature from (select batch_id, name,"
        f" cast(size as bigint) as size, cast(modified as bigint) as modified from ({listed}) as listed) as files"
        " group by batch_id)"
    )
    tables = {entity.id, *([f"control.{rules['shadow_name']}"] if rules["has_shadow"] else [])}
    (found,) = control.rows(
        _macros().prata_work_sql(
            rules | {"own_rows": f"domain = '{entity.schema}' and entity = '{entity.name}'"},
            landed,
            "control",
            tables <= control.tables and warehouse.relation(entity.id),
            "control.leases" in control.tables,
        )
    )
    return Work(found["has_work"], found["new_batches"])


@functools.cache
def _macros() -> Any:
    import jinja2

    return jinja2.Template((packaged.MACROS / "ledger" / "work.sql").read_text(encoding="utf-8")).module
