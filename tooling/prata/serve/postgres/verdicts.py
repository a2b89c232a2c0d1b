"""`meta.veredictos` is a view here, so that `vigente` lapses by the server's clock when the scans stop."""

from collections.abc import Callable

from prata.serve.base import VERDICT_COLUMNS, VERDICTS, Verdicts, not_ours
from prata.serve.postgres.session import Session
from prata.serve.postgres.table import Table, column_types, listed

_STORED = "meta.prata_veredictos"
_STILL_CURRENT = "vigente and now() - recibido_en <= vigente_hasta - enviado_en as vigente"


def update_verdicts(session: Session, update: Callable[[Verdicts], Verdicts]) -> None:
    columns = column_types(VERDICT_COLUMNS)
    names = listed(columns, "{name}")
    Table(session, VERDICTS).make_schema()
    with session.transaction(VERDICTS):
        view, table = Table(session, VERDICTS), Table(session, _STORED)
        if any(each.oid and not columns.keys() <= each.columns.keys() for each in (view, table)):
            raise not_ours()
        if view.oid and not session.run("select 1 from pg_class where oid = %s and relkind = 'v'", [view.oid]):
            raise not_ours()
        if not table.oid:
            table.create(columns | {"recibido_en": "timestamptz default now()"})
        if not view.oid:
            shown = ", ".join(_STILL_CURRENT if name == "vigente" else name for name in columns)
            session.run(f"create view {view.sql} as select {shown} from {table.sql}")
        stored = [dict(zip(columns, row, strict=True)) for row in session.run(f"select {names} from {table.sql}")]
        rows = update(stored)
        session.run(
            f"delete from {table.sql} where activo = any(%s)", [[row["activo"] for row in stored if row not in rows]]
        )
        with session.connection.cursor().copy(f"copy {table.sql} ({names}) from stdin".encode()) as copy:
            for row in rows:
                if row not in stored:
                    copy.write_row([row[name] for name in columns])
