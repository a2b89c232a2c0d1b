"""`prata query`: read-only SQL over Silver, with Bronze as the catalog `bronze`."""

from prata.engines.base import QueryError, Table
from prata.engines.connect import open_warehouse
from prata.project import Project
from prata.support.errors import UsageError


def run_query(project: Project, sql: str) -> Table:
    with open_warehouse(project, read_only=True) as warehouse:
        try:
            warehouse.check_read_only(sql)
            if "bronze" in sql.lower():
                from prata.contract.load import load_contracts

                warehouse.attach_bronze(project, load_contracts(project.root).entities, sql)
            return warehouse.query(sql)
        except QueryError as error:
            hint = "" if warehouse.tables() else "\nThe warehouse is still empty: `prata run` fills it."
            raise UsageError(f"{error}{hint}") from None
