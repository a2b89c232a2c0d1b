"""What `meta` has noted of the tables that an erasure reaches. It keeps counts, and loses what may be one record's."""

import re
from collections.abc import Collection

from prata.engines.base import Warehouse

# These stay: without them, daily expiry would leave `change` checks no history.
_OF_MANY_RECORDS = re.compile(
    r"(?<![a-z_])((row|missing|invalid|valid|duplicate)_(count|percent)|(min|max|avg)_length)(?![a-z_])"
    r"|(^|-| for )(avg|sum|stddev\w*|var\w*|schema)($|[-(])"
)
_WITHDRAWN = "the details were withdrawn by an erasure"
TABLES = tuple(
    f"meta.{name}"
    for name in ("perfil", "calidad", "calidad_historial", "mediciones", "avisos", "pendientes", "ejecuciones")
)


def forget_observations(warehouse: Warehouse, reached: Collection[str]) -> None:
    assets = sorted(reached)
    of_reached = f"activo in ({', '.join('?' * len(assets))})"
    with warehouse.transaction():
        for table, change, condition in (
            ("perfil", "minimo = null, maximo = null", "minimo is not null"),
            (
                "avisos",
                f"mensaje = activo || ': ' || asunto || ': {_WITHDRAWN}', traduccion = null",
                "estado = 'abierto'",
            ),
            ("pendientes", "detalle = null", "detalle is not null"),
            ("ejecuciones", "mensaje = null", "mensaje is not null"),
            ("calidad", f"detalle = '{_WITHDRAWN}'", "detalle is not null"),
            ("calidad_historial", f"detalle = '{_WITHDRAWN}'", "detalle is not null"),
        ):
            warehouse.query(f"update meta.{table} set {change} where {of_reached} and {condition}", assets)
        measured = warehouse.query(
            f"select distinct control_id, control from meta.calidad_historial where {of_reached}"
            " and valor is not null and fallos is null and dimension <> 'frescura'"
            " and (columna is not null or dimension = 'exactitud')",
            assets,
        )
        if checks := [check for check, name in measured.rows if not _OF_MANY_RECORDS.search(name)]:
            for table in ("calidad", "calidad_historial"):
                listed = ", ".join("?" * len(checks))
                warehouse.query(f"update meta.{table} set valor = null where control_id in ({listed})", checks)
        if metrics := _metrics_with_values(warehouse, reached):
            warehouse.query(f"delete from meta.mediciones where metrica in ({', '.join('?' * len(metrics))})", metrics)


def _metrics_with_values(warehouse: Warehouse, reached: Collection[str]) -> list[str]:
    """Soda's name for a metric has its table's in it, unless it is a query, which may read any."""
    known = {name for (name,) in warehouse.query("select activo from meta.activos").rows} | {"meta.entregas"}

    def names(metric: str, tables: Collection[str]) -> bool:
        return bool({table.rpartition(".")[2].lower() for table in tables} & set(re.findall(r"[^\W_]+\w*", metric)))

    return [
        metric
        for (metric,) in warehouse.query("select distinct metrica from meta.mediciones").rows
        if not _OF_MANY_RECORDS.search(metric) and (names(metric.lower(), reached) or not names(metric.lower(), known))
    ]
